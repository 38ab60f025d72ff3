"""The ego driver's braking style."""
