import numpy as np
import pandas as pd
import pytest

from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion.batch import fuse_capture
from jcas_pipelines.fusion.cleaning import clean, clouds
from jcas_pipelines.fusion.header import MalformedMessage
from jcas_pipelines.fusion.messages import decode, encode
from jcas_pipelines.fusion.modes import make_node
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.fusion.tables import mixtures_of

PAPER_MODES = ["local", "cooperation", "federation"]
SPOTS = [(2, 2), (4, 2), (3, 4)]


def walkers(radar, time):
    return [(1.5 + 0.5 * time, 2), (4, 4 - 0.5 * time)]


def one_each(radar, time):
    return [SPOTS[radar]]


def run(capture, mode="federation", **settings):
    return fuse_capture(capture, FusionSettings(mode=mode, **settings))


def spots_found(result):
    last = result.positions[result.positions["time"] == result.load["time"].max()]
    return sorted(zip(last["x"].round(), last["y"].round(), strict=True))


def no_doppler(rows):
    rows[:, 3:] = np.nan


def flat(rows):
    rows[:, 2] = 0


@pytest.mark.parametrize("mode", PAPER_MODES)
@pytest.mark.parametrize(
    "variant",
    [{}, {"radars": 1}, {"room": False}, {"edit": no_doppler}, {"edit": flat}, {"points": 300}],
    ids=lambda changes: ",".join(changes),
)
def test_two_walkers_are_followed_with_two_numbers(record, mode, variant):
    positions = run(record(walkers, **variant), mode).positions
    assert positions.groupby("track").size().tolist() == [20, 20]
    for _, track in positions.groupby("track"):
        truth = np.array([walkers(0, time) for time in track["time"]])
        assert np.abs(track[["x", "y"]].to_numpy()[:, None] - truth).mean(axis=(0, 2)).min() < 0.03


@pytest.mark.parametrize("mode", PAPER_MODES)
def test_people_enter_and_leave(record, mode):
    capture = record(lambda radar, time: SPOTS[: (0.45 < time < 1.45) + (0.75 < time < 1.25)])
    counts = run(capture, mode).positions.groupby("time").size()
    assert (counts.index.min(), counts.index.max()) == (0.5, 1.4)
    assert counts[[0.7, 1.0, 1.2, 1.3]].tolist() == [1, 2, 2, 1]


@pytest.mark.parametrize("mode", PAPER_MODES)
def test_an_empty_room_gives_empty_tables_of_the_same_types(record, mode):
    empty, full = run(record(lambda *_: []), mode), run(record(walkers), mode)
    assert [len(table) for table in empty] == [0, 0, 0, 60, 0]
    for ours, theirs in zip(empty, full, strict=True):
        pd.testing.assert_series_equal(ours.dtypes, theirs.dtypes)


@pytest.mark.parametrize("mode", ["cooperation", "federation"])
def test_a_radar_learns_only_from_those_it_hears(record, mode):
    capture = record(one_each, neighbours=[("r1",), ("r0", "r2"), ()])
    assert spots_found(run(capture, mode)) == [(2, 2), (4, 2)]
    assert spots_found(run(capture, mode, viewpoint="r1")) == sorted(SPOTS)
    assert spots_found(run(capture, mode, viewpoint="r2")) == [(3, 4)]
    assert spots_found(run(capture, mode, viewpoint="server")) == sorted(SPOTS)
    assert spots_found(run(capture, "local")) == [(2, 2)]


def test_federation_weighs_radars_by_their_points(record):
    capture = record(lambda radar, time: [SPOTS[radar]] * (radar + 1), noise=0)
    result = run(capture, cleaning={"eps_m": 0.3})
    for mixture in mixtures_of(result.posteriors).values():
        np.testing.assert_allclose(mixture.weights, [1 / 6, 2 / 6, 3 / 6])
    assert spots_found(result) == [(3, 4), (4, 2)]  # a third of the peak is below the threshold


def test_cooperation_has_a_component_for_each_cluster_of_each_radar(record):
    result = run(record(walkers), "cooperation")
    pd.testing.assert_series_equal(result.posteriors.groupby("time").size(), result.fits.groupby("time").size(), atol=0)


def test_a_parameter_server_matches_the_complete_graph(record):
    capture = record(walkers)
    star, mesh = run(capture, viewpoint="server", wire="json"), run(capture, wire="json")
    pd.testing.assert_frame_equal(star.posteriors, mesh.posteriors, atol=1e-9)
    assert star.load.groupby("radar")["packets"].max().to_dict() == {"r0": 1, "r1": 1, "r2": 1, "server": 3}


@pytest.mark.parametrize("mode", ["cooperation", "federation"])
@pytest.mark.parametrize(
    "change", [{"wire": "json"}, {"fitter": "scikit-learn"}], ids=lambda changes: ",".join(changes)
)
def test_wire_form_and_fitter_do_not_change_the_positions(record, mode, change):
    capture = record(walkers, times=[np.arange(6) * 0.1] * 3)
    pd.testing.assert_frame_equal(run(capture, mode, **change).positions, run(capture, mode).positions, atol=2e-3)


@pytest.mark.parametrize("mode", ["cooperation", "federation"])
def test_repeated_reordered_late_and_foreign_messages_change_nothing(record, mode):
    capture, settings = record(walkers), FusionSettings(mode=mode)
    sender = make_node(capture.site, 1, 0.1, settings)
    frames = clouds(clean(capture.tables(), capture.site, settings), capture.site)
    sent = [sender.observe(cloud).message for index, cloud in frames if index == 1]
    forged = [encode(decode(sent[0])._replace(time=1.0, sender=sender)) for sender in (0, 7, 255)]

    def fused(messages):
        return make_node(capture.site, 0, 0.1, settings).fuse(1.0, messages).positions

    assert len(fused([sent[10]])) == 2
    np.testing.assert_array_equal(fused([sent[19], sent[10], sent[10], sent[9], *forged]), fused([sent[10]]))
    assert len(fused([sent[6]])) == 0
    with pytest.raises(MalformedMessage):
        fused([sent[10][:-1]])


@pytest.mark.parametrize(("mode", "viewpoint"), [("federation", "attic"), ("local", "server")])
def test_an_impossible_viewpoint_is_named(record, mode, viewpoint):
    with pytest.raises(InputError, match="viewpoint"):
        run(record(walkers), mode, viewpoint=viewpoint)
