"""Real scenes as the ego's own sensors would report them: are the decisions the same?

    python -m benchmarks.no_map SCENE...

The roads' bends, the camera and the noise are simulated. Their geometry shares no code with the
package's.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml
from scipy.ndimage import gaussian_filter1d

from drivestyle_ros.io.datasets import read_dataset
from drivestyle_ros.io.parameters import SceneParameters
from drivestyle_ros.io.roads import road_values
from drivestyle_ros.io.sensors.objects import LaneLine, SensedObject
from drivestyle_ros.io.sensors.vehicle_frame import VehicleFrame
from drivestyle_ros.pipeline import Pipeline
from drivestyle_ros.traffic.road import LaneType

# Curvature at distances from the ego's start.
ROADS = {
    "straight": ([0], [0]),
    "bend": ([0], [1 / 500]),
    "bend that begins and ends": ([10, 50, 100, 140], [0, -1 / 500, -1 / 500, 0]),
}
REAR_AXLE = 1.4  # m behind the centre
CAMERA_RANGE, CAMERA_WIDTH = 60.0, 7.0  # m ahead, and to each side
CLEARLY = 2.0  # m by which a gap is too short
# Standard deviations with noise, and the yaw rate's bias.
POSITION, PER_METRE, VELOCITY, SPEED, YAW_RATE, YAW_BIAS = 0.1, 0.002, 0.2, 0.05, 0.003, 0.005
LINE = (0.05, 0.002, 5e-5)  # offset, heading and half the curvature


class Ground:
    def __init__(self, road, start):
        self._s = np.arange(start - 2000, start + 4000, 0.25)
        self._curvature = np.interp(self._s - start, *ROADS[road])
        self._heading = np.cumsum(self._curvature) * 0.25
        self._points = np.cumsum(np.exp(1j * (self._heading + self._curvature / 8))) * 0.25

    def at(self, s, d):
        """Place, direction, and the metres driven per metre of s."""
        place, heading, curvature = (
            np.interp(s, self._s, column)
            for column in (self._points, self._heading, self._curvature)
        )
        return place + 1j * d * np.exp(1j * heading), np.exp(1j * heading), 1 - curvature * d


def with_noise(scene, seed=0):
    """The tracker's errors, which a map would not take away."""
    egos, others = scene.ids == scene.ego_id, scene.ids != scene.ego_id
    away = np.abs(scene.s - np.interp(scene.stamps, scene.stamps[egos], scene.s[egos]))
    errors = np.random.default_rng(seed).normal(size=(3, len(away))) * others
    s, d = (scene.s, scene.d) + errors[:2] * (POSITION + PER_METRE * away)
    return replace(scene, s=s, d=d, speed=scene.speed + errors[2] * VELOCITY)


def sensed(scene, road, camera, noisy=False, relative=False, steers=True) -> Iterator[tuple]:
    """The arguments of `VehicleFrame.step` for each frame that has the ego.

    `noisy` is of the camera and the ego's motion. An ego that never `steers` slides sideways.
    """
    random = np.random.default_rng(1)

    def noise(sd, size=None):
        return random.normal(0, 1, size) * sd * noisy

    drift = np.zeros(len(scene.ids))
    for vehicle in np.unique(scene.ids):
        if (rows := scene.ids == vehicle).sum() > 1:
            smooth = gaussian_filter1d(scene.d[rows], 3, mode="nearest")
            drift[rows] = np.gradient(smooth, scene.stamps[rows] / 1e9)
    egos = np.flatnonzero(scene.ids == scene.ego_id)
    ground = Ground(road, scene.s[egos[0]])
    place, direction, stretch = ground.at(scene.s, scene.d)
    velocity = (scene.speed * stretch + 1j * drift) * direction
    yaw = np.angle(direction) + np.arctan2(drift, np.maximum(scene.speed, 5)) * steers
    yaw_rates = np.gradient(np.unwrap(yaw[egos]), scene.stamps[egos] / 1e9)
    for ego, yaw_rate in zip(egos, yaw_rates, strict=True):
        facing, stamp = np.exp(1j * yaw[ego]), int(scene.stamps[ego])
        origin, speed = place[ego] - REAR_AXLE * facing, (velocity[ego] / facing).real
        objects = []
        for row in np.flatnonzero((scene.stamps == stamp) & (scene.ids != scene.ego_id)):
            at, moving = (place[row] - origin) / facing, velocity[row] / facing
            moving -= (speed + 1j * yaw_rate * at) * relative
            state = at.real, at.imag, yaw[row] - yaw[ego], moving.real, moving.imag
            size = scene.length[row], scene.width[row]
            objects.append(SensedObject(int(scene.ids[row]), *state, *size, int(scene.kind[row])))
        lines, types = [], (None, *scene.road.lane_types, None)
        for number, d in enumerate(scene.road.boundaries * camera):
            if abs(d - scene.d[ego]) < CAMERA_WIDTH:
                s = scene.s[ego] + np.linspace(0, CAMERA_RANGE, 13)
                points = (ground.at(s, d)[0] - origin) / facing
                y = points.imag + np.polyval(noise(np.array(LINE), 3)[::-1], points.real)
                dashed = types[number] == types[number + 1] == LaneType.DRIVING
                lines.append(LaneLine(list(zip(points.real, y, strict=True)), dashed))
        yaw_rate += noise(YAW_RATE) + YAW_BIAS * noisy
        yield stamp, objects, speed + noise(SPEED), yaw_rate, lines


