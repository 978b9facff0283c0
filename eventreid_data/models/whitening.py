"""Damping the directions in which one person's embeddings vary (within-class whitening).

Pose, motion and camera move a person's embedding along a few directions, which are much the same
for everyone. They are found from the training people alone, after training.
"""

import torch
from torch import Tensor, nn

_FLOOR = 1.0
"""A direction is left almost alone if it varies less than this many times the mean variance."""


class Whitening(nn.Module):
    """Changes nothing until it is fitted.

    Args:
        dimension: The width of the embeddings.
        count: How many directions to damp.
    """

    directions: Tensor

    def __init__(self, dimension: int, count: int):
        super().__init__()
        # Each row is a direction, scaled by the root of the share that is taken from it.
        self.register_buffer("directions", torch.zeros(min(count, dimension), dimension))

    def forward(self, embeddings: Tensor) -> Tensor:
        return embeddings - embeddings @ self.directions.T @ self.directions

    @torch.no_grad()
    def fit(self, embeddings: Tensor, people: Tensor) -> None:
        """Learn from `(N, D)` embeddings, not yet whitened, and their people's `(N,)` numbers."""
        embeddings, people = embeddings.cpu().double(), people.cpu()
        counts = people.bincount().clamp_min(1)
        sums = embeddings.new_zeros(len(counts), embeddings.shape[1])
        means = sums.index_add_(0, people, embeddings) / counts[:, None]
        deviations = embeddings - means[people]

        _, spreads, directions = torch.linalg.svd(deviations.float(), full_matrices=False)
        variances = spreads.square()
        floor = _FLOOR * variances.sum() / embeddings.shape[1] + 1e-30
        kept_share = (floor / (variances + floor)).sqrt()
        scaled = (directions * (1 - kept_share).sqrt()[:, None])[: len(self.directions)]
        self.directions.zero_()[: len(scaled)] = scaled
