"""Fits the style model."""
