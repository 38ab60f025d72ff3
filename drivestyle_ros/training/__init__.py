"""What makes the stages' models."""
