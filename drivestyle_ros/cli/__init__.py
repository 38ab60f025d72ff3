"""The drivestyle command."""
