"""Lane-change advice."""
