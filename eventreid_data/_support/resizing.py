"""Resizing frames of counts, as torch tensors on any device."""

import torch
import torch.nn.functional as F
from torch import Tensor


def resize_counts(frames: Tensor, height: int, width: int) -> Tensor:
    """Share each pixel's events among the pixels that it overlaps, so that sums are kept.

    Args:
        frames: Counts of shape `(..., H, W)`. They come back as they are if the size is theirs.
        height: The new height.
        width: The new width.
    """
    old_height, old_width = frames.shape[-2:]
    if (old_height, old_width) == (height, width):
        return frames
    frames = frames if frames.is_floating_point() else frames.float()
    if old_height % height == 0 and old_width % width == 0:
        block = (old_height // height, old_width // width)
        planes = frames.reshape(-1, 1, old_height, old_width)
        return F.avg_pool2d(planes, block, divisor_override=1).view(
            *frames.shape[:-2], height, width
        )
    return _overlaps(old_height, height, frames) @ frames @ _overlaps(old_width, width, frames).T


def resize_pictures(pictures: Tensor, height: int, width: int) -> Tensor:
    """The same for brightness, which is a mean over a pixel's area where counts are a sum."""
    old_height, old_width = pictures.shape[-2:]
    if (old_height, old_width) == (height, width):
        return pictures
    return resize_counts(pictures, height, width) * (height * width / (old_height * old_width))


def resize_input(frames: Tensor, size: tuple[int, int], has_colours: bool) -> Tensor:
    """`(..., C, H, W)` frames at a network's `size`. The last three channels may be colours."""
    if not has_colours or frames.shape[-2:] == size:
        return resize_counts(frames, *size)
    colours = resize_pictures(frames[..., -3:, :, :], *size)
    if frames.shape[-3] == 3:
        return colours
    return torch.cat([resize_counts(frames[..., :-3, :, :], *size), colours], dim=-3)


def _overlaps(old: int, new: int, like: Tensor) -> Tensor:
    """`(new, old)`: the share of each old pixel that lies in each new one."""
    edges = torch.arange(new + 1, device=like.device)[:, None] * old
    starts = torch.arange(old, device=like.device) * new
    return (edges - starts).clamp(0, new).diff(dim=0).to(like.dtype) / new
