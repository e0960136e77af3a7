import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from jcas_pipelines.autoencoder.evaluation.metrics import detected_angles, found_within, gospa, match, sensing_metrics

angle_sets = st.lists(st.floats(-0.4, 0.4), max_size=8)


@given(angle_sets, angle_sets)
def test_matching_and_gospa_agree_with_the_hungarian_method(truth, estimates):
    scene = []
    for angles in (truth, estimates):
        scene += [np.array([len(angles)]), np.array([angles + [np.nan] * (8 - len(angles))])]
    squares = np.subtract.outer(truth, estimates) ** 2
    errors = match(*scene)
    assert np.isfinite(errors).sum() == min(len(truth), len(estimates))
    assert np.nansum(errors**2) == pytest.approx(squares[linear_sum_assignment(squares)].sum())
    clipped = np.minimum(squares, 0.01)
    expected = clipped[linear_sum_assignment(clipped)].sum() + 0.005 * abs(len(truth) - len(estimates))
    assert gospa(*scene, 0.1)[0] ** 2 == pytest.approx(expected)
    detected = detected_angles(*scene)[0, : min(len(truth), len(estimates))]
    assert all(np.isclose(angle, truth).any() for angle in detected)
    near = np.abs(np.subtract.outer(truth, estimates)) <= 0.1
    assert found_within(*scene, 0.1) == near[linear_sum_assignment(near, maximize=True)].sum()


def test_a_worked_example():
    truth = np.array([[0.1, -0.2, 0], [0, 0, 0], [0.3, 0, 0]])
    estimates = np.array([[-0.17, 9, 9], [0.1, 9, 9], [0, 0.26, -0.1]])
    table = (
        sensing_metrics(np.array([2, 0, 1]), truth, np.array([1, 1, 3]), estimates, 0.1, 0.035)
        .set_index("metric")
        .value
    )
    expected = [2 / 3, 3 / 6, np.sqrt((0.03**2 + 0.04**2) / 2), 0.035, 1, 0]
    names = ["p_d", "p_f", "rmse_rad", "median_error_rad", "p_d_slot_1", "p_d_slot_2"]
    assert table[names].tolist() == pytest.approx(expected)
    assert np.isnan(table.p_d_slot_3)


def test_intervals_cover_the_truth_when_a_scenes_targets_are_missed_together():
    random, covered = np.random.default_rng(0), []
    for _ in range(150):
        true_counts, truth = random.integers(3, size=400), np.tile([-0.3, 0.3], (400, 1))
        counts = true_counts * (random.random(400) < 0.7)
        table = sensing_metrics(true_counts, truth, counts, truth + random.normal(0, 0.02, (400, 2)), 0.1, 0.035)
        rows = table.set_index("metric").loc[["p_d", "rmse_rad", "median_error_rad"]]
        exact = np.array([0.7, 0.02, 0.02 * 0.6745])
        covered.append((rows.low <= exact) & (exact <= rows.high))
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 3, abs=0.045)


def test_a_receiver_that_detects_nothing_has_no_rmse_but_an_interval_on_its_rates():
    counts, angles = np.array([0, 1] * 50), np.zeros((100, 1))
    table = sensing_metrics(counts, angles, 0 * counts, angles, 0.1, 0.035).set_index("metric")
    assert table.loc["p_f"].tolist() == [0, 0, 3 / 50]
    assert table.loc["rmse_rad"].isna().all()
