"""Experiments on the stopping gap."""
