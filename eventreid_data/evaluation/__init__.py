"""Scoring. `score` needs only NumPy; `evaluate`, in `protocols`, runs a trained network."""

from ..metrics import Score, cosine_distances, score

__all__ = ["Score", "cosine_distances", "score"]
