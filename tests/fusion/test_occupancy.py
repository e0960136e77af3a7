import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.path import Path as Outline
from scipy.ndimage import gaussian_filter1d

from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion.batch import fuse_capture
from jcas_pipelines.fusion.hindsight import trajectories
from jcas_pipelines.fusion.occupancy.counting import Counter
from jcas_pipelines.fusion.occupancy.geometry import depth_in
from jcas_pipelines.fusion.occupancy.tables import answers
from jcas_pipelines.fusion.occupancy.totals import line_totals, zone_totals
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.radar.capture import open_capture
from jcas_pipelines.radar.site import WHOLE_SITE, Site, Zone, read_site, write_site
from jcas_pipelines.settings import validate

PLAN = {
    "room": {"x": [0, 6], "y": [0, 6]},
    "radars": [{"name": "south", "position": [3, 0, 1]}, {"name": "north", "position": [3, 6, 1], "yaw_deg": 180}],
    "zones": [
        {"name": "east", "polygon": [[3, 0], [6, 0], [6, 6], [3, 6]]},
        {"name": "corner", "polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]},
    ],
    "lines": [{"name": "door", "from": [3, 2], "to": [3, 4]}],
}
SITE = Site.model_validate(PLAN)


def walk(*waypoints, track=1):
    """Rows at 10 Hz through waypoints (time, x, y)."""
    times, x, y = np.transpose(waypoints)
    time = np.arange(round(times[0] * 10), round(times[-1] * 10)) / 10
    rows = pd.DataFrame({"time": time, "track": track, "x": np.interp(time, times, x), "y": np.interp(time, times, y)})
    return rows.assign(vx=np.gradient(rows.x, 0.1), vy=np.gradient(rows.y, 0.1))


def frames(seconds, **silent):
    rows = pd.DataFrame([(n / 10, name) for n in range(seconds * 10) for name in ("south", "north")])
    rows.columns = ["time", "radar"]
    for name, (start, end) in silent.items():
        rows = rows[(rows.radar != name) | (rows.time < start) | (rows.time >= end)]
    return rows


def count(rows, load=None, site=SITE, **chosen):
    load = frames(int(rows.time.max()) + 1) if load is None else load
    pieces = [[table[start : start + 70] for start in range(0, len(table), 70)] for table in (rows, load)]
    return answers(*pieces, site, 0.1, FusionSettings(**chosen))


def test_a_walk_there_and_back():
    found = count(walk((0, 1.05, 3), (4, 5.05, 3), (10, 5.05, 3), (14, 1.05, 3)), frames(20))
    assert found.visits.to_numpy().tolist() == [["east", 1, 2.0, 12.1, 10.1]]
    assert found.crossings.to_numpy().tolist() == [["door", 1, 2.0, "right"], ["door", 1, 12.1, "left"]]
    counts = found.occupancy.set_index("zone")[["start_time", "end_time", "people"]]
    assert counts.loc["east"].to_numpy().tolist() == [[0, 2, 0], [2, 12.1, 1], [12.1, 20, 0]]
    assert counts.loc[WHOLE_SITE].to_numpy().tolist() == [[0, 14, 1], [14, 20, 0]]
    assert found.people.iloc[0].tolist() == pytest.approx([1, 0, 14, 8, 8, 1], abs=0.11)
    assert found.heat_map.seconds.sum() == pytest.approx(14)
    assert found.heat_map.nlargest(1, "seconds")[["x", "y"]].to_numpy().tolist() == [[5.125, 3.125]]
    assert zone_totals(found.occupancy, found.visits).iloc[1].tolist() == ["east", 1, 10.1, 9.9, 0, 1, 10.1]
    assert line_totals(found.crossings, ["door", "unused"]).to_numpy().tolist() == [["door", 1, 1], ["unused", 0, 0]]


@pytest.mark.parametrize("seed", range(5))
def test_standing_on_a_border_does_not_flicker(seed):
    rows = walk((0, 1, 3), (2, 3, 3), (300, 3, 3), (302, 5, 3))
    sway = gaussian_filter1d(np.random.default_rng(seed).normal(size=len(rows)), 3)
    rows.x += 0.04 * sway / sway.std()
    assert np.count_nonzero(np.diff(rows.x > 3)) > 100
    found = count(rows)
    assert (len(found.visits), found.crossings.direction.tolist()) == (1, ["right"])


def test_sitting_just_inside_counts_and_so_does_a_last_step_through_a_door():
    assert count(walk((0, 1, 3), (2, 3.1, 3), (30, 3.1, 3), (32, 1, 3))).visits.dwell_s.tolist() == [28.1]
    assert len(count(walk((0, 1, 3), (2.2, 3.2, 3))).crossings) == 1


def test_walking_round_the_end_of_a_line_crosses_nothing():
    found = count(walk((0, 2, 3), (2, 2, 4.3), (4, 4, 4.3), (6, 4, 3), (8, 2, 3)))
    assert found.crossings.direction.tolist() == ["left"]


def test_time_without_a_radar_is_unknown_and_never_empty():
    found = count(walk((0, 4, 3), (5, 5, 3)), frames(30, south=(10, 20), north=(8, 25)))
    assert found.outages.to_numpy().tolist() == [["north", 8, 25], ["south", 10, 20]]
    unknown = found.occupancy[found.occupancy.people.isna()].groupby("zone")
    spans = unknown.agg({"start_time": "min", "end_time": "max"}).T.to_dict("list")
    assert spans == {WHOLE_SITE: [10, 20], "east": [10, 20], "corner": [8, 25]}  # only north sees that corner


def test_radars_that_never_worked_or_are_not_heard_cover_nothing():
    rows = walk((0, 4, 3), (5, 5, 3))
    for found in (count(rows, frames(5, north=(0, 5))), count(rows, mode="local")):
        assert found.occupancy.people.isna().tolist() == [False, False, True]
    assert all(table.empty for table in count(rows[:0], frames(1)[:0]))


@settings(max_examples=10)
@given(st.integers(0, 2**32 - 1))
def test_live_counting_ends_with_the_recordings_visits_and_crossings(seed):
    rng = np.random.default_rng(seed)
    walks = [walk(*np.c_[np.arange(3) * 2 + who, rng.uniform(1, 5, (3, 2))], track=who) for who in range(3)]
    rows = pd.concat(walks).sort_values("time", kind="stable")[["time", "track", "x", "y"]].to_numpy()
    live, batch = Counter(SITE, 0.1), Counter(SITE, 0.1)
    for time in np.arange(80) / 10:
        now = rows[rows[:, 0] == time, 1:]
        live.update(time, now)
        counts = live.head_counts((True, True))
        assert counts[WHOLE_SITE] == len(now)
        assert (now[:, 1] > 3.25).sum() <= counts["east"] <= (now[:, 1] >= 2.75).sum()
    batch.add(*rows.T)
    batch.finish()
    assert (sorted(live.visits), sorted(live.crossings)) == (sorted(batch.visits), sorted(batch.crossings))
    assert set(live.head_counts((False, False)).values()) == {None}


@given(st.integers(0, 2**32 - 1))
def test_depth_agrees_with_matplotlib_on_concave_zones(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0.3, 2, 9) * np.exp(2j * np.pi * np.arange(9) / 9 * rng.choice([-1, 1]))
    polygon, places = np.c_[corners.real, corners.imag], rng.uniform(-2, 2, (200, 2))
    depth = depth_in(Zone(name="star", polygon=polygon.tolist()), places @ [1, 1j])
    assert ((depth > 0) == Outline(polygon).contains_points(places)).all()
    border = np.linspace(corners, np.roll(corners, 1), 200).ravel()
    assert abs(depth) == pytest.approx(abs(places @ [1, 1j] - border[:, None]).min(axis=0), abs=0.01)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"zones": [{"name": "a", "polygon": [[0, 0], [2, 2]]}]}, "three corners"),
        ({"zones": [{"name": "a", "polygon": [[0, 0], [2, 2], [0, 2], [2, 0]]}]}, "edges cross"),
        ({"zones": PLAN["zones"] * 2}, "'east' is already taken"),
        ({"lines": [{"name": "a", "from": [1, 1], "to": [1, 1]}]}, "same place"),
    ],
)
def test_impossible_zones_and_lines_are_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        validate(Site, PLAN | change, "site.yaml")


def test_a_written_site_keeps_its_zones_and_lines(tmp_path):
    write_site(SITE, tmp_path / "site.yaml")
    assert read_site(tmp_path / "site.yaml") == SITE
    assert "from: [3.0, 2.0]" in (tmp_path / "site.yaml").read_text()


def test_zone_times_and_crossings_of_simulated_walkers_match_the_truth(test_data):
    capture = open_capture(test_data / "waves" / "walkers")
    site = capture.site.model_copy(update={"zones": SITE.zones, "lines": SITE.lines})
    fused, truth = fuse_capture(capture), capture.truth
    found = count(trajectories(fused, site, capture.period), fused.load, site)
    assert found.visits.query("zone == 'east'").dwell_s.sum() == pytest.approx((truth.x > 3).sum() / 10, rel=0.05)
    passed = (truth.x > 3).astype(int).groupby(truth.target).diff().abs().eq(1) & truth.y.between(2, 4)
    assert abs(len(found.crossings) - passed.sum()) <= 2 < passed.sum()
