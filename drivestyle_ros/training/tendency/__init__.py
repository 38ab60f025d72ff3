"""Fits the tendency model."""
