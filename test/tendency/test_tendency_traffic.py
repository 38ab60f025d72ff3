"""The shipped model on real and simulated traffic, with no retraining."""

import numpy as np
import pytest

from drivestyle_ros.evaluation.tendency import regimes
from drivestyle_ros.io.datasets import read_dataset
from drivestyle_ros.tendency.model import TendencyModel
from drivestyle_ros.tendency.parameters import TendencyParameters
from drivestyle_ros.training.tendency.fit import observe, train

DEFAULTS = TendencyParameters()


def assert_spread(tracks):
    for row in regimes.spread_rows({"": {"": regimes.final_scores(tracks)}}):
        assert row["commonest_share"] < 0.8
        assert row["p95"] - row["p5"] > 0.75
        assert row["aggressive_share"] < 0.25


@pytest.mark.parametrize("traffic", regimes.SIMULATED)
def test_scores_spread_and_rank_drivers_in_simulated_traffic(traffic):
    pytest.importorskip("libsumo")
    recording, drivers = regimes.simulate(100, *regimes.SIMULATED[traffic])
    tracks = regimes.scored([recording], DEFAULTS)
    assert_spread(tracks)
    assert regimes.separation(tracks, drivers, seed=0)["value"] > 0.6


@pytest.mark.parametrize("name", ["scenes", "layouts/i80_18col_2hz.csv"])
def test_scores_spread_in_real_jams_and_agree_with_hindsight(data, name):
    recordings = read_dataset(data / "ngsim" / name).recordings
    assert_spread(regimes.scored(recordings, DEFAULTS))
    tracks = regimes.scored(recordings, TendencyParameters(memory=1e6))
    for row in regimes.hindsight_agreement(name, tracks, TendencyModel.load()):
        assert row["correlation"] > 0.85
        assert abs(row["mean_shift"]) < 0.2


def test_the_two_carriageways_agree(data):
    tracks = observe(read_dataset(data / "highd_layout").recordings, DEFAULTS)
    scores = {track.vehicle_id: track.scores for track in tracks}
    twins = [id_ for id_ in scores if id_ + 10000 in scores]
    assert len(twins) == len(scores) / 2 > 20
    # The file's rounding differs between the two, and moves a mean along a level's ramp.
    apart = np.concatenate([np.abs(scores[id_] - scores[id_ + 10000]) for id_ in twins])
    assert apart.mean() < 0.005
    assert apart.max() < 0.1


def test_the_shipped_thresholds_are_those_of_the_present_smoother(data):
    """Fails when the smoother or the features change and the model was not trained again."""
    inputs = [data / "ngsim" / name for name in ("scenes", "us101_lane_changers.csv")]
    tracks = observe(recording for path in inputs for recording in read_dataset(path).recordings)
    pairs = zip(train(tracks, sweeps=1).thresholds, TendencyModel.load().thresholds, strict=True)
    for fresh, shipped in pairs:
        np.testing.assert_allclose(sum(fresh.cuts, ()), sum(shipped.cuts, ()), 0.02, 0.002)
