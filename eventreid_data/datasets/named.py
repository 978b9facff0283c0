"""`ClipDataset` by the name of each dataset. They take the store that `convert` made of it."""

from .clips import ClipDataset


class MARS(ClipDataset):
    source = "mars"


class PRID2011(ClipDataset):
    source = "prid"


class ILIDSVID(ClipDataset):
    source = "ilids"


class DukeVideo(ClipDataset):
    source = "duke"


class LSVID(ClipDataset):
    source = "lsvid"


class EventReID(ClipDataset):
    source = "event-reid"
