"""Triplet and cross-entropy losses over every branch of a model's output."""

import torch
import torch.nn.functional as F
from torch import Tensor


def _distances(vectors: Tensor) -> Tensor:
    # The clamp keeps the root's gradient finite where two clips give the same vector.
    squares = (vectors[..., :, None, :] - vectors[..., None, :, :]).square().sum(-1)
    return squares.clamp_min(1e-12).sqrt()


def hard_triplet(vectors: Tensor, labels: Tensor, margin: float) -> Tensor:
    """Each anchor against its farthest match and nearest stranger. `vectors` is `(K, B, D)`."""
    distances, same = _distances(vectors.float()), labels[:, None] == labels
    farthest = distances.masked_fill(~same, 0).amax(-1)
    nearest = distances.masked_fill(same, torch.inf).amin(-1)
    return F.relu(farthest - nearest + margin).mean()


def all_triplets(vectors: Tensor, labels: Tensor, margin: float) -> Tensor:
    """The mean over every anchor, match and stranger."""
    distances, same = _distances(vectors.float()), labels[:, None] == labels
    matches = same & ~torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    triplets = matches[:, :, None] & ~same[:, None, :]
    return F.relu(distances[..., :, None] - distances[..., None, :] + margin)[:, triplets].mean()


def weighted_triplet(vectors: Tensor, labels: Tensor, margin: float) -> Tensor:
    """AGW's loss: softmax weights in place of hard mining, and a softplus in place of `margin`."""
    distances, same = _distances(vectors.float()), labels[:, None] == labels
    far = (distances * distances.masked_fill(~same, -torch.inf).softmax(-1)).sum(-1)
    near = (distances * (-distances).masked_fill(same, -torch.inf).softmax(-1)).sum(-1)
    return F.softplus(far - near).mean()


TRIPLETS = {"hard": hard_triplet, "all": all_triplets, "weighted": weighted_triplet}


def identity_loss(logits: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    """`logits` is `(K, B, classes)`."""
    targets = labels.repeat(len(logits))
    return F.cross_entropy(logits.flatten(0, 1).float(), targets, label_smoothing=smoothing)
