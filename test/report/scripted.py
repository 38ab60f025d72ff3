"""Results folders whose contents are written by hand, so that tests know what must be shown."""

import math
from dataclasses import replace
from typing import get_type_hints

import numpy as np

from drivestyle_ros.braking.result import BrakeEvent
from drivestyle_ros.core.arrays import Codes, Flags, Floats, Ints
from drivestyle_ros.planning.result import Decision
from drivestyle_ros.prediction.result import Predictions
from drivestyle_ros.report.folder import RecordingWriter, append_to, write_summary
from drivestyle_ros.style.result import Style, Styles
from drivestyle_ros.tendency.result import Tendencies
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND, Kind, Traffic
from drivestyle_ros.traffic.road import LaneType, Road

ROAD = Road((0.0, -3.6, -7.2), (LaneType.DRIVING, LaneType.DRIVING))
EGO, FOLLOWER, LEADER = 1, 2**60 + 1, 3  # the follower's id is more than a double can hold
START = 1_100_000_000 * SECOND
SPEED = 20.0


def filled(kind, count=0, /, **values):
    blanks = {int: NO_VEHICLE, float: math.nan, str: "", bool: False, Road: ROAD}
    blanks |= {Floats: np.zeros(count), Ints: np.full(count, NO_VEHICLE)}
    blanks |= {Codes: np.zeros(count, np.uint8), Flags: np.ones(count, bool)}
    return kind(**{name: blanks[hint] for name, hint in get_type_hints(kind).items()} | values)


def frame(time, refused=False, follower_style=Style.AGGRESSIVE, ego_id=EGO):
    """An ego with a leader 25 m ahead, and a follower 15 m behind in the left lane."""
    common = {"stamp": START + round(time * SECOND), "ids": np.array([EGO, FOLLOWER, LEADER])}
    traffic = filled(
        Traffic,
        3,
        **common,
        ego_id=ego_id,
        kind=np.full(3, Kind.CAR, np.uint8),
        length=np.full(3, 5.0),
        width=np.full(3, 2.0),
        s=SPEED * time + np.array([0.0, -20.0, 30.0]),
        d=np.array([-5.4, -1.8, -5.4]),
        speed=np.full(3, SPEED),
        lane=np.array([2, 1, 2]),
        age=np.full(3, float(time)),
    )
    styles = filled(
        Styles,
        3,
        **common,
        style=np.array([Style.ORDINARY, follower_style, Style.CONSERVATIVE], np.uint8),
        aggressiveness=np.array([0.5, 0.91, 0.1]),
        preferred_headway=np.array([1.5, 0.73, 2.2]),
        preferred_headway_sd=np.full(3, 0.12),
        preferred_headway_evidence=np.full(3, 0.8),
    )
    tendencies = filled(
        Tendencies,
        3,
        **common,
        front_tendency=np.full(3, math.nan),
        rear_tendency=np.array([3.0, 6.4, 2.0]),
        rear_primitive=np.array([0, 13, 2]),
    )
    decision = filled(
        Decision,
        stamp=traffic.stamp,
        mode="normal",
        action="keep",
        reason="no_gain",
        target_lane=2,
        target_speed=SPEED,
        left_permitted=True,
        left_reason="clear",
        right_reason="lane_unavailable",
    )
    if refused:
        decision = replace(
            decision,
            left_permitted=False,
            left_reason="aggressive_follower",
            left_vehicle_id=FOLLOWER,
            left_gap=15.0,
            left_required_gap=24.5,
            left_style_share=0.4,
        )
    predictions = filled(
        Predictions, 3, **common, s_in_5s=traffic.s + 5 * SPEED, s_in_5s_sd=np.full(3, 4.2)
    )
    return traffic, styles, tendencies, predictions, decision


def drive(seconds=60, refused_from=41.0, refused_until=43.0, **options):
    times = (np.arange(10 * seconds) / 10).tolist()
    return [frame(time, refused_from <= time < refused_until, **options) for time in times]


def braking(onset, emergency=False):
    begun = START + round(onset * SECOND)
    values = {"peak": 484.0, "impulse": 310.0, "unit": "Nm", "style": "ordinary"}
    return filled(BrakeEvent, stamp=begun + SECOND, onset=begun, emergency=emergency, **values)


def write_results(folder, recordings, inputs=(), parameters=None):
    """`recordings` maps each name to its frames and brakings."""
    folder.mkdir(exist_ok=True)
    summaries = []
    for name, items in recordings.items():
        writer = RecordingWriter(append_to(folder), name)
        for item in items:
            if isinstance(item, BrakeEvent):
                writer.tabulator.add_event(item)
            else:
                writer.tabulator.add(*item)
        writer.tabulator.flush(START)
        summaries.append(writer.summary(EGO, ROAD, [f"a note on {name}"]))
    write_summary(folder, inputs, summaries, parameters or {})
    return folder
