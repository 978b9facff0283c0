"""Checkpoints: tensors and one JSON record in a safetensors file, so loading runs no code."""

import hashlib
import json
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from .._support.files import written_atomically
from ..errors import InputError

FORMAT = "eventreid-checkpoint"
VERSION = 2
_READABLE_VERSIONS = ("1", "2")


def save_checkpoint(path: Path, tensors: dict[str, Tensor], record: dict[str, Any]) -> None:
    """Write `tensors` and a `record` of plain values, all or nothing."""
    tensors = {
        name: tensor.detach().to("cpu", copy=True).contiguous() for name, tensor in tensors.items()
    }
    text = json.dumps(record)
    header = {"format": FORMAT, "version": str(VERSION), "record": text}
    content = safetensors.torch.save(tensors, header | {"sha256": _digest(tensors, text)})
    with written_atomically(path) as partial:
        partial.write_bytes(content)


def load_checkpoint(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors and the record, checked against their checksum."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = file.metadata() or {}
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except safetensors.SafetensorError as error:
        raise InputError(f"{path}: damaged, or not a checkpoint ({error})") from error
    if header.get("format") != FORMAT:
        raise InputError(f"{path}: not an eventreid checkpoint")
    if header.get("version") not in _READABLE_VERSIONS:
        raise InputError(
            f"{path}: has format version {header.get('version')}, and this eventreid reads "
            f"versions 1 to {VERSION}; upgrade it"
        )
    if header.get("sha256") != _digest(tensors, header.get("record", "")):
        raise InputError(f"{path}: damaged, its checksum does not match")
    return tensors, json.loads(header["record"]) | {"version": int(header["version"])}


def _digest(tensors: dict[str, Tensor], text: str) -> str:
    digest = hashlib.sha256(text.encode())
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()
