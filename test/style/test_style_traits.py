import numpy as np
import pytest
from scipy.optimize import least_squares
from style.followers import follow, recognise, steady, together, waves

from drivestyle_ros.simulation.drivers import draw_driver
from drivestyle_ros.style import population, samples, traits
from drivestyle_ros.style.result import OBSERVED
from drivestyle_ros.traffic.frames import Kind


def open_road(time):
    return np.inf


def test_traits_unrelated_to_each_other_are_recovered_within_their_sds():
    drawn = np.random.default_rng(0).uniform((0.6, 1.0, 1.5), (2.4, 3.0, 4.0), (40, 3))
    drivers = [follow(waves, 30, headway=h, power=a, braking=b) for h, a, b in drawn]
    last = recognise(together(drivers))[-1]
    headway, power, braking = drawn.T
    for trait, truth, largest_error in (
        ("preferred_headway", headway, 0.1),
        ("usual_acceleration", power, 0.25),
        ("usual_braking", braking, np.log(braking).std()),
        ("closing_response", np.sqrt(power / braking) / headway, 0.2),
    ):
        mean, sd = getattr(last, trait), getattr(last, f"{trait}_sd")
        assert np.sqrt(np.mean(np.log(mean / truth) ** 2)) < largest_error, trait
        least = 0.7 if trait == "usual_braking" else 0.8  # braking leans most on the prior
        assert (abs(mean - truth) < 1.645 * sd).mean() >= least, trait


@pytest.mark.parametrize("desired", [12.0, 22.0, 31.0, 45.0])
def test_free_driving_gives_the_desired_speed_and_leaves_the_headway_open(desired):
    first, *_, last = recognise(follow(open_road, 20, desired, desired=desired))
    assert last.desired_speed[0] == pytest.approx(desired, rel=0.01)
    assert last.desired_speed_sd[0] < first.desired_speed_sd[0] / 5
    spread = [item.preferred_headway_sd[0] / item.preferred_headway[0] for item in (first, last)]
    assert spread[1] > 0.65 * spread[0]


@pytest.mark.parametrize("power", [0.9, 2.8])
def test_pulling_away_gives_the_acceleration(power):
    last = recognise(follow(open_road, 20, 3.0, power=power))[-1]
    assert last.usual_acceleration[0] == pytest.approx(power, rel=0.05)


def test_a_jam_gives_the_headway_and_leaves_the_desired_speed_open():
    first, *_, last = recognise(follow(steady(8.0, 12.4), 30, 8.0))
    assert last.preferred_headway_sd[0] < first.preferred_headway_sd[0] / 3
    assert last.desired_speed_sd[0] > 0.6 * first.desired_speed_sd[0]


def test_the_headway_survives_a_change_of_leader_and_a_minute_without_one():
    def leader(time):
        return waves(time) + (0 if time < 30 else 25 if time < 40 else np.inf)

    seen = recognise(follow(leader, 100, headway=0.8))
    for styles in seen[290:]:
        assert styles.preferred_headway[0] == pytest.approx(0.8, rel=0.1)
        assert styles.preferred_headway_sd[0] < 0.1
    assert seen[-1].time_observed[0] == pytest.approx(100)


def test_a_driver_who_changes_is_judged_anew():
    calm, close = (follow(waves, 300, headway=headway) for headway in (1.8, 0.9))
    later = calm.stamps > 50e9
    for name in ("s", "speed", "spacing"):
        blend = np.clip((calm.stamps - 50e9) / 20e9, 0, 1)[later]
        getattr(calm, name)[later] += blend * (getattr(close, name) - getattr(calm, name))[later]
    seen = recognise(calm)
    assert seen[-1].aggressiveness[0] > seen[500].aggressiveness[0] + 0.15
    assert abs(seen[-1].preferred_headway[0] - 0.9) < 1.645 * seen[-1].preferred_headway_sd[0]


def test_the_front_of_a_slow_crowd_is_not_taken_to_want_that_speed():
    crowd = together([follow(open_road, 10, 9.0, desired=9.0)] * 4)
    last = recognise(crowd)[-1]
    assert last.desired_speed[:3] == pytest.approx(9.0, rel=0.05)  # they see an empty road
    assert last.desired_speed[3] > 28


