"""The gap left after emergency braking, predicted by GA-BP."""
