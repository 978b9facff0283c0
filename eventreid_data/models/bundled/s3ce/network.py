"""S³CE-Net: SEW-ResNet18 with SSAM after two stages, and STFS in training."""

import math
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ....errors import InputError
from ...layers.fusion import pays_to_fuse
from ...layers.lif import NormLIF
from ...layers.stripes import stripe_features
from ...layers.timeline import Memory, Timeline
from ...reid import Output
from ...weights import Pretrained, timm_network
from .pool import max_pool
from .sew import SEWBlock
from .ssam import SSAM
from .stfs import spatial_samples, temporal_samples

_WIDTHS = (64, 128, 256, 512)
_SSAM_STAGES = {"both": (2, 4), "shallow": (2,), "deep": (4,), "off": ()}
_STFS_BRANCHES = {
    "both": (temporal_samples, spatial_samples),
    "temporal": (temporal_samples,),
    "spatial": (spatial_samples,),
    "off": (),
}
_MAX_TOKENS = 128 * 64  # the position bias is their square


class S3CE(nn.Module):
    """For frames of `shape`, which is `(C, H, W)`. The other arguments are its settings."""

    def __init__(
        self,
        shape: tuple[int, int, int],
        ssam: str,
        attention: str,
        stfs: str,
        tau: float,
        threshold: float,
        stripes: int,
        pooled_stages: int,
    ):
        super().__init__()
        channels, *size = shape
        neurons = partial(NormLIF, tau=tau, threshold=threshold)
        self.stfs_branches, self.classified_stripes = _STFS_BRANCHES[stfs], stripes
        self.pooled_stages, self.stripe_width = pooled_stages, sum(_WIDTHS[-pooled_stages:])
        self.embedding_width = stripes * self.stripe_width
        self.can_stream = attention != "full" or ssam == "off"
        self.conv1 = nn.Conv2d(channels, _WIDTHS[0], 7, 2, 3, bias=False)
        self.bn1 = neurons(_WIDTHS[0])
        self.ssam = nn.ModuleDict()
        self.stages = [f"layer{number}" for number in range(1, 5)]
        for number, (stage, width) in enumerate(zip(self.stages, _WIDTHS, strict=True), 1):
            inputs, stride = (width, 1) if number == 1 else (width // 2, 2)
            blocks = [SEWBlock(inputs, width, stride, neurons), SEWBlock(width, width, 1, neurons)]
            self.add_module(stage, nn.ModuleList(blocks))
            # Zero attention adds nothing to the residual, which is the same as having no block.
            if number in _SSAM_STAGES[ssam] and attention != "zero":
                rows, columns = (math.ceil(side / 2 ** (number + 1)) for side in size)
                if rows * columns > _MAX_TOKENS:
                    raise InputError(
                        "SSAM takes frames of up to 1024 by 512; lower `height` and `width`"
                    )
                self.ssam[stage] = SSAM(width, rows, columns, attention, neurons)
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.kaiming_normal_(module.weight, mode="fan_out", nonlinearity="relu")
        self.to(memory_format=torch.channels_last)

    def load_resnet(self, pretrained: Pretrained) -> None:
        """Start from a ResNet-18's weights. Its statistics are of ReLUs, and are soon replaced."""
        resnet = timm_network("resnet18", self.conv1.in_channels, pretrained).state_dict()
        weights = {name: each for name, each in resnet.items() if "num_batches" not in name}
        self.load_state_dict(self.state_dict() | weights)

    def feature_maps(self, clips: Tensor, timeline: Timeline) -> list[Tensor]:
        """`(B, T, C, H, W)` to the spikes of each pooled stage, as `(T, B, C, H, W)`."""
        frames = clips.transpose(0, 1).flatten(0, 1).contiguous(memory_format=torch.channels_last)
        spikes, maps = max_pool(self.bn1(self.conv1(frames), timeline)), []
        for stage in self.stages:
            for block in self.get_submodule(stage).children():
                spikes = block(spikes, timeline)
            if stage in self.ssam:
                spikes = self.ssam[stage](spikes, timeline)
            maps.append(torch.unflatten(spikes, 0, (timeline.steps, -1)))
        return [each.to(clips.dtype) for each in maps[-self.pooled_stages :]]

    def forward(self, clips: Tensor) -> Output:
        timeline = Timeline(clips.shape[1], fused=self.training and pays_to_fuse(clips))
        maps = self.feature_maps(clips, timeline)
        samples = [sample(maps[-1]) for sample in self.stfs_branches] if self.training else []
        return Output(self._pooled(maps), [self._in_every_stripe(each) for each in samples])

    def _pooled(self, maps: list[Tensor]) -> Tensor:
        """Eq. 10: the firing rates over all steps, here within each stripe."""
        rates = [each.permute(0, 1, 3, 4, 2).mean(0).permute(0, 3, 1, 2) for each in maps]
        return stripe_features(rates, self.classified_stripes, maps[0].dtype)

    def _in_every_stripe(self, samples: Tensor) -> Tensor:
        """STFS pools only the last stage and has no stripes, so its vectors are widened to fit."""
        return F.pad(samples, (self.stripe_width - _WIDTHS[-1], 0)).tile(self.classified_stripes)

    def stream(self, frames: Tensor, memory: Memory) -> Tensor:
        """The features of a clip so far, given its next `(B, C, H, W)` frames."""
        features = self._pooled(self.feature_maps(frames[:, None], Timeline(1, memory)))
        steps, total = memory.get(self, (0, 0))
        memory[self] = steps + 1, total + features
        return torch.div(total + features, steps + 1)
