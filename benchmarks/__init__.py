"""Each path of the product, timed beside its reference in one run."""
