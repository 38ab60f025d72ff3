"""An episode as a recording."""

from typing import Any

import numpy as np

from drivestyle_ros.io.recording import Recording
from drivestyle_ros.simulation.episode import Episode
from drivestyle_ros.traffic.frames import TRACK_COLUMNS


def scene_of(episode: Episode) -> Recording:
    """What the policy saw while it drove. A recording has one road: that of the lead-in's end."""
    frames = episode.tracks
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(frame, name) for frame in frames]) for name in TRACK_COLUMNS
    }
    return Recording(
        name="simulated_motorway",
        road=frames[episode.first].road,
        stamps=np.repeat([frame.stamp for frame in frames], [len(frame.ids) for frame in frames]),
        ego_id=frames[0].ego_id,
        **columns,
    )
