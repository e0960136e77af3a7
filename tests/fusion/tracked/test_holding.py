"""People who stop, sit and leave, and things that are not people."""

import numpy as np
import pytest

POINTS = ["x", "y", "z", "doppler", "snr"]
SOUTH = {"name": "south", "position": [3, 0, 1.3]}
QUIET = {"sensor": {"removes_static": True}, "echoes": {"noise_points": 0.2, "gait": True}}


def silent(start, end):
    def edit(table):
        table.loc[table["time"].between(start, end), POINTS] = np.nan
        return table

    return edit


def test_an_office_with_a_sitter_a_visitor_and_a_fan(run):
    office = run("office")
    office.follows_everyone(error_m=0.05, wrong=0.04)
    assert office.positions["track"].nunique() == 2
    assert office.positions["time"].max() < 94  # the last person is out at 92 s


def test_someone_without_a_point_for_five_minutes_is_held_and_keeps_their_id(run):
    person = {"route": [[1.5, 2], [3, 3, 304], [4.5, 2]]}
    still = run(radars=[SOUTH], people=[person], seconds=312, edit=silent(3, 305), **QUIET)
    still.follows_everyone(error_m=0.08, wrong=0.01)
    assert not still.positions.query("4 < time < 305")["measured"].any()
    assert still.positions.query("time > 307")["measured"].mean() > 0.9


def test_a_log_that_leaves_out_empty_frames_holds_them_too(run):
    person = {"route": [[1.5, 2], [3, 3, 304], [4.5, 2]]}
    still = run(
        radars=[SOUTH], people=[person], seconds=312, edit=lambda rows: rows[~rows["time"].between(3, 305)], **QUIET
    )
    still.follows_everyone(error_m=0.08, wrong=0.01)


def test_the_hold_ends_after_still_s(run):
    person, settings = {"route": [[1.5, 2], [3, 3, 30]]}, {"tracker": {"still_s": 5}}
    still = run(radars=[SOUTH], people=[person], edit=silent(3, 99), settings=settings, **QUIET)
    assert 6.5 < still.positions["time"].max() < 8.5


@pytest.mark.parametrize("scene", [{}, {"radars": [SOUTH]}])
def test_someone_whose_points_have_no_doppler_is_held(run, scene):
    def edit(table):
        table.loc[table["time"] > 3, "doppler"] = 0
        return table

    person = {"route": [[1.5, 2], [3, 3, 60]]}
    run(people=[person], seconds=40, edit=edit, **scene).follows_everyone(error_m=0.08, wrong=0.02)


def test_a_walker_who_stops_short_in_the_middle_of_the_room_is_held(run):
    short = run(radars=[SOUTH], people=[{"route": [[1, 2], [5, 4]]}], edit=silent(2.6, 99), **QUIET)
    (there,) = short.capture.truth.query("2.55 < time < 2.65")[["x", "y"]].to_numpy()
    assert short.positions["time"].max() > 14
    assert np.hypot(*(short.positions[["x", "y"]].iloc[-1] - there)) < 0.5


@pytest.mark.parametrize("room", [True, False])
@pytest.mark.parametrize("door", [[0, 4], [6, 3.5], [2, 6]])
def test_someone_who_walks_out_is_gone_within_two_seconds(run, door, room):
    person = {"route": [[3, 2], [3.5, 3.5]], "door": door, "enter_s": 1, "leave_s": 12}
    site = None if room else lambda site: site.model_copy(update={"room": None})
    leaving = run(radars=[SOUTH], people=[person], seconds=17, site=site, **QUIET)
    assert 11 < leaving.positions["time"].max() <= 14


def test_a_passer_by_does_not_carry_off_a_held_track(run):
    sitter = {"route": [[1.5, 2], [3, 3, 60]], "sits": True, "shift_every_s": 9999}
    walker = {"route": [[1, 3.6], [5, 3.6]], "door": [0, 3.6], "enter_s": 6}
    both = run(people=[sitter, walker], seconds=30, **QUIET)
    both.follows_everyone(error_m=0.06, wrong=0.04)


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("spread", [0.6, 1.2])
def test_a_fan_is_nobody(run, seed, spread):
    fan = {"position": [2.2, 3.4, 1.1], "doppler_spread_mps": spread}
    assert run(radars=[SOUTH], people=[], reflectors=[fan], seed=seed, **QUIET).positions.empty


def test_things_that_do_not_move_are_located_on_request(run):
    scene = {"radars": [SOUTH], "echoes": {"furniture": 2}, "sensor": {"density": 3}, "seconds": 8}
    assert run("empty", **scene).positions.empty
    assert len(run("empty", settings={"cleaning": {"drop_static": False}}, **scene).positions) > 40
