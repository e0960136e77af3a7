"""Logs whose Doppler is not the rate of range in m/s."""

import numpy as np
import pytest

from jcas_pipelines.fusion.scoring import score
from jcas_pipelines.fusion.tracked.detecting.doppler import doppler_scale, new_check
from jcas_pipelines.fusion.tracked.parameters import Parameters, parameter_record
from jcas_pipelines.fusion.tracked.settings import TrackerSettings

PARAMETERS = parameter_record(Parameters(), TrackerSettings(), 0.1)
FAULTS = {
    "half": lambda doppler: doppler / 2,
    "double": lambda doppler: doppler * 2,
    "reversed": lambda doppler: -doppler,
    "bins": lambda doppler: np.round(doppler * 8),
    "cm/s": lambda doppler: doppler * 100,
    "aliased": lambda doppler: np.where(doppler == 0, 0, (doppler + 0.7) % 1.4 - 0.7),
    "unsigned": np.abs,
}
SCENE = {
    "seconds": 12,
    "radars": [{"name": "south", "position": [3, 0, 1.2]}, {"name": "west", "position": [0, 3, 1.2], "yaw_deg": -90}],
    "people": [{"route": [[4.2, 4.2], [1.8, 1.8], [4.2, 4.2], [1.8, 1.8], [4.2, 4.2]], "speed_mps": 1.1}],
}


def verdicts(fault=lambda doppler: doppler, speed=1.0, seconds=8, start=0.0, check=None):
    """The scale after each frame, at 10 Hz, of someone who approaches for 3 s, walks back, and so on."""
    rng, check, scales, distance = np.random.default_rng(0), check or new_check(np.zeros(3)), [], 5.5
    for frame in range(10 * seconds):
        rate = -speed * (-1) ** (frame // 30)
        distance += 0.1 * rate
        cloud = rng.normal([0, distance + rng.normal(0, 0.04), 0, rate, 20], [0.12, 0.08, 0.3, 0.3, 1], (20, 5))
        cloud[:, 3] = fault(cloud[:, 3])
        scales.append(doppler_scale(PARAMETERS, *check, start + frame / 10, cloud.astype(np.float32)))
    return np.array(scales)


@pytest.mark.parametrize(("fault", "scale"), list(zip(FAULTS, [2, 0.5, -1, 0.125, 0.01, np.nan, np.nan], strict=True)))
def test_a_fault_is_soon_noticed_and_corrected_if_it_can_be(fault, scale):
    scales = verdicts(FAULTS[fault], seconds=12)
    assert (scales[25:] != 1).all()
    assert scales[-1] == pytest.approx(scale, rel=0.15, nan_ok=True)


@pytest.mark.parametrize(("speed", "limit"), [(0, 2), (0.5, 2), (1, 2), (1.3, 1)])
def test_right_doppler_is_left_alone_even_where_it_aliases(speed, limit):
    assert (verdicts(lambda doppler: (doppler + limit) % (2 * limit) - limit, speed, seconds=60) == 1).all()


@pytest.mark.parametrize("value", [0, np.nan, np.inf])
def test_a_column_without_doppler_gets_no_verdict(value):
    assert (verdicts(lambda doppler: np.full_like(doppler, value)) == 1).all()


def test_trust_returns_when_the_doppler_is_put_right_and_the_clock_restarts():
    check = new_check(np.zeros(3))
    assert verdicts(FAULTS["reversed"], start=1000.0, check=check)[-1] == -1
    assert verdicts(seconds=60, check=check)[-1] == 1


@pytest.fixture(scope="module")
def gospa(run):
    def after_three_seconds(fault):
        result = run(edit=lambda table: table.assign(doppler=fault(table["doppler"])), **SCENE)
        return score(result.positions.query("time >= 3"), result.capture.truth.query("time >= 3"), 0.1).gospa_m

    return after_three_seconds


@pytest.mark.parametrize("fault", FAULTS)
def test_wrong_doppler_tracks_about_as_well_as_none(gospa, fault):
    assert gospa(FAULTS[fault]) < 1.3 * gospa(lambda doppler: doppler * np.nan)
