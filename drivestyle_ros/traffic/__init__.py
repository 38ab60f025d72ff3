"""Frames of vehicles, the road, smoothing and neighbours."""
