"""Which tracklets are people, and which of them are the same person.

A person is a chain of tracklets. Each earns a reward, each link costs by how unlikely it is, and to appear or vanish
costs too, most of all in the middle of the room. The best set of chains is a minimum-cost flow (Zhang, Li and Nevatia,
CVPR 2008). It is solved as one matching of ends to beginnings, in which a tracklet matched to itself is left out.
"""

import numpy as np
import pandas as pd

from jcas_pipelines.fusion.assignment import best_pairs, pairs_within
from jcas_pipelines.fusion.hindsight.parameters import Parameters
from jcas_pipelines.fusion.occupancy.coverage import in_view
from jcas_pipelines.radar.site import Site

MAX_SUCCESSORS, MAX_HELD_SUCCESSORS = 300, 10_000  # tracklets, in time order, that are tried as one's continuation


def link(
    tracklets: pd.DataFrame, site: Site, period: float, span: tuple[int, int], parameters: Parameters
) -> pd.DataFrame:
    """The tracklets that are people, with their ``person`` and the updates ``begin`` and ``end`` of that person.

    People are numbered from 1 as they appear. ``span`` is the recording's first and last update.
    """
    if tracklets.empty:
        return tracklets
    p, own = parameters, np.arange(len(tracklets))
    first, last, held = (tracklets[name].to_numpy() for name in ("first", "last", "held"))
    tracklets = tracklets.assign(stopped=(held - last) * period > p.held_s)
    from_start, to_end = (first - span[0]) * period <= p.start_s, (span[1] - held) * period <= p.start_s
    appear = np.where(from_start, p.edge_cost, _passage_cost(tracklets["first_place"].to_numpy(), site, p))
    vanish = np.where(to_end, p.edge_cost, _passage_cost(tracklets["last_place"].to_numpy(), site, p))
    earlier, later, cost = _links(tracklets, period, p)
    gain = np.r_[vanish[earlier] + appear[later] - cost, appear + vanish - _reward(tracklets, period, p)]
    earlier, later = np.r_[earlier, own], np.r_[later, own]
    chosen = best_pairs(earlier, later, gain)
    before = np.full(len(own), -1)
    before[later[chosen]] = earlier[chosen]

    chain = own.copy()
    for index in np.flatnonzero(before >= 0):  # a predecessor comes earlier in the table
        chain[index] = chain[before[index]]
    # Someone who was held, and whom the rest of a long recording never shows again, had left.
    stayed = tracklets["stopped"] & (span[1] - held <= held - last)
    end = np.where(to_end, span[1], np.where(stayed, held, last))
    people = tracklets.assign(person=chain, begin=np.where(from_start, span[0], first), end=end)[before != own]
    chains = people.groupby("person")
    people = people.assign(begin=chains["begin"].transform("first"), end=chains["end"].transform("last"))
    people = people[chains["reported"].transform("sum") > 0]
    return people.assign(person=pd.factorize(people["person"])[0] + 1)


def _reward(tracklets: pd.DataFrame, period: float, p: Parameters) -> np.ndarray:
    travel = np.hypot(tracklets["max_x"] - tracklets["min_x"], tracklets["max_y"] - tracklets["min_y"])
    travel = (travel - p.jitter_m).clip(lower=0)
    counted = tracklets["reported"] + p.candidate_reward * (tracklets["measured"] - tracklets["reported"])
    held = p.held_reward * tracklets["stopped"] * (tracklets["held"] - tracklets["last"])
    return ((counted + held) * period + p.travel_reward * travel * counted / tracklets["measured"]).to_numpy()


def _passage_cost(places: np.ndarray, site: Site, p: Parameters) -> np.ndarray:
    """The cost of appearing or vanishing at each place: low where a step leads out of the room or out of view."""
    around = places[:, None] + p.edge_m * np.exp(2j * np.pi * np.arange(8) / 8)
    open_floor = np.logical_or.reduce(in_view(site.radars, around))
    if site.room:
        for values, (low, high) in ((around.real, site.room.x), (around.imag, site.room.y)):
            open_floor &= (low < values) & (values < high)
    return np.where(open_floor.all(axis=1), p.open_cost, p.edge_cost)


def _links(tracklets: pd.DataFrame, period: float, p: Parameters) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each tracklet that may be continued by a later one, that one, and the cost."""
    t = {name: values.to_numpy() for name, values in tracklets.items()}
    first, last = t["first"], t["last"]
    low = np.maximum(np.searchsorted(first, last - p.overlap_s / period), np.arange(len(first)) + 1)
    reach = np.select([t["stopped"], t["reported"] > 0], [p.held_rest_s, p.rest_s], p.walk_s) / period
    most = np.where(t["stopped"], MAX_HELD_SUCCESSORS, MAX_SUCCESSORS)
    high = np.clip(np.searchsorted(first, last + reach, "right"), low, low + most)
    earlier, later = pairs_within(low, high, lambda i, j: _link_cost(t, i, j, period, p) < 2 * p.open_cost)
    return earlier, later, _link_cost(t, earlier, later, period, p)


def _link_cost(
    t: dict[str, np.ndarray], earlier: np.ndarray, later: np.ndarray, period: float, p: Parameters
) -> np.ndarray:
    gap = (t["first"][later] - t["last"][earlier]) * period
    step = t["first_place"][later] - t["last_place"][earlier]
    expected = np.nan_to_num(t["last_velocity"][earlier] + t["first_velocity"][later]) / 2 * np.minimum(gap, 1.0)
    spread = p.link_m + p.link_mps * np.abs(gap)
    walked = np.where(gap <= p.walk_s, (np.abs(step - expected) / spread) ** 2 + p.gap_cost * np.abs(gap), np.inf)
    stopped, speed = t["stopped"][earlier], np.nan_to_num(np.abs(t["last_velocity"][earlier]))
    unlikely = np.where(
        stopped, (np.abs(step) / (2 * p.rest_m)) ** 2, (np.abs(step) / p.rest_m) ** 2 + (speed / p.rest_mps) ** 2
    )
    rested = p.rest_cost + p.long_rest_cost * np.log1p(np.abs(gap)) + unlikely
    cost = np.minimum(walked, rested)
    held_through = (t["track"][earlier] == t["track"][later]) & (t["held"][earlier] >= t["first"][later])
    cost[held_through & (gap > p.break_s)] = 0.0
    cost += 1e-3 * np.log1p(np.abs(gap))  # of two equal links, the shorter
    return np.where(t["last"][later] > t["last"][earlier], cost, np.inf)
