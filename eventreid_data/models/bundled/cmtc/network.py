"""CMTC's network."""

import torch
from torch import Tensor, nn

from ...reid import Output
from ...weights import Pretrained, timm_network
from .agw import GeneralisedMean, NonLocal, faint_norm
from .collaboration import CMF, CMS, CTA, CTI
from .eventnet import event_net
from .reconstruction import ReconstructionLoss

_NON_LOCAL_BLOCKS = {"layer2": 2, "layer3": 3}


def _agw_resnet(name: str, channels: int, pretrained: Pretrained) -> tuple[nn.Module, int]:
    """Last stride 1, and a non-local block after the last blocks of the middle stages."""
    resnet = timm_network(name, channels, pretrained, global_pool="")
    for layer in resnet.get_submodule("layer4").modules():
        if isinstance(layer, nn.Conv2d):
            layer.stride = (1, 1)
    widths = {each["module"]: each["num_chs"] for each in vars(resnet)["feature_info"]}
    for stage, count in _NON_LOCAL_BLOCKS.items():
        blocks = list(resnet.get_submodule(stage).children())
        blocks[-count:] = [nn.Sequential(each, NonLocal(widths[stage])) for each in blocks[-count:]]
        resnet.add_module(stage, nn.Sequential(*blocks))
    return resnet, widths["layer4"]


class CMTC(nn.Module):
    """One ResNet encodes both events and contours. MC and TC each lie on a residual."""

    def __init__(
        self,
        channels: int,
        backbone: str,
        pretrained: Pretrained,
        eventnet: str,
        mc: bool,
        tc: bool,
        reconstruction: ReconstructionLoss,
    ):
        super().__init__()
        self.resnet, width = _agw_resnet(backbone, channels, pretrained)
        self.wants_pictures = eventnet == "grey"
        self.drawn_channels = 1 if self.wants_pictures else channels
        self.eventnet = None if eventnet == "off" else event_net(channels, self.drawn_channels)
        self.embedding_width = width if self.eventnet is None else 2 * width
        self.mc, self.tc, self.reconstruction = mc, tc, reconstruction
        if mc:
            self.cms, self.cmf, self.mc_norm = CMS(width), CMF(width), faint_norm(2 * width)
        if tc:
            self.cta, self.cti, self.tc_norm = CTA(width), CTI(width), faint_norm(2 * width)
        self.pool = GeneralisedMean()
        self.to(memory_format=torch.channels_last)

    def start_training(self, device: torch.device) -> None:
        """Fetch VGG, which only training needs."""
        if self.eventnet is not None:
            self.reconstruction.load_vgg(self.drawn_channels, device)

    def forward(self, clips: Tensor, pictures: Tensor | None = None) -> Output:
        frames = clips.flatten(0, 1).contiguous(memory_format=torch.channels_last)
        losses = {}
        if self.eventnet is None:
            maps = self.resnet(frames)
        else:
            contours = self.eventnet(frames)[..., : frames.shape[2], : frames.shape[3]]
            maps = self._collaborate(frames, contours, steps=clips.shape[1])
            targets = pictures if self.wants_pictures else clips
            if self.training and targets is not None:
                losses = self.reconstruction(contours, targets.flatten(0, 1))
        return Output(self.pool(maps).unflatten(0, clips.shape[:2]).mean(1), losses=losses)

    def _collaborate(self, frames: Tensor, contours: Tensor, steps: int) -> Tensor:
        both = self.resnet(torch.cat([frames, contours.expand_as(frames)]))
        event, auxiliary = both.unflatten(0, (2, -1)).unbind()
        maps = torch.cat([event, auxiliary], 1)
        if self.mc:
            synchronised = self.cms(event, auxiliary)
            maps = maps + self.mc_norm(self.cmf([event, auxiliary], synchronised))
        if self.tc:
            neighbours = self.cta(event, auxiliary, steps)
            maps = maps + self.tc_norm(self.cti(maps, neighbours))
        return maps
