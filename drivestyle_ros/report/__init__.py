"""What a replay writes."""
