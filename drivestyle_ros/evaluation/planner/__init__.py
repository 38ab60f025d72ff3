"""The planner in closed loop against its peers, and on lane changes that people made."""
