"""A look at a dataset before it is converted, to settle what its settings leave open."""

import logging
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import islice

from .._support.words import listed
from ..errors import InputError
from ..media.footage import Footage, ImageFiles, Still, VideoFile
from ..media.images import EncodedImage
from ..media.reading import FileReader
from ..sources.source import Source
from ..tracklets import Tracklet
from .frame_length import with_one_frame_length
from .settings import MIXED_SIZE, ConvertSettings

_ALWAYS_8_BITS = (".jpg", ".jpeg", ".bmp", ".webp")
_SIZE_SAMPLE = 1000  # pictures, and the first of each tracklet at least


def resolved(settings: ConvertSettings, dataset: Source) -> ConvertSettings:
    """The settings with the size, the rate, the steps and the motion that suit this dataset."""
    footage = list(dataset.footage.values())
    settings = with_one_frame_length(settings, footage, dataset.fps)
    if not settings.height:
        height, width = _size(footage, dataset.one_size)
        settings = replace(settings, height=height, width=width)
    if settings.upsample is None:
        on_grid = settings.windows.on_image_grid(settings.fps if _evenly_timed(footage) else None)
        settings = replace(settings, upsample=1 if on_grid else "auto")
    return with_motion(settings, footage)


def with_motion(settings: ConvertSettings, footage: Collection[Footage]) -> ConvertSettings:
    """Spell out the virtual motion, if there are still pictures to move."""
    if any(isinstance(each, Still) for each in footage):
        motion = settings.motion
        return replace(settings, still_frames=motion.frames, still_shift=motion.shift)
    if (settings.still_frames, settings.still_shift) != (None, None):
        raise InputError("`still_frames` and `still_shift` apply only to single still pictures")
    return settings


def _evenly_timed(footage: Collection[Footage]) -> bool:
    """Whether every picture falls on a tick of the frame rate, with no longer intervals."""
    return not any(
        isinstance(each, VideoFile)
        or (isinstance(each, ImageFiles) and each.ticks and not each.has_gaps)
        for each in footage
    )


def _size(footage: Collection[Footage], one_size: bool) -> tuple[int, int]:
    """The size that an even sample of the pictures shares, or else the usual one for people."""
    # Faults are passed over here. They are reported, or skipped, when their tracklet's turn comes.
    sizes: set[tuple[int, int]] = set()
    files: list[str] = []
    total = sum(each.length() for each in footage if not isinstance(each, VideoFile))
    step = 1 + total // _SIZE_SAMPLE
    for each in footage:
        if isinstance(each, VideoFile):
            with suppress(InputError):
                sizes.update(picture.size() for _, picture in islice(each.play(1), 1))
        else:
            files += each.files()[:1] if one_size else each.files()[::step]
    for picture in _readable(files):
        with suppress(InputError):
            sizes.add(picture.size())
        if len(sizes) > 1:
            break
    return sizes.pop() if len(sizes) == 1 else MIXED_SIZE


def _readable(files: list[str]) -> Iterator[EncodedImage]:
    """Those of the files that can be read. No thread is left, since workers may be forked next."""
    done = 0
    with closing(FileReader()) as reader:
        while done < len(files):
            try:
                for data in reader.read(files[done:]):
                    yield EncodedImage(files[done], data)
                    done += 1
            except InputError:
                done += 1


def bit_depths(footage: dict[Tracklet, Footage], stated: int | None) -> dict[Tracklet, int]:
    """The bits in use, for each tracklet whose files hold more than 8.

    Unless it is stated, all tracklets of a camera share the depth that its brightest pixel needs.
    """
    deep = _deep_tracklets(footage)
    if stated is not None:
        if not deep:
            raise InputError("`bit_depth` applies only to pictures that are saved with 16 bits")
        return dict.fromkeys(deep, stated)
    by_camera = dict.fromkeys((tracklet.camera for tracklet in deep), 8)
    for tracklet in deep:
        if by_camera[tracklet.camera] < 16:
            found = _bits_in_use(footage[tracklet])
            by_camera[tracklet.camera] = max(by_camera[tracklet.camera], found)
    if fewer := sorted(set(by_camera.values()) - {16}):
        logging.getLogger(__name__).info(
            f"Reading pictures of {listed(fewer)} bits, the most that any pixel of their camera "
            "uses. If 16-bit files are only dark, pass `bit_depth=16`."
        )
    return {tracklet: by_camera[tracklet.camera] for tracklet in deep}


def _deep_tracklets(footage: dict[Tracklet, Footage]) -> list[Tracklet]:
    """Those whose first picture is saved with more than 8 bits."""
    deep: list[Tracklet] = []
    by_first_file: dict[str, list[Tracklet]] = {}
    for tracklet, each in footage.items():
        if isinstance(each, VideoFile):
            with suppress(InputError):
                deep += [tracklet for _, first in islice(each.play(1), 1) if first.saved_bits() > 8]
        elif (files := each.files()) and not files[0].lower().endswith(_ALWAYS_8_BITS):
            by_first_file.setdefault(files[0], []).append(tracklet)
    for picture in _readable(list(by_first_file)):
        with suppress(InputError):
            if picture.saved_bits() > 8:
                deep += by_first_file[str(picture.path)]
    return deep


def _bits_in_use(footage: Footage) -> int:
    bits = 8
    with suppress(InputError):
        for _, picture in footage.play(1):
            bits = max(bits, picture.bits_in_use())
            if bits == 16 or picture.saved_bits() < 16:  # no later picture can change it
                break
    return bits
