"""PyTorch datasets over a store."""

from .batches import IdentitySampler
from .clips import ClipDataset
from .events import EventDataset
from .named import ILIDSVID, LSVID, MARS, PRID2011, DukeVideo, EventReID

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
