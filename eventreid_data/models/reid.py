"""What all models share: scaled input, an encoder, and an identity classifier for training."""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from ..errors import InputError


@dataclass(frozen=True)
class ClipShape:
    channels: int
    height: int
    width: int


@dataclass
class Output:
    embedding: Tensor
    """`(B, D)`: what is compared at test time."""
    branches: list[Tensor] = field(default_factory=list)
    """In training, the `(K, B, D)` groups of vectors that the losses act on."""
    logits: list[Tensor] = field(default_factory=list)
    """In training, one `(K, B, classes)` per branch."""
    extra_loss: Tensor | None = None


def scale_counts(clips: Tensor) -> Tensor:
    """log(1 + count), keeping the sign of voxel grids."""
    return clips.abs().log1p_().copysign_(clips)


class ReidModel(nn.Module):
    """The encoder maps `(B, T, C, H, W)` to `(B, D)`, or to an `Output` with further branches."""

    def __init__(self, encoder: nn.Module, dimension: int, num_classes: int, neck: bool = False):
        super().__init__()
        self.encoder = encoder
        self.neck = nn.BatchNorm1d(dimension) if neck else nn.Identity()
        self.classifier = nn.Linear(dimension, num_classes, bias=False)

    def forward(self, clips: Tensor) -> Output:
        if clips.ndim != 5:
            raise InputError(f"clips must be (B, T, C, H, W), not {tuple(clips.shape)}")
        encoded = self.encoder(scale_counts(clips.to(self.classifier.weight.dtype)))
        output = encoded if isinstance(encoded, Output) else Output(encoded)
        before_neck, embedding = output.embedding, self.neck(output.embedding)
        if not self.training:
            return Output(embedding)
        # The triplet loss acts before the neck, and the classifier after it.
        branches = [before_neck[None], *output.branches]
        logits = [self.classifier(each) for each in (embedding[None], *output.branches)]
        return Output(embedding, branches, logits, output.extra_loss)


def wrap_encoder(
    encoder: nn.Module, num_classes: int, shape: ClipShape, clip_len: int
) -> ReidModel:
    """Put a classifier on a user's own module, whose width is learned by trying it."""
    training = encoder.training
    with torch.no_grad():
        encoded = encoder.eval()(
            torch.zeros(2, clip_len, shape.channels, shape.height, shape.width)
        )
    encoder.train(training)
    embedding = encoded.embedding if isinstance(encoded, Output) else encoded
    if not isinstance(embedding, Tensor) or embedding.ndim != 2:
        raise InputError("the module must map clips (B, T, C, H, W) to embeddings (B, D)")
    return ReidModel(encoder, embedding.shape[1], num_classes)
