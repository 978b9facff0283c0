"""timm's networks, with pretrained weights that are loaded whole or refused."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from ..errors import InputError

Pretrained = bool | str
"""True for a network's usual weights, or a file, or the name of a Hugging Face repository."""

_FILE_ENDINGS = (".safetensors", ".pth", ".pt", ".bin", ".ckpt", ".tar")


def timm_network(
    name: str, channels: int, pretrained: Pretrained, needed: str = "", **options: Any
) -> nn.Module:
    """A timm network without its classifier. Only `pretrained` can cause a download.

    Args:
        name: Its name in timm.
        channels: Its input channels. Weights for three colours are adapted to them.
        pretrained: Where its weights come from, if they are not random.
        needed: A file need hold only the weights whose names start with this.
        **options: Passed on to timm.
    """
    import timm  # it takes seconds and 200 MB, which networks of our own need not pay

    options |= {"in_chans": channels, "num_classes": 0}
    try:
        network: nn.Module = timm.create_model(name, pretrained=pretrained is True, **options)
        if isinstance(pretrained, str):
            _load_whole(network, _read_weights(pretrained), needed)
    except Exception as error:  # the hub, safetensors and torch each have their own kinds
        cause = str(error).strip().partition("\n")[0]
        if not pretrained:
            raise InputError(f"no model {name} ({cause})") from error
        origin = pretrained if isinstance(pretrained, str) else "the hub"
        raise InputError(f"{origin}: gave no weights for {name} ({cause})") from error
    return network


def _read_weights(origin: str) -> Mapping[str, Tensor]:
    import timm

    path = Path(origin).expanduser()
    if path.is_dir():
        raise InputError("it is a folder; name a file of weights, or a run with `from_run`")
    if path.is_file():
        return timm.models.load_state_dict(str(path), weights_only=True)
    if path.suffix.lower() in _FILE_ENDINGS:
        raise InputError("no such file of weights")
    weights: Mapping[str, Tensor] = timm.models.load_state_dict_from_hf(origin, weights_only=True)
    return weights


def _load_whole(network: nn.Module, weights: Mapping[str, Tensor], needed: str) -> None:
    """Other programs put a prefix such as "backbone." before each name, so look for one."""
    wanted = {
        name: tensor
        for name, tensor in network.state_dict().items()
        if name.startswith(needed) and not name.endswith("num_batches_tracked")
    }
    first = next(iter(wanted))
    prefixes = [name.removesuffix(first) for name in weights if name.endswith(first)] or [""]
    missing = {
        prefix: [name for name in wanted if prefix + name not in weights] for prefix in prefixes
    }
    whole = [prefix for prefix in prefixes if not missing[prefix]]
    if not whole:
        fewest = min(missing.values(), key=len)
        raise InputError(f"it lacks {len(fewest)} of {len(wanted)} tensors, such as {fewest[0]}")
    if len(whole) > 1:
        raise InputError(f"it holds several such networks, under {whole[0]} and {whole[1]}")
    fitted = {name: _fitted(name, weights[whole[0] + name], like) for name, like in wanted.items()}
    network.load_state_dict(fitted, strict=False)


def _fitted(name: str, tensor: Tensor, like: Tensor) -> Tensor:
    import timm

    if tensor.ndim == 4 and tensor.shape[1] == 3 != like.shape[1]:
        tensor = timm.models.adapt_input_conv(like.shape[1], tensor)
    if tensor.shape != like.shape:
        raise InputError(f"{name} has shape {tuple(tensor.shape)}, not {tuple(like.shape)}")
    return tensor
