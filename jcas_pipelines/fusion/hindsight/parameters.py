"""The numbers that hindsight is tuned by.

Those marked * come from a coordinate search over simulated scenes and real walks, in the tracked and the paper's modes,
and are rounded. The others were set by judgement.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    """Costs and rewards are in seconds: a second of measured, reported track earns 1."""

    # Cutting tracks into tracklets
    break_s: float = 0.5  # * a track that goes unmeasured for longer is cut
    jump_m: float = 0.6  # and so is one that moves further at once, as when two nodes settle on a name

    # Who is a person
    edge_m: float = 0.8  # this near a wall or the edge of the view, people come and go
    edge_cost: float = 1.0  # * of appearing or vanishing there
    open_cost: float = 4.5  # * of doing so anywhere else
    start_s: float = 2.0  # * someone found this soon after the first update, or lost before the last, was there then
    candidate_reward: float = 0.3  # * a second, for a track that was measured but not reported
    held_reward: float = 0.1  # a second, for as long as the tracker held a track that had stopped
    travel_reward: float = 2.0  # * a metre
    jitter_m: float = 0.2  # * so much of a tracklet's extent is not travel

    # A walk across a gap
    overlap_s: float = 0.7  # * a tracklet may begin this long before the one that it continues ends
    walk_s: float = 4.0  # the longest gap
    link_m: float = 0.6  # * the usual distance from where the velocities lead to where the person is found
    link_mps: float = 0.3  # * how fast that grows with the gap
    gap_cost: float = 0.6  # * a second

    # A rest, during which someone gives no points
    held_s: float = 5.0  # a track that the tracker held for longer had stopped, and was not merely coasting
    held_rest_s: float = 3600.0  # the longest rest of such a track
    rest_s: float = 30.0  # and of any other, whose person may well have left by a door
    rest_m: float = 0.4  # * the usual distance between where they were lost and found; twice that for a held track
    rest_mps: float = 0.35  # the usual speed at which they were lost
    rest_cost: float = 2.0  # *
    long_rest_cost: float = 0.3  # * for each factor e in the rest's length

    # The path
    memory_s: float = 0.28  # * a filter's correction bears on about this much time before it
    max_correction_m: float = 0.2  # a larger one is a jump, and bears on nothing
    smoothing_s: float = 0.18  # * about half the width of the window over which a path is smoothed
    walking_mps: float = 0.6  # * the speed of someone who sets off or arrives unseen
    unseen_m: float = 0.3  # the standard deviation of someone's place in the middle of a long gap


DEFAULTS = Parameters()
