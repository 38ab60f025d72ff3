"""Experiments behind the documented figures."""
