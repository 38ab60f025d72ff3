"""Experiments on style recognition."""
