"""How hard real drivers brake when a vehicle cuts in, against the model's answer."""

from collections.abc import Iterator

import numpy as np

from drivestyle_ros.core.arrays import Floats, Ints, Records
from drivestyle_ros.evaluation.prediction.trial import Row, Trial
from drivestyle_ros.prediction.driver import AVERAGE_DRIVER, draw
from drivestyle_ros.prediction.forecast import STEPS_PER_SECOND
from drivestyle_ros.prediction.model import Z
from drivestyle_ros.traffic.frames import NO_VEHICLE
from drivestyle_ros.training.prediction.fit import forecast
from drivestyle_ros.training.prediction.samples import Samples

SHORTER = 5.0  # m that the gap loses at once
CLOSE = 2.0  # s
ANSWERED = 3 * STEPS_PER_SECOND
LEAST = 5  # cut-ins


def cut_in_rows(trial: Trial, seed: int) -> Iterator[Row]:
    """Peak braking in m/s2 over any second of the next five, with the newcomer's motion given.

    Noise and restlessness give any measured follower a peak, so that of all followers stands
    beside it. They cancel in the mean change of speed after 3 s, in m/s.
    """
    samples, rows = trial.samples, cut_ins(trial.samples)
    if len(rows) < LEAST:
        return
    leaders = samples.leaders()

    def peak(drivers: Records, z: float) -> Floats:
        for row in rows:
            draw(drivers[row], z)
        return peak_braking(forecast(drivers, samples.vehicles, leaders))

    soft, usual, hard = (
        trial.unseen(lambda _, run, z=z: peak(run.drivers.copy(), z))[rows]  # type: ignore[misc]
        for z in (-Z, 0.0, Z)
    )
    obedient = AVERAGE_DRIVER.repeat(len(samples.track))
    obedient["p_idm"] = 1
    real, idm = peak_braking(leaders)[rows], peak(obedient, 0.0)[rows]
    ours = trial.unseen(lambda _, run: forecast(run.drivers, run.vehicles, leaders).T).T
    real_change, our_change = (
        motion["speed"][ANSWERED, rows] - motion["speed"][0, rows] for motion in (leaders, ours)
    )
    yield {
        "cut_ins": len(rows),
        "real": real.mean(),
        "ours": usual.mean(),
        "idm": idm.mean(),
        "real_of_all": peak_braking(leaders)[samples.led].mean(),
        "ours_of_all": peak_braking(ours)[samples.led].mean(),
        "real_speed_change": real_change.mean(),
        "our_speed_change": our_change.mean(),
        "mean_error": np.abs(usual - real).mean(),
        "idm_mean_error": np.abs(idm - real).mean(),
        "under_5_percent": np.mean(real < soft),
        "over_95_percent": np.mean(real > hard),
    }


def cut_ins(samples: Samples) -> Ints:
    """The first moments behind a close, new leader that has come from another lane."""
    order = np.argsort(samples.track, kind="stable")
    before = np.full(len(order), -1)
    same = np.diff(samples.track[order]) == 0
    before[order[1:][same]] = order[:-1][same]
    gap, leader = samples.vehicles["gap"], samples.vehicles["leader"]
    rows = np.flatnonzero(samples.led & (before >= 0) & (leader != NO_VEHICLE))
    rows = rows[before[leader[rows]] >= 0]
    kept_lane = samples.lane[rows] == samples.lane[before[rows]]
    came = samples.lane[leader[rows]] != samples.lane[before[leader[rows]]]
    near = gap[rows] < np.minimum(
        gap[before[rows]] - SHORTER, CLOSE * samples.vehicles["speed"][rows]
    )
    return rows[kept_lane & came & near]


def peak_braking(motion: Records) -> Floats:
    speed = motion["speed"]
    return np.maximum((speed[:-STEPS_PER_SECOND] - speed[STEPS_PER_SECOND:]).max(axis=0), 0)
