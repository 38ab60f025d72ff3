"""Simulated traffic, of any size."""

from pathlib import Path

import numpy as np
import polars as pl

from drivestyle_ros.io.formats.ngsim import HEADERLESS

PERIOD_ROWS = 1_200_000  # as in one of NGSIM's 15-minute periods
LANES, ROAD = 5, 2100.0  # ft
SITES = {"us-101": 1118846978900, "i-80": 1113433134900}  # Global_Time of frame 0
LANE_CHANGE = 40  # frames


def write_ngsim(path: Path, rows: int, seed: int, portal: bool = False) -> None:
    """18 columns in track order, or the portal's 25: two sites, shuffled, 1 % duplicates."""
    rng = np.random.default_rng(seed)
    distinct = rows - rows // 100 if portal else rows
    count = max(-(-distinct // PERIOD_ROWS), 2 if portal else 1)
    periods = []
    for number in range(count):
        site = list(SITES)[number % 2 if portal else 0]
        period = _period(rng, (distinct + number) // count, SITES[site] + 860_000 * number)
        periods.append(period.with_columns(Location=pl.lit(site, pl.Enum(list(SITES)))))
    table = pl.concat(periods)
    if not portal:
        table.select(HEADERLESS[18]).write_csv(path, float_precision=3)
        return
    blank = [pl.lit(None).alias(name) for name in HEADERLESS[25] if name not in table]
    order = rng.permutation(rows) % distinct
    with path.open("wb") as file:
        for part in np.array_split(order, count):
            shuffled = table[part].with_columns(blank).select(HEADERLESS[25])
            shuffled.write_csv(file, include_header=not file.tell(), float_precision=3)


def write_pairs(path: Path, pairs: int, frames: int, seed: int) -> None:
    """A recording for each follower, who repeats its leader's stop and go a little later."""
    rng, time = np.random.default_rng(seed), np.arange(frames) / 10
    tracks = []
    for pair in range(pairs):
        span, phase, delay = rng.uniform((4, 0, 1), (12, 7, 2))
        for vehicle, lag, behind in ((1, 0, 0), (2, delay, 7)):
            angle = (time - lag) / span + phase
            s = 7 * (time - lag) - 5 * span * np.cos(angle) - behind
            track = {"recording": f"pair_{pair}", "time": time, "vehicle_id": vehicle, "s": s}
            track |= {"d": -1.8, "speed": 7 + 5 * np.sin(angle), "length": 4.5}
            tracks.append(pl.DataFrame(track))
    pl.concat(tracks).write_csv(path, float_precision=2, compression="gzip")


def _period(rng: np.random.Generator, rows: int, start: int) -> pl.DataFrame:
    """Newell's model: each car repeats its lane's wave, later and further back than its leader."""
    per_lane = 40 + rows // 2000
    delay = rng.uniform(9, 20, (LANES, per_lane)).round().astype(int).cumsum(axis=1)  # frames
    behind = rng.uniform(22, 34, (LANES, per_lane)).cumsum(axis=1)  # ft
    time = np.arange(delay.max() + int(behind.max() + ROAD)) / 10
    parts = []
    for lane in range(LANES):
        waves = sum(
            size * np.sin(time / span + rng.uniform(0, 7)) for size, span in ((12, 9), (3, 2))
        )
        speed = 44 - 2 * lane + waves
        driven = speed.cumsum() / 10
        enters, leaves = (np.searchsorted(driven, behind[lane] + at) for at in (0, ROAD))
        frames = leaves - enters
        car = np.repeat(np.arange(per_lane), frames)
        age = np.arange(len(car)) - np.repeat(frames.cumsum() - frames, frames)
        step = enters[car] + age
        changes = rng.choice([-1, 0, 1], per_lane, p=[0.08, 0.84, 0.08])
        changes = np.clip(lane + changes, 0, LANES - 1) - lane
        progress = np.clip((age - rng.integers(50, 300, per_lane)[car]) / LANE_CHANGE, 0, 1)
        x = 12 * (lane + 0.5 + changes[car] * (1 - np.cos(np.pi * progress)) / 2)
        columns = {
            "Vehicle_ID": car * LANES + lane + 1,
            "Frame_ID": step + delay[lane][car],
            "Total_Frames": frames[car],
            "Local_X": x + np.sin(age / 25 + car) + rng.normal(0, 0.1, len(car)),
            "Local_Y": driven[step] - behind[lane][car] + rng.normal(0, 0.3, len(car)),
            "v_Length": rng.uniform(12, 18, per_lane).round(1)[car],
            "v_Width": rng.uniform(5.5, 7, per_lane).round(1)[car],
            "v_Vel": speed[step] + rng.normal(0, 0.5, len(car)),
            "v_Acc": np.gradient(speed, 0.1)[step] + rng.normal(0, 2, len(car)),
        }
        parts.append(pl.DataFrame(columns))
    table = pl.concat(parts).sort("Frame_ID", "Local_Y").head(rows)
    assert len(table) == rows
    y, queue = pl.col("Local_Y"), ("Frame_ID", "Lane_ID")
    spacing = (y.shift(-1) - y).over(queue).fill_null(0)
    table = table.with_columns(Lane_ID=(pl.col("Local_X") // 12 + 1).cast(pl.Int8))
    return table.with_columns(
        Global_Time=start + 100 * pl.col("Frame_ID"),
        Global_X=6451100 + 0.75 * y,
        Global_Y=1873350 - 0.66 * y,
        v_Class=pl.lit(2, pl.Int8),
        Preceding=pl.col("Vehicle_ID").shift(-1).over(queue).fill_null(0),
        Following=pl.col("Vehicle_ID").shift(1).over(queue).fill_null(0),
        Space_Headway=spacing,
        Time_Headway=spacing / pl.col("v_Vel"),
    ).sort("Vehicle_ID", "Frame_ID")
