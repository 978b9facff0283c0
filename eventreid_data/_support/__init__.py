"""Plumbing that is not particular to event cameras."""
