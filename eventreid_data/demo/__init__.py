"""The demo: synthetic figures, taken from pictures to scores."""
