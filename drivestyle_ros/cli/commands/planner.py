"""drivestyle evaluate planner, and drivestyle simulate"""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from drivestyle_ros.cli.options import Commands, at_least, workers
from drivestyle_ros.core.outputs import staged

if TYPE_CHECKING:
    from drivestyle_ros.evaluation.outcome import Outcome

_SCENARIOS = (
    "ring, krauss, w99, lane_drop, stop_and_go, tailgater, speeding_follower, merging_neighbour"
)


def register(commands: Commands) -> None:
    parser = commands.add_evaluation(
        "planner",
        "The planner against its peers in SUMO; with INPUT, on the lane changes that people made",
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
        help="of planner, average, lc2013 and mobil, which run in every scenario by default, and of"
        " mobil_told, apollo, autoware, rss, shuffled, label_only, true_parameters, no_memory,"
        " no_tendency, chosen_mode, aggressive_mode and defensive_mode, which run on the ring;"
        " A:3:2.5 runs A at just those settings, the first standing for its default",
    )
    parser.add_argument(
        "--scenarios", type=_names, metavar="A,B", help=f"default: all of {_SCENARIOS}"
    )

    parser = commands.add(
        "simulate",
        "Make a scene like the demo's: the pipeline drives in SUMO, and its tracks are saved",
        "drivestyle simulate --seed 16 --out scene.csv",
        _simulate,
    )
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="a new CSV file")
    parser.add_argument("--seed", type=at_least(0), default=0, help="default: 0")


def _names(text: str) -> list[str]:
    return list(dict.fromkeys(name.strip() for name in text.split(",")))


def _evaluate(arguments: Namespace) -> Outcome:
    if arguments.inputs:
        from drivestyle_ros.evaluation.planner.human import evaluate_human_changes

        return evaluate_human_changes(arguments.inputs, workers(arguments))
    from drivestyle_ros.evaluation.planner.study import closed_loop

    return closed_loop(
        arguments.seed,
        arguments.episodes,
        arguments.policies,
        arguments.scenarios,
        workers(arguments),
    )


def _simulate(arguments: Namespace) -> None:
    from drivestyle_ros.io.formats.native import write_tracks
    from drivestyle_ros.simulation.scene import simulate_scene

    with staged(arguments.out) as draft:
        write_tracks(simulate_scene(arguments.seed), draft)
    print(f"Wrote {arguments.out}")
