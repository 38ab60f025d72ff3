"""Lanelet2 maps, as a reference line and a `Road` that follow the ego."""
