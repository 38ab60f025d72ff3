"""`drivestyle evaluate style`: every figure that the given data allows, and why not the others."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from drivestyle_ros.core.workers import Workers
from drivestyle_ros.errors import InputError
from drivestyle_ros.evaluation.outcome import Outcome
from drivestyle_ros.evaluation.style import baselines, forecast, known_drivers, persistence, plots
from drivestyle_ros.evaluation.style.baselines import BASELINE, OURS, PAPER
from drivestyle_ros.evaluation.style.folds import FOLDS, FoldNetworks, random_folds
from drivestyle_ros.evaluation.style.known_drivers import JUDGED_AFTER, Judged
from drivestyle_ros.evaluation.style.paper import paper_protocol
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.style.model import aggressiveness
from drivestyle_ros.training.style import examples, histories

HEADLINES = (
    "halves_rank_correlation",
    "speed_rank_correlation",
    "r2_gain",
    "balanced_accuracy",
    "calibration_error",
)


def compare(
    recordings: Sequence[Recording],
    source: str,
    rounds: int,
    no_simulation: str,
    seed: int,
    workers: Workers,
) -> Outcome:
    """The recordings need distinct ids. `no_simulation` is the reason, if there is to be none."""
    outcome, sources = Outcome(""), []
    skipped = {"simulated drivers": no_simulation} if no_simulation else {}
    halves = simulated = None
    try:
        halves = _halves(recordings, seed, workers)
        sources.append(f"{halves['group'].n_unique()} vehicles of {source}")
    except InputError as error:
        if no_simulation:
            raise InputError(f"{source}: {error}") from error
        skipped["recorded drivers"] = str(error)
    if not no_simulation:
        simulated = _simulated(rounds, seed, workers)
        drivers = simulated["group"].n_unique() * examples.RUN_DRIVERS
        sources.append(f"{drivers} drivers simulated with SUMO")
    seen = None if simulated is None else simulated.filter("seen")
    networks = FoldNetworks.train(seen, halves, seed, workers)
    if halves is not None:
        wholes = _wholes(recordings, halves, workers)
        halves, wholes = (_scored(table, networks, seed) for table in (halves, wholes))
        outcome.tables |= _persistence(halves, wholes, seed)
        try:
            outcome.tables["r2_gain"] = forecast.r2_gains(wholes, seed)
        except InputError as error:
            skipped["r2_gain"] = str(error)
    if simulated is not None:
        judged = Judged.beside_rivals(simulated, networks.probabilities(simulated), seed)
        _add_simulated(outcome, judged, seed)
    if plots.PANELS.keys() & outcome.tables.keys():
        outcome.plots["quality_against_time"] = plots.against_time(outcome.tables)
    try:
        sources.append(f"paper_ tables: {_add_paper(outcome, recordings, seed, workers)}")
    except InputError as error:
        skipped["the paper's protocol"] = str(error)
    outcome.data = f"{FOLDS}-fold cross-validation over " + "; ".join(sources)
    _lead_with_headlines(outcome, skipped)
    return outcome


def _require_input(recordings: Sequence[Recording]) -> None:
    if not recordings:
        raise InputError("no INPUT was given")


def _halves(recordings: Sequence[Recording], seed: int, workers: Workers) -> pl.DataFrame:
    _require_input(recordings)
    halves = examples.track_halves(recordings, workers)
    led = halves.filter(baselines.TIME_HEADWAY.is_not_null())["group"].n_unique()
    if led < examples.MIN_VEHICLES:
        raise InputError(f"{led} vehicles follow a leader; {examples.MIN_VEHICLES} are needed")
    return halves.join(random_folds(halves, seed), "group", maintain_order="left")


def _wholes(
    recordings: Sequence[Recording], halves: pl.DataFrame, workers: Workers
) -> pl.DataFrame:
    wholes = pl.concat(workers.map(histories.observe, recordings, "Whole tracks"))
    folds = halves.select(pl.col("group").alias("id"), "fold").unique()
    return wholes.join(folds, "id", maintain_order="left")


def _simulated(rounds: int, seed: int, workers: Workers) -> pl.DataFrame:
    seen = examples.training_runs(rounds, seed)
    runs = seen + known_drivers.unseen_runs(len(seen), rounds, seed)
    table = pl.concat(workers.map(examples.simulated, runs, "Simulations"))
    return table.with_columns(seen=pl.col("group") < len(seen), fold=pl.col("group") % FOLDS)


def _scored(table: pl.DataFrame, networks: FoldNetworks, seed: int) -> pl.DataFrame:
    ours = aggressiveness(networks.probabilities(table))
    return persistence.scored(table.with_columns(aggressiveness=ours), seed)


def _persistence(halves: pl.DataFrame, wholes: pl.DataFrame, seed: int) -> dict[str, Any]:
    tables = {
        "halves_rank_correlation": persistence.between_halves(halves, seed),
        "speed_rank_correlation": persistence.with_speed(wholes, seed),
        "halves_against_time": persistence.against_time(halves),
        "halves_traits": persistence.trait_agreement(histories.finals(halves), seed),
        "label_steadiness": persistence.label_steadiness(halves, wholes),
    }
    return {name: rows for name, rows in tables.items() if rows}


def _add_simulated(outcome: Outcome, judged: Judged, seed: int) -> None:
    final = judged.after(JUDGED_AFTER, pl.col("seen"))
    ring = final.after(JUDGED_AFTER, (pl.col("model") == "IDM") & (pl.col("density") <= 14))
    outcome.tables |= {
        "balanced_accuracy": known_drivers.accuracy(ring, seed),
        "calibration_error": known_drivers.calibration(ring, seed),
        "balanced_accuracy_all_traffic": known_drivers.accuracy(final, seed),
        "calibration_error_all_traffic": known_drivers.calibration(final, seed),
        "accuracy_by_traffic": known_drivers.by_condition(judged),
        "accuracy_against_time": known_drivers.against_time(judged),
        "trait_errors": known_drivers.trait_errors(judged.table),
    }
    outcome.plots["calibration"] = plots.calibration(final)


def _add_paper(
    outcome: Outcome, recordings: Sequence[Recording], seed: int, workers: Workers
) -> str:
    _require_input(recordings)
    paper = paper_protocol(recordings, seed, workers)
    outcome.summary |= paper.summary
    outcome.tables |= paper.tables
    outcome.plots |= paper.plots
    outcome.timings += paper.timings
    return paper.data


def _lead_with_headlines(outcome: Outcome, skipped: dict[str, str]) -> None:
    rows = []
    for name in (name for name in HEADLINES if name in outcome.tables):
        values = {row["method"]: row["value"] for row in outcome.tables[name]}
        rows.append({"figure": name} | {key: values[key] for key in (OURS, PAPER, BASELINE)})
        outcome.summary[name] = values[OURS]
    lead = {"headlines": rows}
    if skipped:
        lead["skipped"] = [{"part": part, "reason": reason} for part, reason in skipped.items()]
    outcome.tables = lead | outcome.tables
