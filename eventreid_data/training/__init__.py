"""Training: `train` is in `loop`, its settings in `settings`, and what it leaves in `runs`."""
