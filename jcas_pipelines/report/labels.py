"""What the autoencoder's metrics, methods and settings are called in figures, and how each method is drawn."""

from typing import NamedTuple

from jcas_pipelines.report.colours import COLOURS, INK, MUTED


class Look(NamedTuple):
    """A line. Dashes mark a method that is told the number of targets."""

    label: str
    colour: str
    style: str = "-"


BLUE, ORANGE, GREEN, PINK, SKY, RED, BROWN, VIOLET = COLOURS
METRICS = {
    "loss": "Loss",
    "bmi_bits": "BMI (bits per symbol)",
    "ber": "Bit error rate",
    "bler": "Uncoded block error rate",
    "p_d": "Detection rate",
    "p_f": "False-alarm rate",
    "p_found": "Found within tolerance",
    "rmse_rad": "RMSE (rad)",
    "median_error_rad": "Median error (rad)",
    "gospa_rad": "GOSPA (rad)",
    "gospa_m": "GOSPA (m)",
    "comm_gain_db": "Gain to the receiver (dB)",
}
LOGARITHMIC = {"ber", "bler", "p_f", "rmse_rad", "median_error_rad", "gospa_rad", "gospa_m"}
SETTINGS = {
    "radar_snr_db": "Radar SNR (dB)",
    "comm_snr_db": "Link SNR (dB)",
    "snapshots": "Snapshots",
    "channel_options.cross_section_dbsm": "Cross section (dBsm)",
    "channel_options.power_w": "Power (W)",
}
METHODS = {
    "model": Look("trained model", INK),
    "maximum_likelihood": Look("maximum likelihood", BLUE),
    "maximum_likelihood_true_array": Look("ML, true array", SKY),
    "maximum_likelihood_calibrated": Look("ML, calibrated with labels", VIOLET),
    "maximum_likelihood_self_calibrated": Look("ML, calibrated without", ORANGE),
    "mdl_esprit": Look("MDL, smoothed ESPRIT", GREEN),
    "power_detector": Look("power detector", BROWN),
    "maximum_likelihood_told": Look("ML, told T", BLUE, "--"),
    "esprit": Look("the paper's ESPRIT, told T", RED, "--"),
    "esprit_clipped": Look("ESPRIT, clipped, told T", ORANGE, "--"),
    "esprit_best": Look("smoothed ESPRIT, told T", GREEN, "--"),
    "esprit_same_targets": Look("ESPRIT, same targets", RED, ":"),
    "esprit_best_same_targets": Look("smoothed, same targets", GREEN, ":"),
    "music": Look("MUSIC, told T", PINK, "--"),
    "cramer_rao": Look("Cramér-Rao bound", MUTED, "-."),
    "cramer_rao_alone": Look("bound, other angles known", MUTED, ":"),
    "exact_demapper": Look("its points, exact demapper", SKY, "--"),
    "psk": Look("PSK", PINK),
    "qam": Look("QAM", RED),
}
