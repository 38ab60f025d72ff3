import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from drivestyle_ros.evaluation.classification import (
    balanced_accuracy,
    calibration_error,
    confusion_matrix,
    reliability,
    top_choice,
)


def test_the_measures_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    probabilities, labels = random.dirichlet(np.ones(3), 500), random.integers(3, size=500)
    best = probabilities.argmax(axis=1)
    confusion = confusion_matrix(labels, best, 3)
    np.testing.assert_array_equal(confusion, metrics.confusion_matrix(labels, best))
    assert balanced_accuracy(confusion) == pytest.approx(
        metrics.balanced_accuracy_score(labels, best)
    )
    _, confidence, accuracy = reliability(*top_choice(labels, probabilities))
    expected = calibration_curve(
        best == labels, probabilities.max(axis=1), n_bins=10, strategy="uniform"
    )
    assert np.array([accuracy, confidence]) == pytest.approx(np.array(expected))


def test_a_class_that_never_occurs_is_not_averaged():
    assert balanced_accuracy(confusion_matrix(np.array([0, 0, 1]), np.array([0, 2, 1]), 3)) == 0.75


def test_errors_cancel_only_within_a_bin():
    confidence, right = np.array([0.55, 0.55, 0.55, 0.95]), np.array([True, True, True, False])
    assert calibration_error(confidence, right) == pytest.approx((3 * 0.45 + 0.95) / 4)
    assert calibration_error(confidence, right, edges=[0.5]) == pytest.approx(0.1)
