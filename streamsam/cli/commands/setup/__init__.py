"""The commands that set up and repair."""
