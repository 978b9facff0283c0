"""`ClipDataset` by the name of each dataset. They take the store that `convert` made of it."""

from .clips import ClipDataset


class MARS(ClipDataset):
    """MARS, simulated or from pictures of events. The arguments are `ClipDataset`'s."""

    sources = ("mars", "mars-events")


class PRID2011(ClipDataset):
    """PRID-2011, simulated or from SDCL's events. The arguments are `ClipDataset`'s."""

    sources = ("prid", "sdcl-prid")


class ILIDSVID(ClipDataset):
    """iLIDS-VID, simulated or from SDCL's events. The arguments are `ClipDataset`'s."""

    sources = ("ilids", "sdcl-ilids")


class DukeVideo(ClipDataset):
    """DukeMTMC-VideoReID. The arguments are `ClipDataset`'s."""

    sources = ("duke",)


class LSVID(ClipDataset):
    """LS-VID. The arguments are `ClipDataset`'s."""

    sources = ("lsvid",)


class Market1501(ClipDataset):
    """Market-1501's stills, set in virtual motion. The arguments are `ClipDataset`'s."""

    sources = ("market",)


class EventReID(ClipDataset):
    """Event-ReID's real events. The arguments are `ClipDataset`'s."""

    sources = ("event-reid",)


class EvReID(ClipDataset):
    """EvReID's real events, in its authors' clips. The arguments are `ClipDataset`'s."""

    sources = ("evreid",)
    usual_sampling = "parts"
