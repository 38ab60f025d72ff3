"""Fits the braking model and its thresholds."""
