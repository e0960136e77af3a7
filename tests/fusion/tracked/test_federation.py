"""Several nodes: what they send, and whether they agree when the link or a node fails."""

import numpy as np
import pandas as pd
import pytest

from jcas_pipelines.fusion.header import SERVER
from jcas_pipelines.fusion.tracked import TrackedNode
from jcas_pipelines.fusion.tracked.settings import TrackerSettings


def agree(update, within_m=0.15):
    """Whether every node has the same ids at the same places."""
    first, *others = (each.positions[np.argsort(each.positions[:, 0]), :3] for each in update.estimates.values())
    return all(first.shape == other.shape and np.allclose(first, other, atol=within_m) for other in others)


def test_nodes_that_hear_everything_hold_the_same_tracks(run, demo):
    served = run(settings={"viewpoint": "server"})
    for node in (SERVER, 1, 2):
        pd.testing.assert_frame_equal(served.positions_of(node), demo.positions, check_exact=True)


def test_three_people_take_at_most_88_bytes(demo):
    assert 14 + 3 * 14 <= max(len(packet.message) for update in demo.updates for packet in update.sent) <= 88


def test_thinned_messages_still_help(run):
    thinned = run(settings={"tracker": {"max_message_bytes": 45}})
    assert max(len(packet.message) for update in thinned.updates for packet in update.sent) == 42
    thinned.follows_everyone()


def test_lost_late_and_reordered_messages(run):
    link = {"loss": 0.2, "delay_s": 0.05, "jitter_s": 0.25}
    bad = [run(settings={"sidelink": link}, seconds=11, seed=seed) for seed in range(4)]
    assert sum(each.score.switches for each in bad) <= 2
    for each in bad:
        assert each.score.missed + each.score.false <= 0.1 * each.score.matched
        assert each.score.mae_m <= 0.035
    assert np.mean([agree(update, 0.25) for each in bad for update in each.updates]) > 0.85


def test_repeated_stale_and_foreign_messages_change_nothing(run, demo):
    class Echoing:
        def __init__(self):
            self.history = []

        def exchange(self, time, packets):
            strangers = [
                packet._replace(message=packet.message[:1] + b"\x09" + packet.message[2:]) for packet in packets
            ]
            self.history += packets
            return [*packets, *strangers, *self.history[-120::7]]

    pd.testing.assert_frame_equal(run(link=Echoing()).positions, demo.positions)


def test_a_chain_of_neighbours(run):
    def chain(site):
        heard = [("east",), ("east",), ("south", "west")]
        radars = [radar.model_copy(update={"neighbours": n}) for radar, n in zip(site.radars, heard, strict=True)]
        return site.model_copy(update={"radars": tuple(radars)})

    chained = run(site=chain)
    chained.follows_everyone(error_m=0.035, wrong=0.05)
    assert np.mean([agree(update, 0.3) for update in chained.updates]) > 0.85


@pytest.mark.parametrize("restarted", [0, 2])
@pytest.mark.parametrize("cut_off_s", [0, 3])
def test_a_restarted_node_agrees_again_and_takes_the_old_ids(run, demo, restarted, cut_off_s):
    class Outage:
        def exchange(self, time, packets):
            return [p for p in packets if not (5.5 <= time < 5.5 + cut_off_s and restarted in (p.sender, p.receiver))]

    def restart(time, nodes):
        if time == 5.5:
            nodes[restarted] = TrackedNode(demo.site, restarted, 0.1, TrackerSettings())

    healed = run(link=Outage(), hook=restart)
    assert not cut_off_s or not any(agree(update) for update in healed.updates if update.time == 5.5)
    assert all(agree(update) for update in healed.updates if 7.5 + cut_off_s <= update.time <= 11.8)
    assert set(healed.positions_of(1)["track"]) == {1, 2, 3}


def test_nodes_that_named_people_apart_come_to_agree(run):
    class LateLink:
        def exchange(self, time, packets):
            return packets if time >= 6 else []

    joined = run(link=LateLink(), people=3, seed=2)
    ids = [joined.updates[55].estimates[node].positions for node in range(3)]
    assert len({tuple(each[np.argsort(each[:, 1]), 0]) for each in ids}) > 1
    assert all(agree(update) for update in joined.updates if update.time >= 8)


def test_tracks_end_when_every_radar_falls_silent_or_the_clock_is_set_back(demo):
    for later in (10.0, -100.0):
        node = TrackedNode(demo.site, None, 0.1, TrackerSettings())
        for update in demo.updates[:30]:
            people = node.fuse(update.time, [seen.message for _, _, seen in update.observations]).positions
        assert len(people) == 2
        assert len(node.fuse(later, []).positions) == 0
