"""The numbers that hindsight is tuned by."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    """Costs and rewards are in seconds: a second of measured, reported track earns 1."""

    break_s: float = 0.5  # a track that goes unmeasured for longer is cut into two tracklets
    jump_m: float = 0.6  # and so is one that moves further at once, as when two nodes settle on a name

    edge_m: float = 0.8  # this near a wall or the edge of the view, people come and go
    edge_cost: float = 1.0  # of appearing or vanishing there
    open_cost: float = 3.0  # of doing so anywhere else
    start_s: float = 1.5  # someone found this soon after the first update, or lost before the last, was there then
    candidate_reward: float = 0.3  # a second, for a track that was measured but not reported
    travel_reward: float = 1.0  # a metre
    jitter_m: float = 0.3  # so much of a tracklet's extent is not travel

    overlap_s: float = 1.0  # a tracklet may begin this long before the one that it continues ends
    walk_s: float = 4.0  # the longest gap that someone may walk through unseen
    link_m: float = 0.35  # the usual distance between the ends of two tracklets of one person
    link_mps: float = 0.4  # how fast that grows with the gap
    gap_cost: float = 0.5  # a second
    rest_m: float = 0.4  # the usual distance between where someone who rests was lost and is found
    rest_s: float = 3600.0  # the longest rest without a point
    rest_cost: float = 3.0
    long_rest_cost: float = 0.3  # for each factor e in its length
    held_s: float = 5.0  # a track that the tracker held for longer had stopped, and was not merely coasting

    memory_s: float = 0.28  # a filter's correction says this much about the time before it
    max_correction_m: float = 0.2  # a larger one is a jump, and says nothing about it
    smoothing_s: float = 0.18  # about half the width of the window over which a path is smoothed
    walking_mps: float = 0.8
    unseen_m: float = 0.3  # the standard deviation of someone's place in the middle of a long gap


DEFAULTS = Parameters()