def decisions(frames):
    pipeline = Pipeline()
    return [pipeline.step(tracks).plan.decision for tracks in frames]


def original(scene):
    """With no spacings, which tell of leaders that are not among the objects."""
    blind = replace(scene, spacing=np.full(len(scene.ids), np.nan))
    return decisions(tracks for tracks in blind.frames() if scene.ego_id in tracks.ids)


def without_map(scene, road, camera, noisy=False, relative=False, steers=True):
    """With a camera nothing is declared; without, the lanes and the one that the ego starts in."""
    first = np.flatnonzero(scene.ids == scene.ego_id)[0]
    given = {"ego_length": float(scene.length[first]), "ego_width": float(scene.width[first])}
    given["object_velocity"] = "relative" if relative else "absolute"
    with TemporaryDirectory() as folder:
        if not camera:
            (file := Path(folder) / "road.yaml").write_text(yaml.dump(road_values(scene.road)))
            lane = int((scene.road.edges[1:-1] > scene.d[first]).sum()) + 1
            given |= {"road": str(file), "ego_lane": lane}
        frame = VehicleFrame(SceneParameters(**given))
    frames = sensed(scene, road, camera, noisy, relative, steers)
    return decisions(frame.step(*seen) for seen in frames)


def _clearly_refuses(decision, side):
    permitted, margin, reason = (
        getattr(decision, f"{side}_{name}") for name in ("permitted", "margin", "reason")
    )
    return not permitted and (margin < -CLEARLY or reason == "lane_unavailable")


def compared(ours, theirs):
    """Crossing a line one frame later than the original is not counted as unsafe."""
    counts = Counter(frames=len(theirs))
    for our, their, last in zip(ours, theirs, [theirs[0], *theirs[:-1]], strict=True):
        same = our.action == their.action
        for side in ("left", "right"):
            now, then = (getattr(decision, f"{side}_permitted") for decision in (our, their))
            refused = _clearly_refuses(their, side) and _clearly_refuses(last, side)
            counts.update(permits=then, kept=then and now, unsafe=now and refused)
            counts["escapes"] += now and refused and getattr(our, f"{side}_reason") == "escape"
            same &= now == then
        counts["same"] += same
    return Counter({name: int(count) for name, count in counts.items()})


def egos(scene, count):
    """Half of them the widest movers across the road, and the rest spread over the ids."""
    ids, frames = np.unique(scene.ids, return_counts=True)
    main = scene.road.edges[scene.road.lane_types.count(LaneType.DRIVING)]
    ids = [i for i in ids[frames >= 50].tolist() if scene.d[scene.ids == i].min() > main]
    ids.sort(key=lambda vehicle: -np.ptp(scene.d[scene.ids == vehicle]))
    rest = sorted(ids[count // 2 :])
    chosen = ids[: count // 2] + rest[:: len(rest) // (count - count // 2) or 1]
    return [replace(scene, ego_id=vehicle) for vehicle in chosen[:count]]


def main(paths):
    scenes = [read_dataset(Path(path)).recordings[0] for path in paths]
    clean = [egos(scene, 4) for scene in scenes]
    drives = {
        noisy: [[(drive, original(drive)) for drive in map(measured, each)] for each in clean]
        for noisy, measured in ((False, replace), (True, with_noise))
    }
    for case in product(ROADS, (True, False), (False, True)):
        found = [
            sum((compared(without_map(drive, *case), theirs) for drive, theirs in each), Counter())
            for each in drives[case[2]]
        ]
        total = sum(found, Counter())
        pairs = np.array([(counts["same"], counts["frames"]) for counts in found])
        drawn = pairs[np.random.default_rng(0).integers(len(pairs), size=(2000, len(pairs)))]
        low, high = np.percentile(np.divide(*drawn.sum(axis=1).T), (2.5, 97.5))
        print(
            f"{case[0]:26}{'lines' if case[1] else 'no lines':9}{'noise' if case[2] else 'clean':6}"
            f"same in {total['same'] / total['frames']:.1%} ({low:.1%} to {high:.1%}) "
            f"of {total['frames']} frames; {total['kept']} of {total['permits']} permits kept; "
            f"{total['unsafe']} against a clear refusal, {total['escapes']} of them in an escape",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1:])
