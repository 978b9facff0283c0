"""Reading and exporting a store of WARD, beside the usual library calls for the same work.

The store has 3,343 frames of 128 by 64 pixels, and its files are in the page cache. Reading is set
against h5py's own indexing of the same files, which stay open for both. Each export is set against
a plain loop that reads with h5py and writes with NumPy, or with OpenCV after the same rendering.
Ours also hashes every file that it wrote and writes an index, and it packs npz files more lightly.
"""

import shutil

import cv2
import h5py
import numpy as np
from timing import SHARED, compare, race

from eventreid_data.events.render import render
from eventreid_data.export import export_store
from eventreid_data.pipeline.convert import convert
from eventreid_data.tracklets import Split


def into_new(folder, write):
    """A call that writes into a folder of its own each time, so that no removal is timed."""
    folders = (folder / str(number) for number in range(100))

    def call():
        (fresh := next(folders)).mkdir(parents=True)
        write(fresh)

    return call


def bytes_in(folder):
    return sum(each.stat().st_size for each in folder.rglob("*") if each.is_file())


def run(work):
    # Every tracklet is in training, so each frame is written once on both sides.
    store = convert("folder", SHARED / "data/ward", work / "ward-frames", overwrite=True)
    store.manifest.splits[:] = [Split([each.key for each in store.tracklets], [], [])]
    shards = [h5py.File(path) for path in sorted(store.path.glob("shards/*.h5"))]
    groups = [(shard, name) for shard in shards for name in shard]

    for job, rows, indices in (
        ("reading whole tracklets", slice(None), None),
        ("reading a clip of 4 frames from each", slice(4), range(4)),
    ):
        ours, theirs = race(
            lambda indices=indices: [store.frames(each.key, indices) for each in store.tracklets],
            lambda rows=rows: [shard[f"{name}/frames"][rows] for shard, name in groups],
        )
        compare(job, ours, "h5py", theirs)

    def numpy_files(folder):
        for number, (shard, name) in enumerate(groups):
            arrays = {each: shard[name][each][()] for each in ("frames", "edges_us")}
            np.savez_compressed(folder / f"{number}.npz", **arrays)

    def opencv_pictures(folder):
        for number, (shard, name) in enumerate(groups):
            (folder / str(number)).mkdir()
            for index, frame in enumerate(shard[name]["frames"][()]):
                cv2.imwrite(f"{folder}/{number}/{index}.png", render(frame))

    exports = work / "exports"
    for format, peer, plain in (("npz", "NumPy", numpy_files), ("png", "OpenCV", opencv_pictures)):
        shutil.rmtree(exports, ignore_errors=True)
        ours, theirs = race(
            into_new(exports / "ours", lambda to, format=format: export_store(store, to, format)),
            into_new(exports / "theirs", plain),
            rounds=3,
        )
        compare(f"`export --format {format}`", ours, peer, theirs)
        ours, theirs = (bytes_in(exports / side / "0") for side in ("ours", "theirs"))
        compare("its size", ours, peer, theirs, lambda count: f"{count / 1e6:.1f} MB")
    shutil.rmtree(exports)
