"""The i-DSS choice of driving mode."""
