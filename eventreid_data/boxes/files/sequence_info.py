"""MOT's `seqinfo.ini`: the rate of the boxes beside it, and the size of their images."""

import configparser
from dataclasses import dataclass
from pathlib import Path

from ..._support.arrays import require_size
from ..._support.listing import find
from ..._support.tables import to_number
from ..._support.text import read_text
from ...errors import InputError, require_range
from ..box import Size

SEQUENCE_INFO = "seqinfo.ini"


@dataclass(frozen=True)
class SequenceInfo:
    """What the file says. `offset_us`, the start of the first frame, is an addition of ours."""

    fps: float | None = None
    offset_us: int | None = None
    image_size: Size | None = None


def read_sequence_info(boxes: Path) -> SequenceInfo:
    """The description beside `boxes`, or above its `gt/` or `det/` folder. It need not exist."""
    folder = boxes.absolute().parent
    path = find(folder.parent if folder.name.lower() in ("gt", "det") else folder, SEQUENCE_INFO)
    if path is None:
        return SequenceInfo()
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=(";", "#"))
    try:
        parser.read_string(read_text(path).lower())
        section = parser["sequence"]
    except (configparser.Error, KeyError) as error:
        raise InputError(f"{path}: not a MOT sequence description ({error})") from error

    def number(key: str) -> float | None:
        text = section.get(key)
        if text and to_number(text) is None:
            raise InputError(f"{path}: {key} must be a number, not {text!r}")
        return to_number(text or "")

    fps, offset_us = number("frameRate"), number("offsetUs")
    height, width = number("imHeight"), number("imWidth")
    if fps is not None:
        require_range(f"{path}: frameRate", fps, 0.001, 100_000)
    if offset_us is not None:
        require_range(f"{path}: offsetUs", offset_us, -(10**18), 10**18)
    image_size = None
    if height is not None or width is not None:
        image_size = (round(height or 0), round(width or 0))
        require_size(*image_size, path)
    return SequenceInfo(fps, None if offset_us is None else round(offset_us), image_size)


def sequence_info_text(fps: float, offset_us: int | None) -> str:
    """A description of boxes at this rate, whose first frame starts at `offset_us`, if known."""
    offset = "" if offset_us is None else f"offsetUs={offset_us}\n"
    return f"[Sequence]\nframeRate={round(fps, 12)}\n{offset}"
