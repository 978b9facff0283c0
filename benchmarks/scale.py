"""Whether time stays linear and memory flat, up to all of MARS. This takes the longest."""

import shutil

from recordings import long_recording
from timing import EVENTREID, compare, duration, on_cores, peak, race, row, size, standin

from eventreid_data import open_store


def converted(source, root, store):
    """Seconds an image, and peak bytes."""
    seconds, most = peak(EVENTREID, "convert", source, root, "-o", store, "--overwrite")
    opened = open_store(store)
    images = sum(each.image_count for each in opened.tracklets)
    on_disk = size(sum(each.size for each in opened.receipts))
    row(f"`convert {source}`, {images:,} images", f"{duration(seconds)}, {on_disk}", "", "", "")
    return seconds / images, most


def exported(store, folder, format):
    seconds, most = peak(EVENTREID, "export", store, "--format", format, "-o", folder)
    ours = f"{duration(seconds)}, {size(most)} at most"
    row(f"`export --format {format}` of it", ours, "", "", "")
    shutil.rmtree(folder)


def against(job, large, smaller_job, small):
    compare(f"{job}: an image", large[0], smaller_job, small[0])
    compare(f"{job}: peak memory", large[1], smaller_job, small[1], size)


def one_tracklet(work, length):
    root, pictures = work / f"long-{length}", sorted(standin(work, "mars").glob("*/0001/*.jpg"))
    if not root.exists():
        (root / "1/cam1").mkdir(parents=True)
        for number in range(length):
            (root / f"1/cam1/{number}.jpg").hardlink_to(pictures[number % len(pictures)])
    return converted("folder", root, work / "large")


def run(work):
    store = work / "large"
    with on_cores(2):
        for name in ("prid", "ilids"):
            converted(name, standin(work, name), store)
        tenth = converted("mars", standin(work, "mars", "--people", 62), store)
        against("all of MARS", converted("mars", standin(work, "mars"), store), "a part", tenth)
    row("opening its store", duration(race(lambda: open_store(store), rounds=1)[0]), "", "", "")
    with on_cores(2):
        for format in ("npz", "png"):
            exported(store, work / "large-export", format)
    against("a tracklet of 9,200", one_tracklet(work, 9200), "920", one_tracklet(work, 920))
    small, large = (
        peak(EVENTREID, "crop", recording, "--boxes", boxes, "-o", store, "--overwrite")
        for recording, boxes in (long_recording(work, n) for n in (10**8, 5 * 10**8))
    )
    compare("`crop`, 500 million events", large[0], "five times 100 million", 5 * small[0])
    compare("its peak memory", large[1], "100 million", small[1], size)
    shutil.rmtree(store)
