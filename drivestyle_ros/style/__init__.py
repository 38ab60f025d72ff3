"""Driving style and per-driver traits of the surrounding vehicles."""
