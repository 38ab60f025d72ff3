import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from mode.mode_frames import frame

from drivestyle_ros.braking.classifier import BrakingClassifier
from drivestyle_ros.braking.parameters import BrakingParameters
from drivestyle_ros.braking.result import BrakeSignal
from drivestyle_ros.evaluation.whole_tracks import smoothed_columns
from drivestyle_ros.io.datasets import read_dataset
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND
from drivestyle_ros.training.braking.simulation import pressure_trips


def signal(classifier, stamps, values):
    samples = map(BrakeSignal, stamps.tolist(), values.tolist())
    return [event for sample in samples for event in classifier.on_signal(sample)]


def presses(level, every, count=10):
    times = np.arange(every * count * 10) / 10
    return (times * SECOND).round().astype(np.int64), level * (times % every > every - 3.05)


def decelerating(time, **changes):
    return frame(time, acceleration=-3.0 * (2 <= time % 5 < 4), **changes)


@pytest.mark.parametrize(
    ("level", "every", "style"), [(9.5, 10, "aggressive"), (2.0, 60, "conservative")]
)
def test_the_style_is_unknown_at_first_and_then_follows_the_braking(level, every, style):
    classifier = BrakingClassifier()
    events = signal(classifier, *presses(level, every))
    assert [event.style for event in events[:3]] == ["unknown", "unknown", style]
    result = classifier.style(5)
    assert (result.style, result.events, result.derived) == (style, 10, False)
    assert result.p_aggressive + result.p_ordinary + result.p_conservative == pytest.approx(1)


def test_the_shipped_model_knows_simulated_drivers_that_it_has_not_seen():
    trips, right = pressure_trips(seed=77, drivers=18, brakings=32), 0
    for trip in trips:
        classifier = BrakingClassifier()
        right += signal(classifier, trip.stamps, trip.brake)[-1].style == trip.style
    assert right >= 12  # chance gives 6


def test_the_posterior_forgets_an_earlier_style():
    classifier = BrakingClassifier(BrakingParameters(memory=8))
    stamps, values = presses(9.5, 10, count=20)
    signal(classifier, stamps, values)
    later, gentle = presses(2.0, 60, count=9)
    assert signal(classifier, later + stamps[-1] + 1, gentle)[-1].style == "conservative"


def test_deceleration_stands_in_only_while_there_is_no_signal():
    classifier, derived, events = BrakingClassifier(), {}, []
    for tick in range(300):
        if 100 <= tick < 200:  # on a clock of its own
            events += classifier.on_signal(BrakeSignal(10**18 + tick * 10**8, 0.0))
        style, found = classifier.step(decelerating(tick / 10))
        derived[tick] = style.derived
        events += found
    assert [tick for tick in derived if not derived[tick]] == list(range(100, 210))
    assert [event.onset // SECOND for event in events] == [2, 7, 22, 27]
    assert {(event.derived, event.unit, event.peak) for event in events} == {(True, "m/s2", 3)}


@pytest.mark.parametrize(
    "fault",
    [
        {"ego_id": NO_VEHICLE},
        {"ego_id": 99},
        {"valid": np.zeros(3, bool)},
        {"ids": np.zeros(0, np.int64)},
    ],
)
def test_no_usable_ego_gives_no_braking(fault):
    classifier = BrakingClassifier()
    steps = [classifier.step(decelerating(tick / 10, **fault)) for tick in range(100)]
    assert (steps[-1][0].style, steps[-1][0].events) == ("unknown", 0)


def test_a_signal_of_nothing_but_nan_counts_as_silence():
    classifier = BrakingClassifier()
    for tick in range(100):
        classifier.on_signal(BrakeSignal(tick * 10**8, math.nan))
        style, _ = classifier.step(decelerating(tick / 10))
    assert (style.derived, style.events) == (True, 2)


def test_another_ego_is_another_driver():
    classifier = BrakingClassifier()
    for tick in range(200):
        before, _ = classifier.step(decelerating(tick / 10))
    after, _ = classifier.step(decelerating(20, ego_id=1))
    assert (before.events, after.events, after.style) == (4, 0, "unknown")


@pytest.mark.parametrize("signal_first", [True, False])
def test_a_second_lap_equals_the_first(signal_first):
    classifier = BrakingClassifier()

    def lap():
        seen = []
        for stamp, value in zip(*presses(6.0, 5), strict=True):
            calls = [
                (classifier.on_signal, BrakeSignal(int(stamp), value)),
                (classifier.step, replace(frame(0), stamp=int(stamp))),
            ]
            seen += [call(item) for call, item in (calls if signal_first else calls[::-1])]
        return seen

    assert lap() == lap()


def test_a_real_jam_does_not_give_nearly_everyone_one_style(data):
    recording = read_dataset(data / "ngsim/us101_lane_changers.csv").recordings[0]
    accelerations = smoothed_columns(recording, ["acceleration"])["acceleration"]
    classifier, template, styles = BrakingClassifier(), frame(0), Counter()
    for vehicle in np.unique(recording.ids)[:60]:
        for tick, value in enumerate(accelerations[recording.ids == vehicle][10:]):
            traffic = replace(template, stamp=tick * 10**8, acceleration=np.full(3, value))
            style, _ = classifier.step(traffic)
        styles[style.style] += 1
    assert styles.most_common(1)[0][0] == "ordinary"
    assert min(styles["aggressive"], styles["conservative"]) >= 3
