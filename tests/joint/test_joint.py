from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from jcas_pipelines.autoencoder import resolve_experiment, train, validate
from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion.batch import fuse_capture
from jcas_pipelines.fusion.cleaning import clean, clouds
from jcas_pipelines.fusion.messages import decode
from jcas_pipelines.fusion.network import Network
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.fusion.tracked.node import TrackedNode
from jcas_pipelines.joint.bearings import CALIBRATION_SCENES, Bearings, bearing_sigma
from jcas_pipelines.joint.link import JcasSidelink
from jcas_pipelines.joint.results import COLUMNS, best_setting, describe_best
from jcas_pipelines.joint.settings import JointSettings, LinkSettings
from jcas_pipelines.joint.sweep import sweep
from jcas_pipelines.radar.capture import open_capture
from jcas_pipelines.radar.simulator import load_scenario, simulate
from jcas_pipelines.radar.site import Radar, Site
from jcas_pipelines.report.joint_figures import joint_figure


@pytest.fixture(scope="module")
def model():
    """The unfolded receiver works from its first step."""
    training = {"epochs_per_stage": 1, "batches_per_block": 1, "batch_size": 50, "learning_rate": 1e-4}
    evaluation = {"scenes": 1000, "sweep_scenes": 1000, "snapshots": [1]}
    return train(resolve_experiment("best", overrides={"training": training, "evaluation": evaluation}))


@pytest.fixture(scope="module")
def capture():
    simulated = simulate(load_scenario("demo", {"seconds": 2}))
    tables = list(simulated.tables())
    return SimpleNamespace(
        site=simulated.site, period=simulated.period, truth=simulated.truth, tables=lambda progress=None: iter(tables)
    )


def updates(capture, mode, link):
    settings = FusionSettings(mode=mode)
    cleaned = clean(capture.tables(), capture.site, settings)
    return list(Network(capture.site, capture.period, settings, link).run(clouds(cleaned, capture.site)))


@pytest.mark.parametrize(
    ("mode", "viewpoint"), [("cooperation", None), ("federation", None), ("federation", "server"), ("tracked", None)]
)
def test_a_clean_link_with_an_ample_budget_gives_the_ideal_positions(model, capture, mode, viewpoint):
    settings = FusionSettings(mode=mode, viewpoint=viewpoint)
    link = JcasSidelink(model, LinkSettings(comm_snr_db=40, symbols=100_000))
    ideal = fuse_capture(capture, settings).positions
    assert len(ideal) > 10
    pd.testing.assert_frame_equal(fuse_capture(capture, settings, link).positions, ideal)
    assert link.traffic.delivered == link.traffic.packets > 0


def test_no_corrupted_message_reaches_fusion_and_goodput_stays_below_the_bmi(model, capture):
    shares = []
    for snr_db in (-10, 0, 1, 2, 3, 4, 20):
        link = JcasSidelink(model, LinkSettings(comm_snr_db=snr_db))
        for update in updates(capture, "tracked", link):
            assert set(update.delivered) <= set(update.sent)
        assert link.traffic.delivered_bits / link.traffic.symbols <= link.bmi_bits() <= 3
        shares.append(link.traffic.delivered / link.traffic.packets)
    assert (shares[0], shares[-1]) == (0, 1)
    assert any(0.1 < share < 0.9 for share in shares)


def test_messages_are_thinned_to_the_budget_and_stay_valid(model, capture):
    link = JcasSidelink(model, LinkSettings(comm_snr_db=30, symbols=800))
    arrived = [packet.message for update in updates(capture, "cooperation", link) for packet in update.delivered]
    assert link.traffic.thinned > 0
    assert len(arrived) == link.traffic.packets
    assert 130 < max(map(len, arrived)) <= 800 * 3 / 2 / 8 - 4
    assert {decode(message).sender for message in arrived} == {0, 1, 2}


