"""Names that settings are checked against before torch loads."""

MODALITIES = ("event", "rgb", "both")
AUGMENTATIONS = ("flip", "shift", "zoom", "erase", "reverse", "gain")
