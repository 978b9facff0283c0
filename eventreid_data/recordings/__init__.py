"""Real event cameras: reading and writing their files, boxes, detection and cropping."""
