import numpy as np
import pandas as pd
import pytest

from jcas_pipelines.fusion.cleaning import CLEANED_COLUMNS, Cleaner, clean, clouds
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.radar.frame import Frame
from jcas_pipelines.radar.site import Radar, Room, Site

SITE = Site(room=Room(x=(0, 6), y=(0, 6)), radars=[Radar(name="west", position=(0, 3, 1.2), yaw_deg=-90)])
FEDERATION = FusionSettings(mode="federation")


def two_people(radar, time):
    return [(2, 2), (4, 3)]


def cleaned(capture, settings=FEDERATION):
    return pd.concat(clean(capture.tables(), capture.site, settings))


def body(x, y, doppler, count=20):
    xyz = np.random.default_rng(0).normal((x, y, 0), 0.05, (count, 3))
    return np.column_stack([xyz, np.resize(doppler, count), np.full(count, 20)])


def clean_one(*parts, **cleaning):
    return Cleaner(SITE, 0, FusionSettings(mode="federation", cleaning=cleaning))(Frame(0, 0.0, np.concatenate(parts)))


def test_points_move_into_the_room_and_impossible_ones_go():
    rows = [(1, 2, 0.5, 0.3, 9), (0, 0, 0, 0, 0), (2, 0, 0, 1, 9), (np.nan, 1, 0, 1, 9), (0, 1e30, 0, 1, 9)]
    cloud = clean_one([*rows, (0, 7, 0, 1, 9), (0, 1, np.nan, np.nan, np.nan)])
    np.testing.assert_allclose(cloud.points, [(2, 2, 1.7, 0.3, 9), (1, 3, 1.2, np.nan, np.nan)], atol=1e-6)


def test_furniture_is_an_outlier_but_somebody_standing_is_not():
    parts = body(-1, 2, [0]), body(0, 2, [0, 0, 0.15]), body(1, 2, [0.6])
    assert clean_one(*parts).clusters.tolist() == [-1] * 20 + [0] * 20 + [1] * 20
    assert clean_one(*parts, drop_static=False).clusters.tolist() == [0] * 20 + [1] * 20 + [2] * 20


@pytest.mark.parametrize("doppler", [0, np.nan])
def test_a_radar_without_doppler_still_has_clusters(doppler):
    assert clean_one(body(0, 2, [doppler])).clusters.tolist() == [0] * 20


def test_the_tracked_mode_gets_the_same_points_without_labels(record):
    capture = record(two_people)
    labelled = cleaned(capture)
    assert labelled["cluster"].max() > 0
    pd.testing.assert_frame_equal(cleaned(capture, FusionSettings()), labelled.assign(cluster=np.int32(-1)))


def test_dbscan_can_be_fixed_by_hand():
    pair = [(0, 2, 0, 1, 9), (0.9, 2, 0, 1, 9)]
    assert clean_one(pair).clusters.tolist() == [-1, -1]
    assert clean_one(pair, eps_m=1.0, min_samples=2).clusters.tolist() == [0, 0]


@pytest.mark.parametrize(("points", "noise"), [(5, 2), (25, 5), (400, 100)])
def test_one_default_finds_two_people_at_any_density(record, points, noise):
    table = cleaned(record(two_people, points=points, noise=noise))
    assert table.groupby("frame")["cluster"].max().median() == 1
    assert (table["cluster"] >= 0).sum() > 0.85 * 60 * 2 * points


@pytest.mark.parametrize("noise", [3, 20, 200])
def test_scattered_noise_forms_no_cluster(record, noise):
    assert (cleaned(record(lambda *_: [], noise=noise))["cluster"] == -1).all()


def test_cleaning_is_causal_and_does_not_depend_on_chunks(record):
    capture = record(lambda radar, time: [(2, 2)] * (1 if time < 1 else 8))
    whole, early = cleaned(capture), capture.table["time"] < 1
    parts = list(clean([capture.table[early], capture.table[:0], capture.table[~early]], capture.site, FEDERATION))
    pd.testing.assert_frame_equal(pd.concat(parts, ignore_index=True), whole)


def test_empty_frames_keep_a_row_and_come_back_empty(record):
    capture = record(lambda radar, time: [(2, 2)] * (radar != 1), noise=0)
    table = cleaned(capture)
    assert tuple(table) == CLEANED_COLUMNS
    assert table[table["radar"] == "r1"]["x"].isna().tolist() == [True] * 20
    read_back = list(clouds([table.astype({"radar": str, "x": float})], capture.site))
    assert [(index, len(cloud.points), len(cloud.clusters)) for index, cloud in read_back] == [
        (0, 30, 30),
        (1, 0, 0),
        (2, 30, 30),
    ] * 20
    assert all(cloud.clusters.max() == 0 for index, cloud in read_back if index != 1)
