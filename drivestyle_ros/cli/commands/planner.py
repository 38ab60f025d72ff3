"""drivestyle evaluate planner, and drivestyle simulate"""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from drivestyle_ros.cli.options import Commands, at_least, workers
from drivestyle_ros.core.outputs import staged
from drivestyle_ros.errors import InputError

if TYPE_CHECKING:
    from drivestyle_ros.evaluation.outcome import Outcome

_SCENARIOS = (
    "jam, dense, busy, mixed_dense (highway-env); ramp_tight, ramp_slow, ramp_queue, mixed_ramp,"
    " ring, krauss, w99, lane_drop, stop_and_go, tailgater, speeding_follower, merging_neighbour"
    " (SUMO)"
)
_POLICIES = (
    "planner, blind, highway_mobil, lc2013, mobil, never, no_style, no_tendency, no_adaptation,"
    " no_belief, chosen_mode, aggressive_mode, defensive_mode"
)


def register(commands: Commands) -> None:
    parser = commands.add_evaluation(
        "planner",
        "The planner against its peers in simulation; with INPUT, on people's lane changes or gaps",
        "drivestyle evaluate planner --policies planner,lc2013 --scenarios ring --jobs 2",
        _evaluate,
    )
    parser.add_argument(
        "--episodes",
        type=at_least(2),
        default=12,
        help="per policy, setting and scenario (default: 12; a firm ratio needs thousands)",
    )
    parser.add_argument(
        "--policies",
        type=_names,
        metavar="A,B",
        help=f"of {_POLICIES}; A:3:2.5 runs A at just those settings, the first as its default",
    )
    parser.add_argument(
        "--scenarios",
        type=_names,
        metavar="A,B",
        help=f"of {_SCENARIOS}, or all_crossings, all_ramps or all_mixed (default: all)",
    )

    parser = commands.add(
        "simulate",
        "Drive one simulated episode, and show it frame by frame or save its tracks",
        "drivestyle simulate --scenario mixed_ramp --seed 16 --out scene.csv",
        _simulate,
    )
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="a new CSV file (default: print the frames)"
    )
    parser.add_argument(
        "--seed",
        type=at_least(0),
        default=0,
        help="episode K of `evaluate planner --seed N` has the seed 100000 N + K (default: 0)",
    )
    parser.add_argument(
        "--scenario", default="mixed_ramp", help=f"one of {_SCENARIOS} (default: mixed_ramp)"
    )
    parser.add_argument("--policy", default="planner", help=f"one of {_POLICIES}")


def _names(text: str) -> list[str]:
    return list(dict.fromkeys(name.strip() for name in text.split(",")))


def _evaluate(arguments: Namespace) -> Outcome:
    if arguments.inputs:
        from drivestyle_ros.evaluation.planner.gaps import evaluate_gaps, is_gap_table
        from drivestyle_ros.evaluation.planner.human import evaluate_human_changes

        if all(map(is_gap_table, arguments.inputs)):
            return evaluate_gaps(arguments.inputs)
        return evaluate_human_changes(arguments.inputs, workers(arguments), arguments.seed)
    from drivestyle_ros.evaluation.planner.study import closed_loop

    return closed_loop(
        arguments.seed,
        arguments.episodes,
        arguments.policies,
        arguments.scenarios,
        workers(arguments),
    )


def _simulate(arguments: Namespace) -> None:
    from drivestyle_ros.evaluation.outcome import table_text
    from drivestyle_ros.evaluation.planner.measures import measure
    from drivestyle_ros.evaluation.planner.policies import (
        CONTENDERS,
        Trial,
        episode_of,
        settings_of,
    )
    from drivestyle_ros.evaluation.planner.trace import trace
    from drivestyle_ros.io.formats.native import write_tracks
    from drivestyle_ros.simulation.scene import scene_of

    ((policy, settings),) = settings_of([arguments.policy]).items()
    setting = (settings or CONTENDERS[policy].settings)[0]
    episode = episode_of(Trial(policy, setting, arguments.scenario, arguments.seed))
    if not arguments.out:
        print(table_text(trace(episode)))
        print(", ".join(f"{name} {value:.3g}" for name, value in measure(episode).items()))
        return
    if not episode.tracks:
        raise InputError(f"--out: {policy} is part of the simulator, and sees no tracks")
    with staged(arguments.out) as draft:
        write_tracks(scene_of(episode), draft)
    print(f"Wrote {arguments.out}")
