"""The shipped model on simulated traffic that it was not trained on, and on real tracks."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import balanced_accuracy_score
from style.followers import follow, recognise, take, waves

from drivestyle_ros.core.workers import Workers
from drivestyle_ros.evaluation.classification import calibration_error, top_choice
from drivestyle_ros.io.datasets import read_dataset
from drivestyle_ros.simulation.network import Ring
from drivestyle_ros.simulation.traffic import simulate_traffic
from drivestyle_ros.style.model import load_network, probabilities
from drivestyle_ros.style.result import OBSERVED, Style
from drivestyle_ros.traffic.frames import SECOND, Kind
from drivestyle_ros.training.style import examples
from drivestyle_ros.training.style.histories import FEATURES, finals


def simulated(density, limit=33.3, tell_limit=True, **options):
    """The styles after 15 s, and their drivers, for 200 vehicles."""
    pytest.importorskip("libsumo")
    ring = Ring(length=round(66_000 / density), speed_limit=limit)
    recording, drivers = simulate_traffic(9001, density, 15.1, ring=ring, **options)
    if not tell_limit:
        recording = replace(recording, road=replace(recording.road, speed_limit=0.0))
    last = recognise(recording)[-1]
    return last, [drivers[vehicle_id] for vehicle_id in last.ids]


def assert_all_styles_occur(styles):
    shares = np.bincount(styles, minlength=4)[1:] / np.count_nonzero(styles)
    assert shares.min() > 0.08, shares
    assert shares.max() < 0.72, shares


def test_simulated_vehicles_move_as_their_speeds_say_and_a_seed_repeats():
    pytest.importorskip("libsumo")
    first, again = (
        simulate_traffic(3, seconds=5, noise=0, ring=Ring(length=600)) for _ in range(2)
    )
    assert np.array_equal(first[0].s, again[0].s)
    recording, drivers = first
    assert set(recording.ids) == set(drivers)
    s, speed = (values.reshape(50, -1) for values in (recording.s, recording.speed))
    assert np.diff(s, axis=0) % 600 == pytest.approx((speed[1:] + speed[:-1]) / 20, abs=1e-3)


@pytest.mark.parametrize(
    ("density", "options"),
    [
        (8, {"rate": 25}),
        (55, {}),
        (14, {"model": "Krauss"}),
        (25, {"model": "W99"}),
        (8, {"limit": 25.0, "tell_limit": False}),
        (8, {"limit": 40.0, "tell_limit": False}),
    ],
)
def test_styles_hold_from_free_flow_to_a_jam(density, options):
    last, drivers = simulated(density, **options)
    assert_all_styles_occur(last.style)
    known = last.style != Style.UNKNOWN
    truth = np.array([driver.style for driver in drivers])
    least = 0.45 if options.get("model") == "W99" else 0.55  # W99 is not trained on
    assert balanced_accuracy_score(truth[known], last.style[known]) > least


def test_probabilities_are_calibrated_after_fifteen_seconds():
    pytest.importorskip("libsumo")
    runs = examples.training_runs(rounds=1, seed=9001)[:8]
    table = pl.concat(map(examples.simulated, runs)).filter(pl.col("age").is_between(14, 15))
    found = probabilities(load_network(), table.select(FEATURES).to_numpy())
    assert calibration_error(*top_choice(table["label"].to_numpy(), found)) < 0.08


def test_a_truck_is_not_conservative_for_being_a_truck():
    last, drivers = simulated(8, truck_share=0.4)
    truck = np.array([driver.kind == Kind.TRUCK for driver in drivers])
    assert last.aggressiveness[truck].mean() == pytest.approx(
        last.aggressiveness[~truck].mean(), abs=0.08
    )
    assert (last.style[truck] == Style.CONSERVATIVE).mean() < 0.3  # a quarter truly are


@pytest.mark.parametrize(("model", "least"), [("IDM", 0.85), ("Krauss", 0.72), ("W99", 0.75)])
def test_ninety_percent_intervals_mostly_hold_the_true_traits(model, least):
    last, drivers = simulated(14, model=model)
    truth = {
        "preferred_headway": [driver.headway for driver in drivers],
        "desired_speed": [driver.desired_speed(33.3) for driver in drivers],
        "usual_acceleration": [driver.acceleration for driver in drivers],
        "usual_braking": [driver.braking for driver in drivers],
    }
    for trait, values in truth.items():
        error = getattr(last, trait) - values
        assert least < (abs(error) < 1.645 * getattr(last, f"{trait}_sd")).mean() < 0.99, trait
        assert error.std() < np.std(values), trait


def test_aggressiveness_stays_with_a_real_driver_and_not_with_the_speed(data):
    """Each half is replayed with nothing else in view. The shipped model has seen these cars."""
    scores, speeds = [], []
    for recording in read_dataset(data / "ngsim" / "us101_lane_changers.csv").recordings:
        for vehicle_id in np.unique(recording.ids)[::2]:
            for rows in np.array_split(np.flatnonzero(recording.ids == vehicle_id), 2):
                scores.append(recognise(take(recording, rows))[-1].aggressiveness[0])
                speeds.append(recording.speed[rows].mean())
    assert spearmanr(scores[::2], scores[1::2]).statistic > 0.6
    assert abs(spearmanr(scores, speeds).statistic) < 0.25


@pytest.mark.parametrize("path", ["scenes", "layouts/i80_18col_2hz.csv"])
def test_real_traffic_gets_every_style_within_three_seconds(data, path):
    """The shipped model has seen nothing of I-80."""
    final, speeds = {}, {}
    for recording in read_dataset(data / "ngsim" / path).recordings:
        began = {}
        for styles in recognise(recording):
            for row, vehicle_id in enumerate(styles.ids):
                if styles.stamp - began.setdefault(vehicle_id, styles.stamp) >= 3 * SECOND:
                    final[recording.name, vehicle_id] = (
                        styles.style[row],
                        styles.aggressiveness[row],
                    )
        for vehicle_id in began:
            speeds[recording.name, vehicle_id] = recording.speed[recording.ids == vehicle_id].mean()
    styles, scores = map(np.array, zip(*final.values(), strict=True))
    assert (styles != Style.UNKNOWN).all()
    assert_all_styles_occur(styles)
    assert abs(spearmanr(scores, [speeds[key] for key in final]).statistic) < 0.25


@pytest.fixture(scope="module")
def halves(data):
    recordings = read_dataset(data / "ngsim" / "us101_lane_changers.csv").recordings
    return finals(examples.track_halves(examples.with_distinct_ids(recordings), Workers()))


def test_a_real_jam_reveals_the_headway_but_not_the_desired_speed_or_braking(halves):
    assert (halves["preferred_headway_evidence"] >= OBSERVED).mean() > 0.9
    for trait in ("desired_speed", "usual_braking"):
        assert (halves[f"{trait}_evidence"] >= OBSERVED).mean() < 0.02


def test_a_new_driver_has_the_traits_that_real_drivers_reveal(halves):
    first = recognise(follow(waves, 1))[0]
    for trait in ("preferred_headway", "closing_response"):
        assert getattr(first, trait)[0] == pytest.approx(halves[trait].mean(), rel=0.07)


@pytest.mark.parametrize("path", ["ngsim/us101_lane_changers.csv", "highsim/i75.csv"])
def test_a_real_drivers_style_seldom_changes(data, path):
    held, changes, frames = {}, 0, 0
    for styles in recognise(read_dataset(data / path).recordings[0]):
        for vehicle_id, style in zip(styles.ids.tolist(), styles.style.tolist(), strict=True):
            if style and held.get(vehicle_id):
                changes, frames = changes + (style != held[vehicle_id]), frames + 1
            held[vehicle_id] = style
    assert 0 < changes / (frames / 600) < 0.3


def test_a_long_headway_of_a_real_driver_mostly_repeats(halves):
    """Taken at face value, one of over 1.7 s came out 0.26 s shorter in the track's other half."""
    own = halves["preferred_headway"].to_numpy().reshape(-1, 2)
    other = own[:, ::-1]
    assert (own - other)[own > 1.7].mean() < 0.22
