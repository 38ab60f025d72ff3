"""A steady style from probabilities that waver: a cumulative-sum test for each rival style."""

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Codes, Floats, Ints, Record, record

# Each second, a rival gains its lead in probability over the held style, less this margin.
# Missing an aggressive driver costs most, so for that style any lasting lead is enough.
MARGINS = (0.0, 0.4, 0.4)
CONVINCING = 1.5  # the gain at which the rival takes over

LABEL = record(style=np.int64, gains=(float, len(MARGINS)))  # a `Style`


@njit(cache=True)
def renew(label: Record, probabilities: Floats) -> None:
    if not label.style:
        label.style = 1 + probabilities.argmax()
    for k, margin in enumerate(MARGINS):
        lead = probabilities[k] - probabilities[label.style - 1]
        label.gains[k] = max(label.gains[k] + lead - margin, 0.0)
    if label.gains.max() > CONVINCING:
        label.style = 1 + label.gains.argmax()
        label.gains.fill(0)


@njit(cache=True)
def of_histories(ids: Ints, probabilities: Floats) -> Codes:
    """The style at each row, for tracks that follow one another with a row a second."""
    styles, label = np.zeros(len(ids), np.uint8), np.zeros(1, LABEL)[0]
    for i in range(len(ids)):
        if ids[i] != ids[i - 1]:
            label.style = 0
            label.gains.fill(0)
        renew(label, probabilities[i])
        styles[i] = label.style
    return styles
