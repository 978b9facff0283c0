"""The datasets that `convert` knows by name. Light, so that the CLI can import it."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from .._support.words import listed
from ..errors import InputError, require_choice
from ..formats.options import ReadOptions

if TYPE_CHECKING:
    from .source import EventSource, Source

Reader = Callable[..., "Source | EventSource"]


@dataclass(frozen=True)
class Entry:
    """A registered dataset.

    Args:
        read: Its reader, or "module:function" for one of ours, which is imported on first use.
        summary: A few words for `eventreid convert --help`.
        footage: Whether it can give video or pictures, from which events are simulated.
    """

    read: Reader | str
    summary: str
    footage: bool = True

    def __call__(self, root: Path, reading: ReadOptions | None = None) -> "Source | EventSource":
        read: Reader = (
            resolve_name(f"{__package__}.{self.read}") if isinstance(self.read, str) else self.read
        )
        if "reading" in inspect.signature(read).parameters:
            return read(root, reading=reading or ReadOptions())
        refuse_reading(reading)
        return read(root)


SOURCES = {
    "mars": Entry("mars:read", "MARS"),
    "prid": Entry("prid:read", "PRID-2011"),
    "ilids": Entry("ilids:read", "iLIDS-VID"),
    "duke": Entry("duke:read", "DukeMTMC-VideoReID"),
    "lsvid": Entry("lsvid:read", "LS-VID"),
    "market": Entry("market:read", "Market-1501, whose still pictures are set in motion"),
    "event-reid": Entry("event_reid:read", "Event-ReID's real events", footage=False),
    "evreid": Entry("evreid:read", "EvReID's pictures of real events", footage=False),
    "mars-events": Entry("mars:read_event_pictures", "MARS as pictures of events", footage=False),
    "sdcl-prid": Entry("sdcl:read_prid", "SDCL's events of PRID-2011", footage=False),
    "sdcl-ilids": Entry("sdcl:read_ilids", "SDCL's events of iLIDS-VID", footage=False),
    "folder": Entry("folder:read", "Your PERSON/CAMERA/ folders of images, videos or event files"),
    "stills": Entry("folder:read_stills", "Such folders of unrelated still pictures"),
    "event-pictures": Entry(
        "folder:read_event_pictures", "Such folders of pictures of events", footage=False
    ),
}


def register_source(name: str, read: Reader, *, summary: str = "", replace: bool = False) -> None:
    """Teach `convert` one more dataset.

    Args:
        name: What `convert` and the stores that it makes will call the dataset.
        read: Takes the dataset's folder, and returns a `Source` of video or pictures, or an
            `EventSource` of events that are already made. It should raise `InputError` for a wrong
            folder. If it has a parameter `reading`, that gets the user's `ReadOptions`. It runs
            only in the calling process, so workers need not know of it.
        summary: A few words for `eventreid convert --help`.
        replace: Allow a name that is already taken.

    Example:
        ```python
        def read_clips(root):  # files such as ann_door.mp4
            footage = {}
            for path in sorted(root.glob("*.mp4")):
                person, camera = path.stem.split("_")
                footage[Tracklet(path.stem, person, camera)] = VideoFile(path)
            return Source(root, footage)

        register_source("clips", read_clips)
        convert("clips", "my-videos", "my-store")
        ```
    """
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise InputError(f"a source's name is letters, digits and hyphens, unlike {name!r}")
    if name in SOURCES and not replace:
        raise InputError(f"{name}: is already a source; pass `replace=True` to replace it")
    SOURCES[name] = Entry(read, summary)


def source_names(footage_only: bool = False) -> tuple[str, ...]:
    """The names of all sources, or of those from which events can be simulated."""
    return tuple(name for name, entry in SOURCES.items() if entry.footage or not footage_only)


def read_source(
    name: str, root: str | Path, reading: ReadOptions | None = None
) -> "Source | EventSource":
    """List a dataset's tracklets.

    Args:
        name: One of `source_names()`.
        root: The dataset's folder, or the one above it.
        reading: How to read its event files, where they do not say.
    """
    require_choice("source", name, SOURCES)
    if not Path(root).is_dir():
        raise InputError(f"{root}: no such folder")
    return SOURCES[name](Path(root), reading)


def refuse_reading(reading: ReadOptions | None, but: tuple[str, ...] = ()) -> None:
    """An option that would have no effect is an error. Those in `but` do have one."""
    if unused := [f"`{name}`" for name in (reading or ReadOptions()).record() if name not in but]:
        raise InputError(f"this source has no use for {listed(unused)}")
