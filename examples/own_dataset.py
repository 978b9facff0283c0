"""A dataset in a layout of your own: here, one folder of pictures named PERSON_CAMERA_FRAME.png.

python examples/own_dataset.py FOLDER STORE
"""

import sys
from collections import defaultdict
from pathlib import Path

from eventreid_data import Source, Tracklet, convert, register_source
from eventreid_data.media.footage import ImageFiles


def read_flat_folder(root: Path) -> Source:
    """Say which pictures make each tracklet. eventreid decodes them, and makes the splits."""
    names = defaultdict(list)
    for path in root.glob("*.png"):
        person, camera, frame = path.stem.split("_")
        names[Tracklet(f"{person}/{camera}", person, camera)].append((int(frame), path.name))
    footage = {
        tracklet: ImageFiles(root, tuple(name for _, name in sorted(names[tracklet])))
        for tracklet in sorted(names, key=lambda tracklet: tracklet.key)
    }
    return Source(root, footage, fps=25)


register_source("flat", read_flat_folder)

if __name__ == "__main__":
    print(convert("flat", sys.argv[1], sys.argv[2]))
