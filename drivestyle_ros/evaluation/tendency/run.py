"""`drivestyle evaluate tendency`."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from drivestyle_ros.core.workers import Workers
from drivestyle_ros.errors import InputError
from drivestyle_ros.evaluation.outcome import Outcome
from drivestyle_ros.evaluation.tendency import boundaries, paper, plots, regimes
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.io.source import Source
from drivestyle_ros.simulation.traffic import simulate_traffic
from drivestyle_ros.tendency.model import SHIPPED, TendencyModel
from drivestyle_ros.tendency.parameters import TendencyParameters
from drivestyle_ros.tendency.semantics import HIGHD
from drivestyle_ros.training.tendency.fit import observe, train

TRAINING_SHARE = 0.7
NO_FORGETTING = 1e6  # s
GIVEN = "the input"


def evaluate(
    recordings: Sequence[Recording | Source],
    source: str,
    *,
    model: Path | None,
    vehicle_id: int | None,
    seed: int,
    repeats: int,
    workers: Workers,
) -> Outcome:
    """The paper's protocol and the live stage on `recordings`, or else on simulated ones."""
    if not recordings:
        # Krauss drivers dawdle, which gives every feature a spread to fit.
        recordings = [simulate_traffic(seed, model="Krauss")[0]]
        source = "motorway traffic simulated with SUMO"
    live = TendencyParameters(model=str(model or SHIPPED))
    outcome = Outcome(f"{source}; boundaries on generated sequences")
    live_model = TendencyModel.load(Path(live.model))
    try:
        _add_paper_protocol(outcome, recordings, vehicle_id, seed)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    _add_live_stage(outcome, recordings, live, live_model, seed)
    rows = outcome.tables["boundaries"] = boundaries.compare(seed, repeats, workers)
    outcome.plots["boundaries"] = boundaries.plot(rows)
    ours = [row["error_s"] for row in rows if row["method"] == boundaries.METHODS[0]]
    outcome.summary["boundary_error_s"] = np.mean(ours)
    return outcome


def _add_paper_protocol(
    outcome: Outcome, recordings: Sequence[Recording | Source], vehicle_id: int | None, seed: int
) -> None:
    tracks = observe(recordings)
    vehicles = sorted({(track.recording, track.vehicle_id) for track in tracks})
    order = np.random.default_rng(seed).permutation(len(vehicles))
    seen = {vehicles[i] for i in order[: round(TRAINING_SHARE * len(vehicles))]}
    training = [track for track in tracks if (track.recording, track.vehicle_id) in seen]
    held_out = [track for track in tracks if (track.recording, track.vehicle_id) not in seen]
    model = train(training, "paper", seed)
    chosen = paper.choose_track(tracks, vehicle_id)
    fits = paper.distribution_fits(training)
    table_4 = paper.labelled(HIGHD[0], paper.TABLE_4)
    outcome.tables |= {
        "distribution_errors": paper.fit_rows(fits),
        "thresholds": paper.threshold_rows(model, held_out),
        "primitives": paper.primitive_rows(model, held_out),
        "table_4": table_4,
    }
    outcome.summary |= {
        "table_4_score": np.mean([row["score"] for row in table_4]),
        "vehicle": {"recording": chosen.recording, "id": chosen.vehicle_id},
    }
    for hsmm, thresholds in zip(model.primitives, model.thresholds, strict=True):
        means = paper.segment_means(hsmm, thresholds, chosen)[1]
        outcome.tables[f"vehicle_{thresholds.role}"] = paper.labelled(thresholds, means)
    outcome.plots |= {
        "distributions": plots.distributions(fits, model),
        "segmentation": plots.segmentation(model, chosen),
        "semantic_grids": plots.semantic_grids(model, chosen),
    }


def _add_live_stage(
    outcome: Outcome,
    recordings: Sequence[Recording | Source],
    live: TendencyParameters,
    model: TendencyModel,
    seed: int,
) -> None:
    choices = {name: replace(live, thresholds=name) for name in ("model", "highd")}
    scores, separations, agreement = {}, [], []
    if tracks := regimes.scored(recordings, replace(live, memory=NO_FORGETTING)):
        agreement += regimes.hindsight_agreement(GIVEN, tracks, model)
        scores[GIVEN] = {
            name: regimes.final_scores(regimes.scored(recordings, parameters))
            for name, parameters in choices.items()
        }
    if find_spec("libsumo"):
        agreement += regimes.rate_agreement(seed, live)
        for traffic, (density, rate) in regimes.SIMULATED.items():
            recording, drivers = regimes.simulate(seed, density, rate)
            scores[traffic] = {}
            for name, parameters in choices.items():
                tracks = regimes.scored([recording], parameters)
                scores[traffic][name] = regimes.final_scores(tracks)
                area = regimes.separation(tracks, drivers, seed)
                separations.append({"traffic": traffic, "thresholds": name, **area})
        outcome.tables["rear_score_auc"] = separations
    else:
        outcome.data += "; no simulated traffic, which needs drivestyle_ros[sumo]"
    if scores:
        outcome.tables |= {"score_spread": regimes.spread_rows(scores), "agreement": agreement}
        outcome.plots["score_spread"] = plots.score_spread(scores)
