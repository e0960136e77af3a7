from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from jcas_pipelines.fusion.scoring import score

TIMES = np.arange(20) / 10


def standing(who, x, y, times=TIMES, name="target"):
    return pd.DataFrame({"time": times, name: who, "x": x, "y": y})


def track(who, x, y, times=TIMES):
    return standing(who, x, y, times, "track")


def naive(positions, truth):
    gospa, errors, unresolved, last, switches = [], [], [], {}, 0
    for time, people in truth[truth.time >= 0.5].groupby("time"):
        found = positions[positions.time == time]
        offset = people[["x", "y"]].to_numpy()[:, None] - found[["x", "y"]].to_numpy()
        distance = np.linalg.norm(offset, axis=2)
        assigned = zip(*linear_sum_assignment(np.minimum(distance, 0.5)), strict=True)
        pairs = {i: j for i, j in assigned if distance[i, j] < 0.5}
        gospa.append(sum(distance[pair] for pair in pairs.items()) + 0.25 * (sum(distance.shape) - 2 * len(pairs)))
        for i, j in pairs.items():
            errors.extend(abs(offset[i, j]))
            switches += last.get(i, found.track.iloc[j]) != found.track.iloc[j]
            last[i] = found.track.iloc[j]
        xy = people[["x", "y"]].to_numpy()
        for i, j in combinations(range(len(xy)), 2):
            if np.linalg.norm(xy[i] - xy[j]) < 1:
                unresolved.append(i not in pairs or j not in pairs)
    return np.mean(gospa), np.mean(errors), np.mean(unresolved), switches


@given(st.integers(0, 2**32 - 1))
def test_equals_a_naive_reference_in_a_crowd(seed):
    rng = np.random.default_rng(seed)
    times = TIMES[:10]
    truth = pd.concat([standing(i, *rng.uniform(0, 1.2, (2, 10)), times) for i in range(4)])
    positions = pd.concat([track(i, *rng.uniform(0, 1.2, (2, 10)), times) for i in range(5)])
    positions = positions.sample(frac=0.7, random_state=rng)
    result = score(positions, truth, 0.1)
    assert (result.gospa_m, result.mae_m, result.unresolved, result.switches) == pytest.approx(naive(positions, truth))


def test_one_match_one_miss_and_one_false_track():
    truth = pd.concat([standing("a", 0, 0), standing("b", 0.9, 0)])
    result = score(pd.concat([track(1, 0.03, 0.04), track(2, 5, 5)]), truth, 0.1)
    assert result.gospa_m == pytest.approx(0.55)
    assert (result.mae_x_m, result.mae_y_m, result.mae_m) == pytest.approx((0.03, 0.04, 0.035))
    assert (result.unresolved, result.missed, result.false, result.matched, result.switches) == (1, 15, 15, 15, 0)


def test_an_update_counts_within_half_a_period_only():
    assert score(track(1, 0, 0, TIMES + 0.04), standing(0, 0, 0), 0.1).missed == 0
    assert score(track(1, 0, 0, TIMES + 0.04), standing(0, 0, 0), 0.05).matched == 0


def test_a_switch_is_counted_across_a_gap():
    positions = pd.concat([track("first", 0, 0, TIMES[:9]), track("second", 0, 0, TIMES[12:])])
    assert score(positions, standing(0, 0, 0), 0.1).switches == 1


def test_positions_while_nobody_is_present_are_false():
    truth = standing(0, 0, 0, np.r_[TIMES[:8], TIMES[12:16]])
    assert score(track(1, 0, 0), truth, 0.1).false == 4
    assert score(track(1, 0, 0), truth, 0.1, span=(0, 1.9)).false == 8


def test_truth_slower_than_the_updates_has_no_gaps():
    assert score(track(1, 0, 0), standing(0, 0, 0, TIMES[::5]), 0.1).gospa_m == 0


def test_empty_inputs():
    nobody, nothing = pd.DataFrame(columns=["time", "target", "x", "y"]), track(1, 0, 0)[:0]
    assert score(nothing, standing(0, 0, 0), 0.1).gospa_m == 0.25
    assert score(track(1, 0, 0), nobody, 0.1).false == 15
    assert score(nothing, nobody, 0.1, span=(0, 2)).gospa_m == 0
    assert score(nothing, nobody, 0.1).false == 0


def test_a_wall_clock_scores_like_a_clock_from_zero():
    result = score(track(1, 0.1, 0, TIMES + 1.7e9), standing(0, 0, 0, TIMES + 1.7e9), 0.1)
    assert (result.matched, result.gospa_m) == (15, pytest.approx(0.1))
