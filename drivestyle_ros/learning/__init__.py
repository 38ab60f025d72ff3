"""The BP network and the searches that initialise it."""
