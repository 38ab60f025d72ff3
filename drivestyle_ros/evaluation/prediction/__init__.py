"""Judging the prediction stage on drivers that it has not seen."""
