"""Every number that the tracker is tuned by, with its unit and its origin, and the record that kernels read them from.

``fitted`` values come from ``benchmarks/tracking/fit.py``; those on existence go half of its way, since the whole way
proved fragile on thinned copies of the same recordings. ``measured`` ones are statistics of real recordings.
``physical`` ones follow from the size of a body or from TI's boards. ``chosen`` ones were set by judgement.
A score or an evidence is a natural logarithm of odds. A "frame" in a unit is an independent one: ``independent_s``.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from jcas_pipelines.fusion.tracked.settings import TrackerSettings


def _origin(origin: str) -> Callable[[float, str], Any]:
    return lambda value, unit: field(default=float(value), metadata={"unit": unit, "origin": origin})


fitted, measured, physical, chosen = map(_origin, ("fitted", "measured", "physical", "chosen"))


@dataclass(frozen=True)
class Parameters:
    """One setting for all radars and rooms. What differs between radars is learned while they run."""

    # Points
    min_range: float = physical(0.3, "m")  # nearer points are leakage between the antennas
    max_height_offset: float = measured(2.3, "m")  # from people's usual height; beyond lie floor and ceiling echoes
    low_offset: float = physical(0.45, "m")  # points this far below the usual height are feet, or the floor's echo
    low_weight: float = fitted(0.24, "1")  # of such a point in a centroid's range and Doppler
    snr_weight: float = fitted(0.4, "1")  # ln of a point's weight there, for each standard deviation of SNR
    lead_share: float = fitted(0.76, "1")  # of the shift that those weights give the range, which is taken back
    telling_lead: float = chosen(0.015, "m")  # where they shift it less, they only add noise, and are scaled down
    least_weighting: float = chosen(0.25, "1")  # to this share
    noise_density: float = chosen(0.1, "1/m²")  # of stray points in a frame
    noise_per_point: float = chosen(0.05, "1/m²")  # more for each point on a person, so a body has one size
    any_doppler: float = physical(0.25, "s/m")  # the density of a Doppler that has nothing to do with a person's
    zero_bin: float = physical(0.15, "m/s")  # the width of the Doppler bin that holds the furniture
    same_bin: float = physical(0.005, "m")  # two points this close in range are in one range bin
    same_angle: float = physical(0.02, "rad")  # and this close in angle are one echo,
    sidelobe_angle: float = measured(0.25, "rad")  # or this close, if they are also
    same_snr: float = measured(0.55, "dB")  # this close in strength
    clutter_memory: float = chosen(30.0, "s")
    clutter_warm_up: float = chosen(0.4, "s")  # until then every point without Doppler counts as furniture
    furniture_points: float = chosen(0.5, "1/frame")  # so many static points show a radar that keeps static clutter
    furniture_memory: float = chosen(0.3, "s")  # short, since a frame without its furniture says nothing of people

    # The shape of a person's cloud: where learning starts, and its bounds
    range_spread: float = measured(0.08, "m")
    max_range_spread: float = chosen(0.16, "m")
    cross_spread: float = measured(0.08, "m")
    max_cross_spread: float = chosen(0.25, "m")
    doppler_spread: float = measured(0.25, "m/s")
    max_doppler_spread: float = chosen(0.6, "m/s")
    standing_doppler_spread: float = measured(0.12, "m/s")
    range_jitter: float = fitted(0.025, "m")  # of a centroid, however many points it has
    cross_jitter: float = fitted(0.024, "m")
    doppler_jitter: float = fitted(0.043, "m/s")
    max_jitter: float = chosen(0.18, "m")
    max_doppler_jitter: float = chosen(0.4, "m/s")
    jitter_time: float = fitted(0.073, "s")  # faster frames do not average the jitter away
    angle_noise: float = measured(0.02, "rad")  # of one point
    first_points: float = chosen(8.0, "1/frame")  # on a near walker, until the radar has seen one
    enough_points: float = chosen(35.0, "1/frame")  # on a person: a cloud with three times as many is thinned
    full_range: float = measured(3.3, "m")  # beyond it a person's points fall with the range to the power 1.5
    standing_share: float = measured(0.25, "1")  # of a walker's points that someone standing gives
    standing_detection: float = chosen(0.7, "1")  # by a radar that keeps static clutter, until learned
    sure_share: float = chosen(0.06, "1")  # of a walker's points that can be counted on even so
    body_height: float = physical(1.0, "m")  # of the middle of a person's points, until learned
    learning_memory: float = chosen(4.0, "s")
    standing_memory: float = chosen(30.0, "s")
    clear_view: float = chosen(0.8, "1")  # a radar learns only from people whom it sees this well

    # The mixture
    limb_share: float = measured(0.08, "1")  # of a person's points that may have any Doppler
    torso_width: float = fitted(4.3, "1")  # in Doppler spreads: a point this far off has half the weight
    trail_density: float = measured(0.02, "1")  # of the multipath behind a person, relative to their centre's
    trail_length: float = measured(2.0, "m")
    body_radius: float = physical(0.25, "m")
    clearance: float = physical(0.4, "m")  # no candidate starts this near another component
    max_seed_error: float = chosen(0.22, "m")  # a component is sought no farther from its track's prediction
    turn_factor: float = chosen(2.5, "1")  # on the variance of a seed's Doppler, for a sudden turn
    prior_share: float = chosen(0.3, "1")  # of a component's weight that comes from its expected points
    hidden_share: float = measured(0.15, "1")  # of a person's points that remain behind another person
    min_points: float = chosen(0.4, "1")  # of a component that is worth sending
    beam_width: float = physical(0.44, "rad")  # people in one range cell and this angle pull each other's points
    range_cell: float = physical(0.3, "m")  # a body's depth
    merging: float = fitted(0.064, "1")  # by this share of the distance between them

    # The view
    view_edge: float = chosen(0.15, "rad")  # over which the view fades at the edge of the field of view
    beyond_view: float = chosen(0.25, "rad")  # points farther outside it are failed angle estimates
    first_reach: float = measured(6.0, "m")  # a radar sees at least this far
    reach_edge: float = chosen(2.0, "m")  # over which the view fades beyond the farthest person seen
    head_height: float = physical(1.75, "m")  # a line of sight passes over people above this
    wall_margin: float = chosen(0.4, "m")  # tracks farther outside the room are lost
    candidate_margin: float = chosen(0.1, "m")  # and none starts farther outside

    # The scorer's features. Changing one calls for training the scorer again
    feature_memory: float = chosen(1.0, "s")
    arm_reach: float = physical(1.1, "m")
    ghost_doppler: float = measured(0.25, "m/s")  # between a ghost's Doppler and that which its path predicts
    wall_zone: float = chosen(0.6, "m")
    mature_age: float = chosen(4.0, "s")
    max_evidence: float = chosen(4.0, "1")  # no one frame settles the matter
    min_travel: float = physical(0.4, "m")  # without Doppler, a track must move this far to be told from furniture

    # The filter
    acceleration_time: float = fitted(0.35, "s")  # τ of Singer's model
    standing_jerk: float = fitted(0.038, "1")  # the process noise at a standstill, as a share of a walker's
    walking_speed: float = measured(0.5, "m/s")  # from here on a person reflects like a walker
    surprise: float = fitted(3.5, "1")  # a normalised squared innovation above this raises the process noise,
    surprise_gain: float = fitted(0.5, "1")  # by this share for each unit,
    max_agility: float = fitted(8.0, "1")  # to at most this many times,
    agility_time: float = fitted(0.94, "s")  # for about this long
    usual_lag: float = fitted(0.075, "m")  # components that keep lying farther to one side loosen the position
    lag_rate: float = chosen(0.15, "1/frame")
    huber: float = fitted(1.7, "1")  # beyond so many standard deviations a measurement pulls no harder
    doubt_weight: float = fitted(1.1, "1")  # a component's variance grows by this times the odds against it
    alias_odds: float = chosen(3.0, "1")  # Doppler is used if its next alias is so much less likely, as ln odds
    lowest_doppler_limit: float = physical(0.9, "m/s")  # Doppler is taken to alias no lower
    coast_damping: float = fitted(2.0, "s")  # an unmeasured walker slows down with this time constant
    first_speed: float = measured(0.8, "m/s")  # the standard deviation of a newcomer's velocity along one axis
    height_rate: float = chosen(0.1, "1")  # height is only smoothed, and plays no part in tracking
    height_error: float = chosen(0.1, "m")
    false_bearings: float = chosen(1.0, "1/rad")  # over the odds that a person gives a bearing

    # Association
    gate: float = chosen(13.0, "1")  # squared standard deviations
    gate_margin: float = chosen(0.08, "m")  # radars may disagree by about this much beyond their noise
    gate_noise: float = chosen(0.12, "m")  # a noisier component gets no wider a gate
    gate_doppler: float = chosen(0.15, "m/s")
    max_doppler_cost: float = chosen(7.0, "1")  # limbs make Doppler unreliable, so its distance counts up to this
    max_distance: float = physical(0.9, "m")
    confirmed_bonus: float = chosen(3.0, "1")  # taken off the cost of pairing with a confirmed track
    same_id_bonus: float = chosen(4.0, "1")

    # Registration: the errors of the site's poses
    position_error: float = fitted(0.0099, "m")  # standard deviations before any comparison
    yaw_error: float = fitted(0.017, "rad")
    range_error: float = chosen(0.018, "m")  # wider than a fit gives, since the fitted scenes have no range bias
    error_growth: float = chosen(1.0, "1")  # their variances grow by this times the mean square of the errors found
    range_gauge: float = chosen(0.3, "1")  # of the pull toward the mean of two radars in line, against their gap
    cross_gauge: float = chosen(0.03, "1")  # likewise across that line, where their yaws can be told apart
    pair_time: float = chosen(0.15, "s")  # two radars' components are compared if no farther apart in time
    pair_weight: float = chosen(0.06, "1/frame")  # successive comparisons repeat each other's errors
    pair_outlier: float = chosen(0.2, "m")  # a comparison that is off by this much has half the weight
    pair_memory: float = chosen(1000.0, "1")  # comparisons for each radar
    range_bias: float = fitted(0.059, "m")  # standard deviations of the errors that one radar cannot see,
    cross_bias: float = fitted(0.035, "m")
    angle_bias: float = chosen(0.015, "rad")
    shared_bias: float = fitted(0.51, "1")  # the share of those that is left where two radars measure a track
    sigma_factor: float = fitted(0.78, "1")  # the factor on the filter's own, in a reported sigma

    # Existence
    independent_s: float = measured(0.1, "s")  # frames closer than this repeat each other's evidence
    birth_evidence: float = chosen(-2.5, "1")  # a candidate above this starts a tentative track
    support_evidence: float = fitted(-0.4, "1")  # a component above this counts as a measurement of its person
    rest_evidence: float = fitted(1.1, "1")  # likewise for one at rest, whom a passer-by's limbs must not carry off
    trust: float = chosen(2.0, "1")  # added where the sender has confirmed the track
    confirm_score: float = chosen(10.0, "1")  # a fit lowers it, at the price of a rare real ghost
    return_bonus: float = chosen(3.0, "1")  # off that, for someone who was lost nearby
    alone_bonus: float = chosen(4.0, "1")  # likewise, while nobody is reported whose ghost it could be
    spot_doubt: float = fitted(1.6, "1")  # off the evidence of something that stays on its spot: it may be a fan
    companion_score: float = chosen(80.0, "1")  # on top, beside someone who was there first: a chair that they move
    companion_travel: float = chosen(2.0, "m")  # over which that falls to nothing
    spot_speed: float = measured(0.8, "m/s")  # that and spot_doubt also fall, from half this speed to this
    max_score: float = fitted(12.0, "1")  # of a confirmed track
    min_score: float = chosen(-3.0, "1")  # of a tentative track
    lose_score: float = chosen(-8.0, "1")  # a confirmed track is reported above 0, and lost below this
    miss_weight: float = fitted(0.99, "1")
    detection_rate: float = fitted(0.15, "1/frame")  # how fast a track's probability of detection follows its hits
    min_detection: float = fitted(0.15, "1")  # by a radar that has a walker in clear view and keeps missing them
    max_detection: float = measured(0.96, "1")
    tentative_time: float = chosen(0.7, "s")  # how long a tentative track waits for its next component
    same_person: float = physical(0.28, "m")  # two people are never this close,
    limb_distance: float = physical(0.4, "m")  # nor this close without ever having been apart
    apart_distance: float = physical(1.2, "m")
    split_distance: float = chosen(0.7, "m")  # how far apart two radars with wrong poses may put one person
    overlap_evidence: float = chosen(2.0, "1/frame")  # against a held track on whose place someone else stands

    # Holding
    pause_time: float = chosen(0.25, "s")  # a slow track without a measurement for this long stands still
    stop_speed: float = chosen(0.35, "m/s")
    pace_time: float = chosen(0.25, "s")  # over which the speed is averaged for that
    rest_speed: float = chosen(0.3, "m/s")
    rest_time: float = chosen(1.5, "s")  # someone near an exit must be seen at rest this long to be held
    exit_distance: float = physical(0.6, "m")  # from a wall
    stopping_time: float = physical(0.25, "s")  # a walker who vanishes is held where this much more walking leads
    held_error: float = fitted(0.028, "m")  # standard deviations of a held position,
    waking_speed: float = fitted(0.14, "m/s")  # and of the velocity with which its person may start
    return_time: float = chosen(3.0, "s")  # a track that runs into another this soon after a hold goes back
    credit_distance: float = chosen(0.8, "m")  # of well-supported walking earns the whole of still_s,
    credit_time: float = chosen(12.0, "s")  # as does this long on the spot
    lone_exponent: float = chosen(1.5, "1")  # still_s times this power of a lesser credit is the hold when alone,
    company_exponent: float = chosen(3.0, "1")  # and in company, where it is more likely a door or a ghost
    sure_quality: float = chosen(0.85, "1")  # there a walk with less convincing evidence also shortens the hold
    quality_memory: float = chosen(1.5, "s")
    absence_share: float = chosen(0.7, "1")  # of max_score that one radar's silence can take from a held track

    # Identity
    remember_time: float = chosen(5.0, "s")  # how long a lost walker can get their id back
    rest_reach: float = chosen(1.0, "m")  # from a held place, within which a new track is the same person
    walk_reach: float = chosen(1.2, "m")  # likewise from where a walker was lost, growing at
    reach_speed: float = physical(1.0, "m/s")
    max_reach: float = chosen(3.0, "m")
    slip_time: float = chosen(3.0, "s")  # a track may follow its person's ghost this long after they got a new one
    jump_reach: float = chosen(8.0, "m")  # across a cut in a recording
    handover_time: float = chosen(0.6, "s")  # the new track may begin this long before the old one's last evidence
    same_age: float = chosen(2.0, "s")  # ids that differ by less are equally old
    source_silence: float = chosen(1.0, "s")  # after which a track follows another radar's id
    dissent: float = chosen(3.0, "1")  # reports in a row before an id is changed

    # The check of a radar's Doppler. A misfit is half a squared error in units of rate_noise
    probe_radius: float = physical(0.35, "m")
    probe_spacing: float = chosen(0.6, "m")
    probe_interval: float = chosen(0.04, "s")  # frames that follow sooner are skipped
    probe_gap: float = chosen(0.35, "s")  # a probe without points for this long starts afresh
    probe_lag: float = chosen(0.2, "s")  # with which its velocity follows
    stretch_time: float = chosen(0.45, "s")
    stretch_scatter: float = measured(0.06, "m")  # the most by which a stretch's ranges may scatter about a line
    slowest_stretch: float = chosen(0.4, "m/s")  # slower stretches say little,
    fastest_stretch: float = physical(2.5, "m/s")  # and faster ones are no walk
    rate_noise: float = measured(0.15, "m/s")  # between a stretch's rate of range and a Doppler that is right
    limb_speed: float = measured(0.25, "m/s")  # some of a walker's points are at least so much faster than the body
    worst_misfit: float = chosen(4.0, "1")  # a probe may have jumped from one cluster to another
    no_scale_misfit: float = chosen(1.3, "1")  # charged to having no scale at all
    convincing_misfit: float = chosen(1.0, "1")  # the mean, both of approaching and of receding stretches
    clear_lead: float = chosen(8.05, "1")  # over scale 1; it takes at least three stretches
    lead_fading: float = chosen(0.95, "1")  # with each slow stretch, so that the jumps of waving arms never add up
    stretch_fading: float = chosen(0.97, "1")  # of the earlier stretches in a direction, with each new one
    odd_stretches: float = chosen(3.0, "1")  # so many slow ones are as clear, while Doppler is unsigned or whole
    least_stretches: float = chosen(2.5, "1")  # in each direction, or Doppler without a sign would pass
    least_rescaled: float = chosen(1.2, "m/s")  # a rescaled limit below this may be a low limit in disguise


PARAMETERS = np.dtype(
    [(name, "f8") for name in (*asdict(Parameters()), "manoeuvre", "surface_m", "coast_s", "still_s", "period")]
)


def parameter_record(parameters: Parameters, settings: TrackerSettings, period: float) -> np.ndarray:
    """The parameters and the user's settings as one record, with the same names."""
    values = asdict(parameters) | settings.model_dump()
    for name in ("coast_s", "tentative_time", "pause_time"):  # one lost frame is no silence
        values[name] = max(values[name], 2.5 * period)
    values["period"] = period
    return np.array([tuple(values[name] for name in PARAMETERS.names or ())], PARAMETERS)
