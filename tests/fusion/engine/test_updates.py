import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jcas_pipelines.fusion import batch
from jcas_pipelines.fusion.batch import fuse, fuse_capture
from jcas_pipelines.fusion.cleaning import clean, clouds
from jcas_pipelines.fusion.messages import decode, thin
from jcas_pipelines.fusion.network import Network, update_number
from jcas_pipelines.fusion.settings import MODES, FusionSettings, SidelinkSettings
from jcas_pipelines.fusion.sidelink import LossySidelink, Packet
from jcas_pipelines.fusion.tables import Fused

FEDERATION = FusionSettings(mode="federation")


def walker(radar, time):
    return [(2 + 0.5 * (time % 4), 3)]


@given(st.integers(0, 10**6), st.sampled_from([10, 33, 50, 100]), st.sampled_from([0, 1_700_000_000_000]))
def test_a_frame_on_an_update_belongs_to_it_and_a_later_one_does_not(number, period_ms, epoch_ms):
    number += epoch_ms // period_ms
    assert update_number(number * period_ms / 1000, period_ms / 1000) == number
    assert update_number(number * period_ms / 1000 + 1e-5, period_ms / 1000) == number + 1


@pytest.mark.parametrize("epoch", [0, 1_700_000_000])
def test_one_update_a_period_whatever_the_radars_own_periods(record, epoch):
    times = [epoch + np.arange(0.03, 2, step) for step in (0.25, 0.1, 0.04)]
    result = fuse_capture(record(walker, times=times), FEDERATION)
    assert result.positions["time"].tolist() == [epoch + number / 10 for number in range(1, 21)]
    assert result.posteriors.groupby("time").size().eq(3).all()
    assert result.load.groupby("radar")["messages"].sum().tolist() == [len(own) for own in times]


@pytest.mark.parametrize("mode", MODES)
def test_a_capture_fuses_as_its_cleaned_tables_do_and_the_load_counts_the_points_fitted(record, mode):
    capture, settings = record(walker), FusionSettings(mode=mode)
    (table,) = clean(capture.tables(), capture.site, FEDERATION)
    (stepwise,) = fuse([table], capture.site, capture.period, settings)
    for one, other in zip(fuse_capture(capture, settings), stepwise, strict=True):
        pd.testing.assert_frame_equal(one, other, check_exact=True)
    inliers, points = (table["cluster"] >= 0).sum(), table["x"].count()
    assert 0 < inliers < points
    assert stepwise.load["points"].sum() == (points if mode == "tracked" else inliers)


@pytest.mark.parametrize("mode", MODES)
def test_later_frames_do_not_change_earlier_results(record, mode):
    capture, settings = record(walker, times=[np.arange(0.03 * i, 2, 0.1) for i in range(3)]), FusionSettings(mode=mode)
    whole = fuse_capture(capture, settings).positions
    early = clean([capture.table[capture.table["time"] <= 1.2 + 1e-9]], capture.site, settings)
    (part,) = fuse(early, capture.site, capture.period, settings)
    assert len(part.positions) > 3
    pd.testing.assert_frame_equal(part.positions, whole[whole["time"] <= 1.2])


def test_a_gap_of_years_is_skipped_and_nobody_lingers_in_it(record):
    times = np.concatenate([np.arange(5) / 10, 1e9 + np.arange(5) / 10])
    positions = fuse_capture(record(walker, times=[times] * 3), FEDERATION).positions
    assert positions["time"].tolist() == [n / 10 for n in range(8)] + [1e9 + n / 10 for n in range(5)]
    assert positions["track"].unique().tolist() == [1, 2]


def test_chunks_join_to_the_whole_and_come_before_the_input_ends(record, monkeypatch):
    capture = record(walker)
    whole = fuse_capture(capture, FEDERATION)
    monkeypatch.setattr(batch, "CHUNK_SIZE", 12)
    for ours, theirs in zip(fuse_capture(capture, FEDERATION), whole, strict=True):
        pd.testing.assert_frame_equal(ours, theirs)
    endless = (capture.table.assign(time=capture.table["time"] + 2 * lap) for lap in itertools.count())
    chunks = fuse(clean(endless, capture.site, FEDERATION), capture.site, 0.1, FEDERATION)
    assert len(Fused.concat(itertools.islice(chunks, 10)).positions) == 30


def test_no_frames_give_one_empty_chunk(record):
    (chunk,) = fuse([], record(walker).site, 0.1, FEDERATION)
    assert [len(table) for table in chunk] == [0, 0, 0, 0, 0]


def test_load_counts_what_was_sent_and_what_arrived(record):
    class Narrow:
        def exchange(self, time, packets):
            return [packet._replace(message=thin(packet.message, 40)) for packet in packets if packet.receiver == 0]

    capture = record(lambda *_: [(2, 2), (4, 4)], noise=0)
    load = fuse_capture(capture, FusionSettings(mode="federation", cleaning={"eps_m": 0.3}), Narrow()).load
    assert load.iloc[1].tolist() == [0.0, "r1", 60, 1, 10 + 2 * 28, 2 + 2 * 14, 2, 1, 10 + 28]
    assert load.groupby("radar")["delivered"].sum().tolist() == [0, 20, 20]


def test_the_hook_sees_every_update_and_every_node(record):
    calls = []
    fuse_capture(record(walker), FEDERATION, before_fuse=lambda time, nodes: calls.append((time, list(nodes))))
    assert calls == [(number / 10, [0, 1, 2]) for number in range(20)]


def test_a_lossy_link_loses_its_share_and_delays_the_rest():
    def arrivals():
        link = LossySidelink(SidelinkSettings(loss=0.2, delay_s=0.05, jitter_s=0.1))
        packets = [Packet(0, 1, 0.0, b"m")] * 5000
        return [len(link.exchange(time, packets if time == 0 else [])) for time in (0, 0.049, 0.1, 0.15, 9)]

    assert arrivals() == pytest.approx([0, 0, 2000, 2000, 0], rel=0.06)
    assert arrivals() == arrivals()


@pytest.mark.parametrize(("link", "first"), [({}, 0.0), ({"delay_s": 0.2}, 0.2), ({"delay_s": 0.5}, None)])
def test_late_messages_count_until_they_are_too_old(record, link, first):
    capture = record(lambda radar, time: [(3, 3)] * (radar == 1))
    times = fuse_capture(capture, FusionSettings(mode="federation", sidelink=link)).positions["time"]
    assert next(iter(times), None) == first


@pytest.mark.parametrize("mode", ["cooperation", "federation", "tracked"])
def test_a_server_finds_the_walker_over_a_lossy_link(record, mode):
    settings = FusionSettings(mode=mode, viewpoint="server", sidelink={"loss": 0.2, "delay_s": 0.05})
    late = fuse_capture(record(walker), settings).positions.query("time >= 1")
    assert len(late) == 10
    np.testing.assert_allclose(late["x"], 2 + 0.5 * late["time"], atol=0.15)


@pytest.mark.parametrize("mode", ["cooperation", "federation", "tracked"])
def test_any_modes_messages_decode_and_thin(record, mode):
    capture, settings = record(lambda *_: [(2, 2), (4, 2), (3, 4)]), FusionSettings(mode=mode)
    frames = clouds(clean(capture.tables(), capture.site, settings), capture.site)
    packet = list(Network(capture.site, 0.1, settings).run(frames))[-1].sent[-1]
    thinned = thin(packet.message, len(packet.message) - 1)
    assert 0 < len(thinned) < len(packet.message)
    assert decode(thinned)[1:3] == decode(packet.message)[1:3] == (packet.sender, packet.time)
