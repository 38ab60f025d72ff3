"""Fitting the prediction model to real drivers."""
