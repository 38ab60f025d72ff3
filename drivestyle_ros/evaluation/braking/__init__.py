"""Accuracy of the braking classifiers."""
