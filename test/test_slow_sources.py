"""Tracks at 1 and 2 Hz, with jitter, get what tracks at 10 Hz get."""

from dataclasses import replace

import numpy as np
import pytest
from style.followers import follow, take, together, waves

from drivestyle_ros.pipeline import Pipeline
from drivestyle_ros.style.result import Style


def last_step(recording):
    pipeline = Pipeline()
    return [pipeline.step(replace(tracks, ego_id=0)) for tracks in recording.frames()][-1]


@pytest.mark.parametrize("with_speed", [True, False])
@pytest.mark.parametrize(("frames", "jitter"), [(5, 0), (5, 1), (10, 0), (10, 2)])
def test_styles_traits_tendencies_and_brakings_agree_with_10_hz(frames, jitter, with_speed):
    fast = together([follow(waves, 90, headway=headway) for headway in (0.8, 1.9)])
    if not with_speed:
        fast = replace(fast, speed=np.nan * fast.speed)
    kept = np.arange(0, 901, frames)
    kept[1:-1] += np.random.default_rng(0).integers(-jitter, jitter + 1, len(kept) - 2)
    slow = take(fast, np.isin(fast.stamps, np.unique(fast.stamps)[kept]))
    ours, expected = last_step(slow), last_step(fast)
    assert ours.traffic.age == pytest.approx(90)
    assert ours.styles.style.tolist() == expected.styles.style.tolist()
    assert Style.UNKNOWN not in ours.styles.style
    assert ours.styles.preferred_headway == pytest.approx(
        expected.styles.preferred_headway, rel=0.2
    )
    for role in ("front_tendency", "rear_tendency"):
        scores = (getattr(step.tendencies, role) for step in (ours, expected))
        np.testing.assert_allclose(*scores, atol=0.6)
    assert ours.braking.events == pytest.approx(expected.braking.events, abs=1)
    assert ours.braking.style != "unknown"
