"""One module per topic; each has `register(commands)`."""
