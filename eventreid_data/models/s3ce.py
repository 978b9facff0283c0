"""S³CE-Net: SEW-ResNet18 with SSAM after two stages, and STFS in training."""

import math
from functools import partial

import torch
from torch import Tensor, nn

from ..errors import InputError, require_choice
from .backbones import Pretrained, timm_network
from .layers.lif import NormLIF
from .layers.pool import max_pool
from .layers.sew import Neurons, SEWBlock
from .layers.ssam import SSAM
from .layers.stfs import spatial_samples, temporal_samples
from .layers.timeline import Timeline
from .reid import ClipShape, Output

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
    def __init__(self, shape: ClipShape, ssam: str, attention: str, stfs: str, neurons: Neurons):
        super().__init__()
        self.samplers = _STFS_BRANCHES[stfs]
        self.causal = attention != "full" or ssam == "off"
        self.conv1 = nn.Conv2d(shape.channels, _WIDTHS[0], 7, 2, 3, bias=False)
        self.bn1 = neurons(_WIDTHS[0])
        self.ssam = nn.ModuleDict()
        self.stages = [f"layer{number}" for number in range(1, 5)]
        for number, (stage, width) in enumerate(zip(self.stages, _WIDTHS, strict=True), 1):
            inputs, stride = (width, 1) if number == 1 else (width // 2, 2)
            blocks = [SEWBlock(inputs, width, stride, neurons), SEWBlock(width, width, 1, neurons)]
            self.add_module(stage, nn.ModuleList(blocks))
            # Zero attention adds nothing to the residual, which is the same as having no block.
            if number in _SSAM_STAGES[ssam] and attention != "zero":
                size = [math.ceil(side / 2 ** (number + 1)) for side in (shape.height, shape.width)]
                if math.prod(size) > _MAX_TOKENS:
                    raise InputError(
                        "SSAM takes frames of up to 1024 by 512; lower --height and --width"
                    )
                self.ssam[stage] = SSAM(width, size[0], size[1], attention, neurons)
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.kaiming_normal_(module.weight, mode="fan_out", nonlinearity="relu")

    def feature_maps(self, clips: Tensor, timeline: Timeline) -> Tensor:
        """`(B, T, C, H, W)` to the last stage's spikes, `(T, B, 512, H/32, W/32)`."""
        frames = clips.transpose(0, 1).flatten(0, 1).contiguous(memory_format=torch.channels_last)
        spikes = max_pool(self.bn1(self.conv1(frames), timeline))
        for stage in self.stages:
            for block in self.get_submodule(stage).children():
                spikes = block(spikes, timeline)
            if stage in self.ssam:
                spikes = self.ssam[stage](spikes, timeline)
        return torch.unflatten(spikes, 0, (timeline.steps, -1))

    def forward(self, clips: Tensor) -> Output:
        maps = self.feature_maps(clips, Timeline(clips.shape[1])).to(clips.dtype)
        branches = [sample(maps) for sample in self.samplers] if self.training else []
        return Output(maps.mean((0, 3, 4)), branches)  # Eq. 10


def s3ce(
    shape: ClipShape,
    pretrained: Pretrained,
    *,
    ssam: str = "both",
    attention: str = "causal",
    stfs: str = "both",
    tau: float = 2.0,
    threshold: float = 1.0,
) -> tuple[nn.Module, int]:
    require_choice("ssam", ssam, _SSAM_STAGES)
    require_choice("attention", attention, ("causal", "literal", "full", "zero"))
    require_choice("stfs", stfs, _STFS_BRANCHES)
    if spatial_samples in _STFS_BRANCHES[stfs] and min(shape.height, shape.width) < 64:
        raise InputError(
            f"STFS cuts four patches, which needs frames of at least 64×64, not {shape.height}×"
            f"{shape.width}; raise --height and --width, or pass --stfs temporal"
        )
    encoder = S3CE(shape, ssam, attention, stfs, partial(NormLIF, tau=tau, threshold=threshold))
    if pretrained:
        resnet = timm_network("resnet18", shape.channels, pretrained)
        encoder.load_state_dict(encoder.state_dict() | resnet.state_dict())
    return encoder, _WIDTHS[-1]


sew_resnet18 = partial(s3ce, ssam="off", stfs="off")
