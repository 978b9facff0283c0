from .augment import BatchAugmentation
from .batches import IdentitySampler
from .clips import ClipDataset
from .events import EventDataset
from .named import ILIDSVID, LSVID, MARS, PRID2011, DukeVideo, EventReID, EvReID, Market1501

__all__ = [
    "ILIDSVID",
    "LSVID",
    "MARS",
    "PRID2011",
    "BatchAugmentation",
    "ClipDataset",
    "DukeVideo",
    "EvReID",
    "EventDataset",
    "EventReID",
    "IdentitySampler",
    "Market1501",
]
