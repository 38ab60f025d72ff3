"""The tendency paper's experiments, and how the default scores hold up across traffic."""
