"""The assumed population of drivers: the style stage's prior, and what the simulators draw."""

import numpy as np

STYLE_SHARES = (0.25, 0.5, 0.25)  # aggressive, ordinary, conservative
TRUCK_SPEED_LIMIT = 25.0  # m/s
TRUCK_ACCELERATION = 0.5  # a truck accelerates this much as hard as its driver would in a car

# The parameters of the Intelligent Driver Model: each style's mean, the SD within a style, and
# the range. The desired speed is a factor on the speed limit.
FOLLOWING = {
    "headway": ((0.9, 1.3, 1.7), 0.25, (0.5, 2.5)),
    "speed_factor": ((1.1, 0.95, 0.82), 0.08, (0.6, 1.4)),
    "acceleration": ((2.4, 1.8, 1.3), 0.4, (0.6, 3.6)),
    "braking": ((3.5, 2.8, 2.2), 0.5, (1.2, 5.0)),
    "standstill_gap": ((1.5, 2.2, 3.0), 0.5, (0.5, 4.5)),
}

# The moments of their logarithms, rounded: the outer styles lie SHIFT to either side of USUAL.
# They are fixed numbers because they scale the features that stored style models take.
USUAL = np.log([1.27, 0.95, 1.75, 2.76, 2.15])
SHIFT = np.array([-0.32, 0.147, 0.31, 0.235, -0.35])
SPREAD = np.array([0.22, 0.09, 0.24, 0.19, 0.26])  # within a style
POPULATION_SD = np.sqrt(SPREAD**2 + SHIFT**2 / 2)
