"""PyTorch datasets over a store."""

from .clips import ClipDataset
from .events import EventDataset
from .named import ILIDSVID, LSVID, MARS, PRID2011, DukeVideo, EventReID
from .samplers import IdentitySampler

__all__ = [
    "ILIDSVID",
    "LSVID",
    "MARS",
    "PRID2011",
    "ClipDataset",
    "DukeVideo",
    "EventDataset",
    "EventReID",
    "IdentitySampler",
]