def observed(styles):
    return {name for name in traits.TRAITS if getattr(styles, f"{name}_evidence")[0] >= OBSERVED}


def test_only_what_the_driving_shows_counts_as_observed():
    first, *_, cruising = recognise(follow(open_road, 20, 31.0))
    assert all(getattr(first, f"{name}_evidence")[0] < 1e-9 for name in traits.TRAITS)
    assert observed(cruising) == {"desired_speed"}
    assert observed(recognise(follow(steady(8.0, 12.4), 30, 8.0))[-1]) == {"preferred_headway"}
    assert "usual_acceleration" in observed(recognise(follow(open_road, 20, 3.0))[-1])


@pytest.mark.parametrize(("seconds", "speed"), [(3, 31.0), (30, 10.0)])
def test_neither_a_glimpse_nor_a_crawl_with_no_leader_shows_the_desired_speed(seconds, speed):
    assert not observed(recognise(follow(open_road, seconds, speed, desired=speed))[-1])


def test_a_truck_starts_from_a_trucks_prior():
    car, truck = (recognise(follow(waves, 1, kind=kind))[0] for kind in (Kind.CAR, Kind.TRUCK))
    assert truck.desired_speed[0] < 25 < car.desired_speed[0]
    assert truck.usual_acceleration[0] == pytest.approx(car.usual_acceleration[0] / 2)


def test_the_prior_has_the_moments_of_its_three_groups():
    random = np.random.default_rng(0)
    group = random.choice([-1, 0, 1], (200_000, 1), p=[0.25, 0.5, 0.25])
    drawn = np.exp(random.normal(population.USUAL + group * population.SHIFT, population.SPREAD))
    first = recognise(follow(waves, 1))[0]
    assert first.usual_braking[0] == pytest.approx(drawn[:, traits.BRAKING].mean(), rel=0.01)
    assert first.usual_braking_sd[0] == pytest.approx(drawn[:, traits.BRAKING].std(), rel=0.05)


def test_the_running_fit_agrees_with_scipys_fit_of_all_samples_at_once():
    """With 200 samples, most of them already folded into the quadratic of older evidence."""
    random = np.random.default_rng(1)
    speed, closing = random.uniform(5, 28, 200), random.uniform(-1, 3, 200)
    gap = 4 + speed * random.uniform(1.1, 3, 200)

    def law(logarithms):
        headway, desired, power, braking, standstill = np.exp(logarithms)
        wanted = standstill + speed * (headway + closing / (2 * np.sqrt(power * braking)))
        return power * (1 - (speed / desired) ** 4 - (wanted / gap) ** 2)

    usual, driver = np.zeros(traits.FITTED), np.zeros(1, traits.DRIVER)[0]
    work, sample = np.zeros(1, traits.WORK)[0], np.zeros(1, samples.SAMPLE)[0]
    traits.usual_driver(usual, 33.3, False)
    traits.begin(driver, usual, work)
    seen = law(np.log([1.0, 35.0, 2.2, 2.0, 3.0])) + random.normal(0, 0.05, 200)
    names = ("acceleration", "speed", "inverse_gap", "closing_speed", "trust")
    for values in zip(seen, speed, 1 / gap, closing, np.ones(200), strict=True):
        for name, value in zip(names, values, strict=True):
            sample[name] = value
        traits.observe(driver, usual, sample, work)
    best = least_squares(lambda logarithms: law(logarithms) - seen, usual).x
    mean, sd = (driver[name][: traits.FITTED] for name in ("mean", "sd"))
    assert (abs(mean - best) < 1.645 * sd).all()
    assert (sd < 0.6 * population.POPULATION_SD).all()


def test_the_prior_describes_the_drivers_that_the_simulators_draw():
    random = np.random.default_rng(0)
    drivers = [draw_driver(random, truck_share=0) for _ in range(2000)]
    drawn = np.log([[getattr(each, name) for name in population.FOLLOWING] for each in drivers])
    assert drawn.mean(axis=0) == pytest.approx(population.USUAL, abs=0.025)
    assert drawn.std(axis=0) == pytest.approx(population.POPULATION_SD, rel=0.06)
