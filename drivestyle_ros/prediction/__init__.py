"""What each driver will do next, and how it will answer the ego."""
