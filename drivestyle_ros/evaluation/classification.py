"""Scores of a classifier.

A bootstrap calls them thousands of times, for which scikit-learn's checks of input are too slow.
"""

from collections.abc import Sequence

import numpy as np

from drivestyle_ros.core.arrays import Flags, Floats, Ints

TENTHS = tuple(tenth / 10 for tenth in range(1, 10))


def confusion_matrix(labels: Ints, predicted: Ints, classes: int) -> Floats:
    """Counts, indexed by true and given class."""
    cells = np.ravel_multi_index((labels, predicted), (classes, classes))
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes).astype(np.float64)


def balanced_accuracy(confusion: Floats) -> float:
    """The mean share of right verdicts over the classes that occur."""
    cases = confusion.sum(1)
    return float((confusion.diagonal()[cases > 0] / cases[cases > 0]).mean())


def reliability(
    confidence: Floats, right: Flags | Floats, edges: Sequence[float] = TENTHS
) -> tuple[Floats, Floats, Floats]:
    """Share of rows, mean confidence and accuracy, in each occupied bin of confidence."""
    bins = np.unique(np.digitize(confidence, edges), return_inverse=True)[1]
    counts = np.bincount(bins)
    stated, accuracy = (np.bincount(bins, values) / counts for values in (confidence, right))
    return counts / len(bins), stated, accuracy


def calibration_error(
    confidence: Floats, right: Flags | Floats, edges: Sequence[float] = TENTHS
) -> float:
    share, stated, accuracy = reliability(confidence, right, edges)
    return float(share @ abs(stated - accuracy))


def top_choice(labels: Ints, probabilities: Floats) -> tuple[Floats, Flags]:
    """Each row's highest probability, and whether that class is right."""
    return probabilities.max(axis=1), probabilities.argmax(axis=1) == labels
