"""Boxes around people: their files, tracks, place on a recording, detection and cropping."""
