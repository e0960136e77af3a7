"""The targets on real people, and on scenes simulated from the signal by a generator that is not ours."""

import numpy as np
import pytest

from benchmarks.tracking import cases, measures
from benchmarks.tracking.peers import GTRACK, STONE_SOUP

WALKS = [*cases.GAITS, "people/radhar-1", "people/radhar-2", "people/radhar-3", "people/seated"]


@pytest.mark.parametrize("name", WALKS)
def test_one_real_person_is_one_track(test_data, name):
    for case in cases.set_ups(cases.load(name)):
        share, ids = measures.one_track(case.run(), case)
        assert share >= (0.95 if "radhar" in name else 0.99)
        assert ids == 1


def test_a_seated_person_is_held_and_a_real_reflector_is_not_reported(test_data):
    case = cases.load("people/seated-reflector")
    positions = case.run()
    assert measures.one_track(positions[positions["x"].abs() < 0.8], case)[0] >= 0.97
    assert np.hypot(positions["x"] + 1.4, positions["y"] - 5).min() > 0.8


def test_two_real_radars_agree_within_their_sigmas(test_data):
    case = cases.load("people/gait-023")
    squared, _ = measures.disagreement(case)
    assert 0.85 < (squared < measures.ELLIPSE).mean() < 0.999


def test_the_lead_over_both_peers(test_data):
    ratios, counted, covered = [], [], []
    for name in cases.WAVES:
        case = cases.load(name)
        result, count, cover = measures.against_truth(case.run(), case)
        first = measures.against_truth(case.alone(0).run(), case)[0]
        ratios.append((STONE_SOUP[name].gospa_m / result.gospa_m, GTRACK[name] / first.gospa_m))
        counted.append(count)
        covered.append(cover)
    assert (np.exp(np.log(ratios).mean(axis=0)) >= [2, 1.5]).all()
    assert np.min(ratios) >= 1.25
    assert np.mean(counted) >= 0.93
    assert 0.85 <= np.mean(covered) <= 0.99