def test_one_budget_serves_a_whole_update_and_a_broadcast_spends_it_once(model, capture):
    packet = updates(capture, "tracked", None)[-1].sent[0]
    link = JcasSidelink(model, LinkSettings(comm_snr_db=30, symbols=(len(packet.message) + 4) * 16 // 3 + 1))
    older, copy = packet._replace(time=packet.time - 0.05), packet._replace(receiver=7)
    assert link.exchange(5.0, [packet, copy]) == [packet, copy]
    assert link.exchange(5.0, [older]) == []
    assert sum(len(arrived.message) for arrived in link.exchange(5.1, [older, packet])) <= len(packet.message)
    assert link.exchange(5.2, [older]) == [older]


def test_bearings_come_from_the_people_in_the_sector_alone(model):
    class Listener(TrackedNode):
        def add_bearings(self, radar, time, angles, sigma):
            heard.append(angles[np.isfinite(angles)])

    site, heard = Site(radars=[Radar(name="west", position=(0, 3, 1), yaw_deg=-90)]), []
    rows = [(step / 10, target, 4, y) for step in range(-100, 100) for target, y in enumerate([2, 6])]
    bearings = Bearings(model, site, 0.1, pd.DataFrame(rows, columns=["time", "target", "x", "y"]), 4, 0)
    for step in range(-100, 100):
        bearings(step / 10, {0: Listener(site, 0, 0.1, FusionSettings().tracker)})
    single = np.concatenate([angles for angles in heard if len(angles) == 1])
    assert len(single) > 170
    assert 0 < np.abs(single - np.arctan2(1, 4)).mean() < bearings.sigma < 0.02


def test_a_one_hot_model_gives_its_bearings_the_validated_rmse():
    training = {"epochs_per_stage": 1, "batches_per_block": 1, "batch_size": 50}
    evaluation = {"scenes": CALIBRATION_SCENES, "snapshots": [1]}
    model = train(resolve_experiment("paper-one-hot", overrides={"training": training, "evaluation": evaluation}))
    assert bearing_sigma(model, 1) == validate(model).set_index("metric").value["rmse_rad"]


def test_the_sweep_runs_from_a_failed_link_to_a_clean_one(model, capture, tmp_path):
    table = sweep(capture, model, JointSettings(comm_snr_db=(30, -10), other_symbols=(10,)))
    assert tuple(table.columns) == COLUMNS
    assert table.delivered.tolist() == [0, 1, 0] * 4
    assert (table.simulated == "link and echoes").tolist() == table.bearings.tolist() == [False] * 9 + [True] * 3
    failed, clear, starved = table[(table["mode"] == "tracked") & ~table.bearings].itertuples()
    assert clear.gospa == clear.ideal_gospa < failed.gospa == starved.gospa
    assert starved.dropped == 1
    assert describe_best(table).startswith("Best setting: tracked")
    figure = joint_figure(pd.concat([table, table.assign(w_r=0.1)]))
    figure.savefig(tmp_path / "figure.png", dpi=30)
    assert len(figure.axes) >= 9


def test_without_truth_the_link_is_still_measured(model, capture):
    blind = SimpleNamespace(**vars(capture) | {"truth": None})
    table = sweep(blind, model, JointSettings(modes=["tracked"], comm_snr_db=[30], other_symbols=[], seconds=1))
    assert table[["delivered", "bearings"]].values.tolist() == [[1, False]]
    assert 0.8 < table.seconds[0] <= 1
    assert best_setting(table) is None
    assert len(joint_figure(table).axes) == 2


def test_a_link_that_is_given_up_would_have_delivered_nothing(model, capture, monkeypatch):
    def traffic():
        link = JcasSidelink(model, LinkSettings(comm_snr_db=-8))
        updates(capture, "tracked", link)
        return link._hopeless, link.traffic, link.bmi_bits()

    monkeypatch.setattr("jcas_pipelines.joint.link.BMI_SYMBOLS", 5_000)
    given_up = traffic()
    monkeypatch.setattr("jcas_pipelines.joint.link.HOPELESS_SHARE", 0)
    assert given_up == (True, *traffic()[1:])


def test_an_ofdm_model_is_refused_by_name(capture):
    with pytest.raises(InputError, match=r"channel ofdm.*narrowband"):
        sweep(capture, SimpleNamespace(experiment=resolve_experiment("ofdm")))


def test_of_equally_good_settings_the_cheapest_is_the_best():
    columns = {"comm_snr_db": [0, 10, 30], "symbols": 2000, "bearings": False, "gospa": [0.2, 0.1005, 0.1]}
    assert best_setting(pd.DataFrame(columns)).comm_snr_db == 10


def test_tracked_beats_cooperation_on_dense_clouds(model, test_data):
    settings = JointSettings(
        modes=["cooperation", "tracked"], comm_snr_db=[30], other_symbols=[], bearings=False, seconds=1
    )
    cooperation, tracked = sweep(open_capture(test_data / "scenes" / "dense"), model, settings).itertuples()
    assert tracked.delivered > 0.99
    assert tracked.gospa < cooperation.gospa
