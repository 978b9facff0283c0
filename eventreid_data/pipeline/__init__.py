"""Chains the stages: sources or recordings in, a store out."""
