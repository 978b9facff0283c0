"""Triplet and cross-entropy losses. None reads a value back from the device."""

import torch
import torch.nn.functional as F
from torch import Tensor


def _distances(vectors: Tensor) -> Tensor:
    """Between all pairs of `(K, B, D)` vectors, as `(K, B, B)`."""
    vectors = vectors.float()
    centred = vectors - vectors.detach().mean(-2, keepdim=True)  # keeps the subtraction exact
    products = centred @ centred.mT
    lengths = products.diagonal(dim1=-2, dim2=-1)
    squares = torch.add(lengths[..., None] + lengths[..., None, :], products, alpha=-2)
    # The clamp keeps the root's gradient finite where two clips give the same vector.
    return squares.clamp_min(1e-12).sqrt()


def hard_triplet(vectors: Tensor, labels: Tensor, margin: float) -> Tensor:
    """Each anchor against its farthest match and nearest stranger. `vectors` is `(K, B, D)`."""
    distances, same = _distances(vectors), labels[:, None] == labels
    farthest = (distances * same).max(-1).values
    nearest = distances.masked_fill(same, torch.inf).min(-1).values
    return F.relu(farthest - nearest + margin).mean()


def all_triplets(vectors: Tensor, labels: Tensor, margin: float) -> Tensor:
    """The mean over every anchor, match and stranger."""
    distances, same = _distances(vectors), labels[:, None] == labels
    matches = same & ~torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    is_triplet = matches[:, :, None] & ~same[:, None, :]
    violations = F.relu(distances[..., :, None] - distances[..., None, :] + margin)
    return (violations.mean(0) * is_triplet).sum() / is_triplet.sum()


def weighted_triplet(vectors: Tensor, labels: Tensor, margin: float) -> Tensor:
    """AGW's loss: softmax weights in place of hard mining, and a softplus in place of `margin`."""
    distances, same = _distances(vectors), labels[:, None] == labels
    far = (distances * distances.masked_fill(~same, -torch.inf).softmax(-1)).sum(-1)
    near = (distances * (-distances).masked_fill(same, -torch.inf).softmax(-1)).sum(-1)
    return F.softplus(far - near).mean()


TRIPLETS = {"hard": hard_triplet, "all": all_triplets, "weighted": weighted_triplet}


def identity_loss(logits: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    """Smoothed cross-entropy of `(K, B, people)` logits, averaged over K and B."""
    targets = labels.repeat(len(logits))
    return F.cross_entropy(logits.flatten(0, 1).float(), targets, label_smoothing=smoothing)
