"""What all models share: scaled input, an encoder, and an identity classifier for training."""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from ..errors import InputError
from .layers.precision import full_precision
from .scaling import InputScaling
from .whitening import Whitening


@dataclass
class Output:
    """What a network gives for a batch of clips. Only the embedding is required.

    Attributes:
        embedding: `(B, D)`, the vectors that are compared at test time.
        branches: In training, further `(K, B, D)` groups of vectors for the losses to act on.
        logits: In training, one `(K, B, people)` for each branch. The wrapper fills these in.
        losses: Extra losses by name. Each is added to the total, and logged.

    Example:
        >>> Output(embedding, losses={"sparsity": 0.01 * maps.abs().mean()})
    """

    embedding: Tensor
    branches: list[Tensor] = field(default_factory=list)
    logits: list[Tensor] = field(default_factory=list)
    losses: dict[str, Tensor] = field(default_factory=dict)


class ReidModel(nn.Module):
    """The wrapper around every encoder. `create_model` builds it.

    Args:
        encoder: Maps scaled clips `(B, T, C, H, W)` to `(B, D)`, or to an `Output`.
        dimension: D.
        num_classes: The number of training people.
        scaling: Turns raw counts into the encoder's input.
        size: The height and width of the frames that it is trained on.
        neck: Put batch normalisation on the embedding.
        mirror: In eval mode, average each clip's embedding with that of its mirror image.
        whitening: How many directions `Whitening` damps, once it has been fitted.
    """

    def __init__(
        self,
        encoder: nn.Module,
        dimension: int,
        num_classes: int,
        scaling: InputScaling,
        size: tuple[int, int],
        *,
        neck: bool,
        mirror: bool,
        whitening: int,
    ):
        super().__init__()
        self.encoder, self.scaling, self.size, self.mirror = encoder, scaling, size, mirror
        self.neck = nn.BatchNorm1d(dimension) if neck else nn.Identity()
        self.whitening = Whitening(dimension, whitening) if whitening else nn.Identity()
        self.classifier = nn.Linear(dimension, num_classes, bias=False)

    def scaled(self, frames: Tensor) -> Tensor:
        """Raw `(..., C, H, W)` counts of any type, as the encoder takes them."""
        scaled: Tensor = self.scaling(frames.to(self.classifier.weight))
        return scaled

    def forward(self, clips: Tensor, pictures: Tensor | None = None) -> Output:
        """Embed raw `(B, T, C, H, W)` clips. `pictures` go to an encoder that `wants_pictures`."""
        if clips.ndim != 5:
            raise InputError(f"clips must be (B, T, C, H, W), not {tuple(clips.shape)}")
        if not self.training:
            return Output(self.finished(self.features(clips)))
        output = self._encoded(self.scaled(clips), pictures)
        embedding = self.neck(output.embedding)
        # The triplet loss acts before the neck, and the classifier after it.
        branches = [output.embedding[None], *output.branches]
        logits = [self._stripe_logits(embedding), *map(self.classifier, output.branches)]
        return Output(embedding, branches, logits, output.losses)

    def _stripe_logits(self, embedding: Tensor) -> Tensor:
        """`(stripes, B, people)`: each stripe must name the person by itself."""
        if widths := getattr(self.encoder, "classified_parts", None):  # stripes of unlike widths
            pairs = zip(
                embedding.split(widths, 1), self.classifier.weight.split(widths, 1), strict=True
            )
            return torch.stack([part @ weight.T for part, weight in pairs])
        stripes = getattr(self.encoder, "classified_stripes", 1)
        parts = torch.unflatten(embedding, 1, (stripes, -1)).transpose(0, 1)
        weights = torch.unflatten(self.classifier.weight, 1, (stripes, -1)).permute(1, 2, 0)
        return parts @ weights

    def views(self, scaled: Tensor) -> list[Tensor]:
        """The forms of the input whose features are averaged at test time."""
        return [scaled.flip(-1), scaled] if self.mirror else [scaled]

    def features(self, clips: Tensor) -> Tensor:
        """What the encoder makes of raw clips at test time, before the neck."""
        views = self.views(self.scaled(clips))
        return torch.stack([self._encoded(view).embedding for view in views]).mean(0)

    def finished(self, features: Tensor) -> Tensor:
        """Test-time features as embeddings. It is linear, so it may follow any averaging."""
        with full_precision(features.device):
            embedding: Tensor = self.whitening(self.neck(features.to(self.classifier.weight)))
        return embedding

    def _encoded(self, scaled: Tensor, pictures: Tensor | None = None) -> Output:
        encoded = self.encoder(scaled) if pictures is None else self.encoder(scaled, pictures)
        return encoded if isinstance(encoded, Output) else Output(encoded)

    def parameter_count(self) -> int:
        """The weights that embedding needs: all but the classifier's, and the whitening's too."""
        weights = [*self.encoder.parameters(), *self.neck.parameters(), *self.whitening.buffers()]
        return sum(each.numel() for each in weights)
