"""What all models share: scaled input, an encoder, and an identity classifier for training."""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from ..errors import InputError, require_choice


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
    auxiliaries: Tensor | None = None
    """CMTC's contour images, `(B * T, C, H, W)`."""


_QUIET_RMS = 0.05  # keeps a nearly empty frame from being blown up


def scale_counts(frames: Tensor, scaling: str) -> Tensor:
    """log(1 + count), keeping the sign of voxel grids.

    `rms` then brings each frame to one strength: how much moved says little of who it was.
    """
    scaled = frames.abs().log1p_().copysign_(frames)
    if scaling == "log":
        return scaled
    return scaled / (scaled.square().mean((-3, -2, -1), keepdim=True).sqrt() + _QUIET_RMS)


class ReidModel(nn.Module):
    """The encoder maps `(B, T, C, H, W)` to `(B, D)`, or to an `Output` with further branches."""

    def __init__(
        self,
        encoder: nn.Module,
        dimension: int,
        num_classes: int,
        *,
        neck: bool = False,
        scaling: str = "log",
    ):
        super().__init__()
        require_choice("scaling", scaling, ("log", "rms"))
        self.encoder, self.scaling = encoder, scaling
        self.neck = nn.BatchNorm1d(dimension) if neck else nn.Identity()
        self.classifier = nn.Linear(dimension, num_classes, bias=False)

    def scaled(self, frames: Tensor) -> Tensor:
        return scale_counts(frames.to(self.classifier.weight), self.scaling)

    def forward(self, clips: Tensor) -> Output:
        if clips.ndim != 5:
            raise InputError(f"clips must be (B, T, C, H, W), not {tuple(clips.shape)}")
        encoded = self.encoder(self.scaled(clips))
        output = encoded if isinstance(encoded, Output) else Output(encoded)
        before_neck, embedding = output.embedding, self.neck(output.embedding)
        if not self.training:
            return Output(embedding, auxiliaries=output.auxiliaries)
        # The triplet loss acts before the neck, and the classifier after it.
        branches = [before_neck[None], *output.branches]
        logits = [self.classifier(each) for each in (embedding[None], *output.branches)]
        return Output(embedding, branches, logits, output.auxiliaries)


def embedding_width(encoder: nn.Module, shape: ClipShape, clip_len: int) -> int:
    """Of a user's own module, learned by trying it."""
    training = encoder.training
    with torch.no_grad():
        encoded = encoder.eval()(
            torch.zeros(2, clip_len, shape.channels, shape.height, shape.width)
        )
    encoder.train(training)
    embedding = encoded.embedding if isinstance(encoded, Output) else encoded
    if not isinstance(embedding, Tensor) or embedding.ndim != 2:
        raise InputError("the module must map clips (B, T, C, H, W) to embeddings (B, D)")
    return embedding.shape[1]
