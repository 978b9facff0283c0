"""The sizes of iniVation's cameras, which AEDAT 2 and 3 files name without giving a size."""

import re

DVS128 = (128, 128)
_SIZES = {
    r"dvs128|tmpdiff128|davis128": DVS128,
    r"davis240|sbret[12]0": (180, 240),
    r"davis346": (260, 346),
    r"davis208": (192, 208),
    r"davis640|davishet640|dvxplorer(?![ _]?lite)": (480, 640),
    r"dvxplorer[ _]?lite": (240, 320),
    r"dvs132": (104, 132),
}


def camera_size(name: str) -> tuple[int, int] | None:
    """Height and width of a camera such as "DAVIS346B", or None for one that we do not know."""
    sizes = (size for pattern, size in _SIZES.items() if re.search(pattern, name, re.IGNORECASE))
    return next(sizes, None)
