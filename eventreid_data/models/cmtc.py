"""CMTC, and AGW, which is CMTC with its three parts turned off."""

from functools import partial

import torch
from torch import Tensor, nn

from ..errors import InputError, require_choice
from .backbones import Pretrained, timm_network
from .layers.agw import GeneralisedMean, NonLocal, faint_norm
from .layers.collaboration import CMF, CMS, CTA, CTI
from .layers.eventnet import event_net
from .reid import ClipShape, Output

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
    """One ResNet encodes both events and auxiliaries. MC and TC each lie on a residual."""

    def __init__(
        self, resnet: nn.Module, width: int, eventnet: nn.Module | None, mc: bool, tc: bool
    ):
        super().__init__()
        self.resnet, self.eventnet, self.mc, self.tc = resnet, eventnet, mc, tc
        if mc:
            self.cms, self.cmf, self.mc_norm = CMS(width), CMF(width), faint_norm(2 * width)
        if tc:
            self.cta, self.cti, self.tc_norm = CTA(width), CTI(width), faint_norm(2 * width)
        self.pool = GeneralisedMean()

    def forward(self, clips: Tensor) -> Output:
        frames = clips.flatten(0, 1).contiguous(memory_format=torch.channels_last)
        contours = None
        if self.eventnet is None:
            maps = self.resnet(frames)
        else:
            contours = self.eventnet(frames)[..., : frames.shape[2], : frames.shape[3]]
            both = torch.cat([frames, contours.expand_as(frames)])
            event, auxiliary = self.resnet(both).chunk(2)
            maps = torch.cat([event, auxiliary], 1)
            if self.mc:
                maps = maps + self.mc_norm(self.cmf([event, auxiliary], self.cms(event, auxiliary)))
            if self.tc:
                neighbours = self.cta(event, auxiliary, clips.shape[1])
                maps = maps + self.tc_norm(self.cti(maps, neighbours))
        return Output(self.pool(maps).unflatten(0, clips.shape[:2]).mean(1), auxiliaries=contours)


def cmtc(
    shape: ClipShape,
    pretrained: Pretrained,
    *,
    backbone: str = "resnet50",
    eventnet: str = "events",
    mc: bool = True,
    tc: bool = True,
) -> tuple[nn.Module, int]:
    require_choice("backbone", backbone, ("resnet18", "resnet50"))
    require_choice("eventnet", eventnet, ("events", "grey", "off"))
    if eventnet == "off" and (mc or tc):
        raise InputError("MC and TC need EventNet's output; pass --no-mc --no-tc as well")
    resnet, width = _agw_resnet(backbone, shape.channels, pretrained)
    outputs = 1 if eventnet == "grey" else shape.channels
    net = None if eventnet == "off" else event_net(shape.channels, outputs)
    return CMTC(resnet, width, net, mc, tc), width if net is None else 2 * width


agw = partial(cmtc, eventnet="off", mc=False, tc=False)
