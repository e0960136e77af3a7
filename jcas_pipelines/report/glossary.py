"""The field's words, for a reader who has only the page."""

import re

TERMS = {
    "JCAS": "Joint communication and sensing: one transmitted signal carries data and serves as a radar.",
    "Autoencoder": "A transmitter and its receivers, trained together through a simulated channel.",
    "BMI": "Bit-wise mutual information: the bits that each symbol delivers, given an ideal error-correcting code.",
    "Snapshot": "One symbol's echo at all antennas. More snapshots make sensing easier.",
    "RMSE": "The root of the mean squared error, over the targets that were detected.",
    "Maximum likelihood": "ML for short: the classical search for the targets that explain an echo best. It is "
    "accurate and slow, and needs to know the antenna array. ESPRIT and MUSIC are quicker, and MDL counts for them.",
    "PSK": "Phase-shift keying: a classical constellation with its points on a circle. Those of QAM are on a grid.",
    "OFDM": "A signal on many subcarriers at once. Its echo gives a target's range as well as its angle.",
    "w_r": "The weight of sensing against communication in training, from 0 to 1.",
    "Bearings": "The directions to people that the link's own echoes give, used beside the radars' detections.",
    "NOMP": "Newtonised orthogonal matching pursuit: a classical search that takes targets out of an echo in turn.",
    "SNR": "The signal-to-noise ratio.",
    "Capture": "One recording of a site's radars.",
    "Track": "The positions that are taken to be one person.",
    "Hindsight": "The tracks made again with the whole capture known. Counts, visits and crossings come from these.",
    "GOSPA": "One score for a whole scene: the distances between found and true positions, plus a fixed cost for each "
    "one that is missed or invented (0.25 m for a person).",
    "HOTA": "A score from 0 to 1 for finding people and keeping their identities. IDF1 and MOTA are older ones.",
    "Posterior": "The probability of where people are, given what the radars have seen.",
    "Sidelink": "The link over which the radars tell each other what they see.",
    "Tracked": "This project's fusion mode: radars exchange short summaries, and each follows people over time.",
    "Cooperation": "The fusion paper's mode in which radars exchange their detections.",
    "Federation": "The fusion paper's mode in which radars exchange their posteriors.",
}


def terms_in(text: str) -> dict[str, str]:
    """The terms that a text uses, in alphabetical order."""
    used = [term for term in TERMS if re.search(rf"\b{term}(s|\b|_)", text, re.IGNORECASE)]
    return {term: TERMS[term] for term in sorted(used, key=str.lower)}
