"""Training: `train` is in `loop`, and its settings in `settings`."""
