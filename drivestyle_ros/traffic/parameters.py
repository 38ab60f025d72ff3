"""Parameters of the smoothing stage."""

from dataclasses import dataclass

from drivestyle_ros.core.parameters import Parameters, parameter

# Here and not in `sizes`, because the command's help shows them and must not wait for NumPy.
CAR_LENGTH, CAR_WIDTH = 4.6, 1.8  # m


@dataclass(frozen=True)
class SmoothingParameters(Parameters):
    position_noise: float = parameter(0.3, "SD of a measured s at 10 Hz", "m", (0.001, 10))
    speed_noise: float = parameter(0.5, "SD of a measured speed at 10 Hz", "m/s", (0.001, 10))
    lateral_noise: float = parameter(0.15, "SD of a measured d at 10 Hz", "m", (0.001, 10))
    jerk_density: float = parameter(
        1.0,
        "Expected jerk along the road; more means less lag and more noise",
        "m2/s5",
        (1e-4, 100),
    )
    lateral_jerk_density: float = parameter(
        0.1, "Expected jerk across the road", "m2/s5", (1e-4, 100)
    )
    max_hole: float = parameter(
        0.55, "A track unseen for longer, and for 2.5 frames, begins again", "s", (0.02, 5)
    )
    max_jump: float = parameter(
        8.0, "A track further than this from its prediction is another vehicle", "m", (1, 100)
    )
    lane_hysteresis: float = parameter(
        0.3, "How far past a line the centre must be for the lane to change", "m", (0, 1.5)
    )
