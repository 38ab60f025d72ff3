import numpy as np
import pytest

from drivestyle_ros.core.workers import Workers
from drivestyle_ros.errors import InputError
from drivestyle_ros.evaluation.style.paper import paper_protocol
from drivestyle_ros.evaluation.style.paper_features import (
    PaperLabeller,
    describe_vehicles,
    paper_features,
    screened,
)
from drivestyle_ros.evaluation.style.paper_split import run_split
from drivestyle_ros.io.datasets import read_dataset
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.traffic.frames import Kind
from drivestyle_ros.traffic.road import LaneType, Road

ROAD = Road((0.0, -3.6, -7.2, -10.8), (LaneType.DRIVING, LaneType.DRIVING, LaneType.RAMP))


def recording(*vehicles):
    """Each is its kind, its lanes at seconds 0, 10 and 20, and its spacing; all gain 0.5 m/s2."""
    time, count = np.arange(201) / 10, len(vehicles)
    kinds, lanes, spacings = zip(*vehicles, strict=True)
    d = np.column_stack([1.8 - 3.6 * np.interp(time, (0, 10, 20), each) for each in lanes]).ravel()
    ids, t = np.tile(np.arange(count), len(time)), np.repeat(time, count)
    return Recording(
        "test",
        ROAD,
        np.round(t * 1e9).astype(np.int64),
        ids,
        np.array(kinds, np.uint8)[ids],
        1000 * ids + 10 * t + t**2 / 4,
        d,
        np.full(len(t), 4.0),
        np.full(len(t), 2.0),
        10 + t / 2,
        np.array(spacings)[ids],
    )


def test_features_of_a_known_drive():
    ids, features = paper_features(
        recording((Kind.CAR, (1, 1, 2), 30.0), (Kind.CAR, (1, 1, 1), np.nan))
    )
    assert ids.tolist() == [0, 1]
    assert features[0] == pytest.approx([15, 10 / 12**0.5, 0.5, 0, 30, 3 * np.log(2)], abs=0.02)
    assert np.isnan(features[1, 4:]).all()


def test_each_condition_of_the_screening_removes_its_own_vehicles():
    scene = recording(
        (Kind.CAR, (1, 1, 2), 30.0),
        (Kind.TRUCK, (1, 1, 2), 30.0),
        (Kind.CAR, (3, 2, 2), 30.0),
        (Kind.CAR, (1, 2, 1), 30.0),
        (Kind.CAR, (1, 1, 1), 30.0),
        (Kind.CAR, (2, 1, 1), 70.0),
    )
    kept, left = screened(describe_vehicles(scene))
    assert ([car.id for car in kept], list(left.values())) == ([0], [6, 5, 4, 2, 1])
    with pytest.raises(InputError, match="needs 30 cars"):
        paper_protocol([scene], 0, Workers())


def test_clusters_are_named_by_their_physics():
    close, usual, far = [30, 1, 0, 1, 20, 0.7], [25, 2, 0, 0.5, 35, 1.4], [20, 1, 0, 0.3, 55, 2.8]
    features = np.random.default_rng(0).normal([far, close, usual] * 20, 0.01)
    features[:, 2] = 0
    assert PaperLabeller.fit(features, 0).labels(features).tolist() == [2, 0, 1] * 20


def test_no_test_car_steers_the_training():
    rng, labels = np.random.default_rng(0), np.arange(60) % 3
    scores = rng.normal(np.eye(3)[labels], 0.5)
    first = run_split((scores, scores[:, 0], labels, 0))
    assert np.bincount(labels[first.tested]).tolist() == [6, 6, 6]
    scores[np.flatnonzero(first.tested)[1:]] = 100
    second = run_split((scores, scores[:, 0], labels, 0))
    np.testing.assert_array_equal(first.size_errors, second.size_errors)
    np.testing.assert_array_equal(
        first.search_errors["ant colony"], second.search_errors["ant colony"]
    )
    assert all(first.predicted[name][0] == second.predicted[name][0] for name in first.predicted)


def test_aco_bp_reaches_the_papers_accuracy_on_real_cars(data):
    recordings = read_dataset(data / "ngsim/us101_lane_changers.csv").recordings
    accuracy = paper_protocol(recordings, 0, Workers()).summary["paper"]["accuracy"]
    assert accuracy["ACO-BP"] >= 0.967
    assert accuracy["mean speed alone"] < 0.8
