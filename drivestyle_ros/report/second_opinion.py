"""What the guard says of a lane change by a vehicle that was not the ego."""

from collections.abc import Sequence

from drivestyle_ros.mode.settings import driving_mode
from drivestyle_ros.planning.gate import Gate
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.planning.rules import rules_for
from drivestyle_ros.planning.surroundings import Surroundings, bodies_of
from drivestyle_ros.planning.verdict import Verdict
from drivestyle_ros.report.frames import Frame
from drivestyle_ros.traffic.frames import SECOND


def guard_says(
    seen: Sequence[tuple[Frame, int]], centre: float, parameters: PlannerParameters
) -> Verdict:
    """Of a move to `centre` that starts in the last frame. Each frame comes with the mover's row.

    Only the gap is judged: a ramp, which the ego may not enter, is a lane like any other.
    """
    surroundings, gate = Surroundings(parameters), Gate()
    stamp, mode = seen[0][0].traffic.stamp, driving_mode("normal", 0)
    for frame, row in seen:
        traffic = frame.traffic
        elapsed, stamp = (traffic.stamp - stamp) / SECOND, traffic.stamp
        scene = surroundings.update(traffic, bodies_of(*frame), row, elapsed)
        if scene["valid"][0]:
            rules = rules_for(parameters, mode, traffic.road, scene, surroundings.range_behind)
            verdict = gate.judge(stamp, scene, centre, rules)
        else:
            verdict = gate.shut("ego_uncertain")
    return verdict
