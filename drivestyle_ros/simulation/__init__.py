"""Simulated traffic from SUMO."""
