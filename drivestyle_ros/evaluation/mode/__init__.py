"""The i-DSS paper's scenarios."""
