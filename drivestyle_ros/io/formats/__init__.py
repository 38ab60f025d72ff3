"""What the columns of each format mean, and how its rows become recordings."""
