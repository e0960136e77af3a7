"""Mirrors, stock profiles, ceilings, crowds and halls."""

import numpy as np
import pytest

from jcas_pipelines.radar.site import Room


@pytest.mark.parametrize("room", [True, False])
def test_mirror_images_inside_the_room_are_nobody(run, room):
    glass = run("glass", seconds=40, site=None if room else lambda site: site.model_copy(update={"room": None}))
    glass.follows_everyone(error_m=0.07, wrong=0.03)
    assert glass.positions["track"].nunique() == 1


def test_a_stock_profile(run):
    run("stock", seconds=25).follows_everyone(error_m=0.05, wrong=0.05)


def test_a_ceiling_radar_follows_the_person_beneath_it(run):
    above = run("ceiling", seconds=25)
    beneath = above.capture.truth.query("(x - 2.5) ** 2 + (y - 2.5) ** 2 < 0.25 and time > 1")
    assert len(beneath) > 50
    assert beneath["time"].isin(above.score.matches.query("target == @beneath.target.iloc[0]")["time"]).mean() > 0.97
    above.follows_everyone(error_m=0.06, wrong=0.06)


def test_a_crowd_that_the_radars_can_see_is_found(run):
    crowd = run(people=20, seconds=8, echoes={"occlusion": 0, "merging": False}).score.per_time.query("time > 3")
    assert crowd["matched"].mean() > 18
    assert crowd["false"].mean() < 1


def test_radars_that_do_not_hear_each_other_give_a_server_no_shared_ids(run):
    hall = run("hall", hall={"radars": 12}, seconds=4, settings={"viewpoint": "server"})
    assert hall.score.switches <= 1
    assert hall.positions.groupby("track")["x"].diff().abs().max() < 1


def test_a_wider_margin_keeps_people_beyond_the_stated_walls(run):
    def smaller(site):
        return site.model_copy(update={"room": Room(x=(0, 6), y=(0, 3))})

    scene = {"people": [{"route": [[2, 3.9], [4, 3.9]]}], "site": smaller, "seconds": 6}
    assert run(**scene).positions.empty
    run(settings={"cleaning": {"room_margin_m": 2}}, **scene).follows_everyone(error_m=0.04, wrong=0.1)


def test_one_blank_doppler_cell_costs_only_that_point(run, demo):
    def blank_first(table):
        table.loc[~table.duplicated(["radar", "time"]), "doppler"] = np.nan
        return table

    assert run(edit=blank_first).score.mae_m < 1.1 * demo.score.mae_m


def test_facing_radars_that_disagree_do_not_carry_the_track_away(run):
    radars = [
        {"name": "south", "position": [3, 0, 1.2], "sensor": {"range_bias_m": 0.12}},
        {"name": "north", "position": [3, 6, 1.2], "yaw_deg": 180, "sensor": {"range_bias_m": 0.12}},
    ]
    matches = run(radars=radars, people=[{"route": [[2, 2], [4, 4]]}], seconds=240).score.matches
    for axis in "xy":
        assert (matches[axis] - matches[f"true_{axis}"]).groupby(matches["time"] // 40).mean().abs().max() < 0.03
