"""Stopping gap of an emergency braking system."""
