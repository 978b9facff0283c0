"""Scoring. `score` needs only NumPy; `evaluate`, in `protocols`, runs a trained network."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..metrics import Score, cosine_distances, score

__all__ = ["Score", "cosine_distances", "score"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line can import `settings` without NumPy.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .. import metrics

    return getattr(metrics, name)
