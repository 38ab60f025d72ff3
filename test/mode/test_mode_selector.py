import math
from itertools import groupby

import numpy as np
import pytest
from mode.mode_frames import frame

from drivestyle_ros.braking.result import BrakingStyle
from drivestyle_ros.errors import InputError
from drivestyle_ros.mode.commands import ModeOverride, ModeWeights, RideRating, RoadCondition
from drivestyle_ros.mode.parameters import ModeParameters
from drivestyle_ros.mode.result import MODES
from drivestyle_ros.mode.selector import ModeSelector
from drivestyle_ros.mode.settings import driving_mode
from drivestyle_ros.traffic.frames import SECOND
from drivestyle_ros.traffic.road import RoadType

AGGRESSIVE = BrakingStyle(0, "aggressive", 0.95, 0.05, 0.0, 9, False)
CONSERVATIVE = BrakingStyle(0, "conservative", 0.0, 0.05, 0.95, 9, False)
UNKNOWN = BrakingStyle(0, "unknown", 1 / 3, 1 / 3, 1 / 3, 0, True)


def drive(selector, start, end, braking=None, rate=10, **traffic):
    times = np.arange(round(start * rate), round(end * rate)) / rate
    return [selector.step(frame(time, **traffic), braking) for time in times]


def course(modes):
    return [name for name, _ in groupby(mode.mode for mode in modes)]


@pytest.mark.parametrize("road_type", RoadType)
@pytest.mark.parametrize("speed", [3.0, 25.0])
def test_an_unknown_driver_on_a_dry_road_gets_the_normal_mode(road_type, speed):
    assert course(drive(ModeSelector(), 0, 3, speed=speed, road_type=road_type)) == ["normal"]


@pytest.mark.parametrize(
    ("braking", "surface", "speed", "mode", "reason"),
    [
        (AGGRESSIVE, "dry", 25, "aggressive", "best"),
        (AGGRESSIVE, "dry", 5, "normal", "congested"),
        (AGGRESSIVE, "wet", 25, "normal", "wet"),
        (AGGRESSIVE, "icy", 25, "defensive", "icy"),
        (CONSERVATIVE, "dry", 25, "defensive", "best"),
        (UNKNOWN, "wet", 25, "defensive", "wet"),
    ],
)
def test_the_road_and_the_braking_style_set_the_mode(braking, surface, speed, mode, reason):
    last = drive(ModeSelector(ModeParameters(surface=surface)), 0, 1, braking, speed=speed)[-1]
    assert (last.mode, last.reason) == (mode, reason)


def test_a_safer_mode_asks_for_more_of_everything():
    bold, normal, safe = (driving_mode(name, 0) for name in MODES)
    for name in ("time_gap", "change_incentive", "change_duration"):
        assert getattr(bold, name) < getattr(normal, name) < getattr(safe, name)
    for name in ("max_acceleration", "max_deceleration"):
        assert getattr(bold, name) > getattr(normal, name) > getattr(safe, name)


def test_a_bolder_mode_waits_for_the_dwell_time_and_a_safer_one_does_not():
    selector = ModeSelector(ModeParameters(dwell=20.0))
    modes = drive(selector, 0, 1) + drive(selector, 1, 21, AGGRESSIVE)
    assert course(modes) == ["normal", "aggressive"]
    assert modes[-1].applies_from == 20 * SECOND
    assert modes[190].reason == "dwell"
    selector.command(RoadCondition("icy"))
    assert drive(selector, 21, 27, AGGRESSIVE)[-1].mode == "defensive"


def test_the_frame_rate_does_not_move_a_change():
    changes = []
    for rate in (2, 10, 25):
        selector = ModeSelector()
        drive(selector, 0, 6, rate=rate)
        selector.command(RoadCondition("wet"))
        changes.append(drive(selector, 6, 18, rate=rate)[-1].applies_from / SECOND)
    assert min(changes) > 6
    assert np.ptp(changes) <= 0.5


def test_weights_and_ratings_change_the_mode():
    selector = ModeSelector()
    selector.command(ModeWeights(0, 0, 0, 0, reaction=1))
    assert drive(selector, 0, 1)[-1].mode == "aggressive"
    selector.command(RideRating(reaction=1))
    assert drive(selector, 1, 12)[-1].mode == "normal"


def test_an_override_holds_until_it_is_released():
    selector = ModeSelector()
    drive(selector, 0, 1)
    selector.command(ModeOverride("defensive"))
    held = drive(selector, 1, 20, AGGRESSIVE)
    assert {(m.mode, m.reason, m.applies_from) for m in held} == {("defensive", "override", SECOND)}
    selector.command(ModeOverride())
    assert drive(selector, 20, 21, AGGRESSIVE)[0].mode == "aggressive"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (ModeWeights(0, 0, 0, 0, 0), "at least one"),
        (ModeWeights(1, 1, math.nan, 1, 1), "comfort is nan"),
        (ModeWeights(1, 1, 1, -0.1, 1), "economy is -0.1"),
        (RideRating("normal", comfort=5, economy=6), "economy is 6"),
        (RideRating("normal", comfort=math.nan), "comfort is nan"),
        (RideRating("normal"), "at least one"),
        (RideRating(comfort=3), "none is in force"),
        (RideRating("sport", comfort=3), "'sport'"),
        (ModeOverride("sport"), "'sport'"),
        (RoadCondition("lava"), "'lava'"),
    ],
)
def test_a_bad_command_is_refused_and_changes_nothing(command, cause):
    selector = ModeSelector()
    with pytest.raises(InputError, match=cause):
        selector.command(command)
    assert drive(selector, 0, 1) == drive(ModeSelector(), 0, 1)


def test_a_past_decision_is_reused_at_once_but_never_in_another_road_condition():
    # At this threshold every past decision would match, were it not for the road condition.
    selector = ModeSelector(ModeParameters(dwell=0.0, match=0.5))
    drive(selector, 0, 12, AGGRESSIVE)
    selector.command(RoadCondition("icy"))
    icy = drive(selector, 12, 24, AGGRESSIVE)
    assert {mode.reason for mode in icy} == {"icy"}
    selector.command(RoadCondition("dry"))
    dry = drive(selector, 24, 25, AGGRESSIVE)
    assert (dry[0].mode, dry[0].reason) == ("aggressive", "reused")
    selector.command(RoadCondition("icy"))
    assert course(drive(selector, 25, 40, AGGRESSIVE)) == ["defensive"]


@pytest.mark.parametrize(
    "lost", [None, UNKNOWN, BrakingStyle(0, "ordinary", *[math.nan] * 3, 9, 0)]
)
def test_losing_the_braking_style_gives_no_bolder_mode(lost):
    selector = ModeSelector()
    modes = drive(selector, 0, 1, CONSERVATIVE) + drive(selector, 1, 20, lost)
    assert course(modes) == ["defensive"]


def test_a_jam_is_not_ended_by_losing_the_traffic():
    selector = ModeSelector()
    drive(selector, 0, 2, AGGRESSIVE, speed=4.0)
    blind = drive(selector, 2, 10, AGGRESSIVE, speed=math.nan)
    blind += drive(selector, 10, 20, AGGRESSIVE, valid=np.zeros(3, bool))
    assert {mode.reason for mode in blind} == {"congested"}


@pytest.mark.parametrize("rule", ["expected", "paper"])
def test_a_second_lap_equals_the_first(rule):
    selector = ModeSelector(ModeParameters(rule=rule))

    def lap():
        return drive(selector, 0, 2) + drive(selector, 2, 15, CONSERVATIVE)

    assert lap() == lap()
