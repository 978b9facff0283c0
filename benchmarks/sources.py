"""Each source of ready-made events or stills, against only decoding its files; and event files.

The trees hold WARD's 50 people in each dataset's layout, with events that we simulated from
them, and are in the page cache. SDCL's tree holds 20 of them, with each tracklet repeated to the
mean length of iLIDS-VID's. Both sides run in one process on one core, without start-up.
Decoding is what the datasets' own loaders do: Pillow for pictures, SciPy for MATLAB files and
NumPy for text; `read_events` decodes HDF5. At a ratio of 0.5, converting takes twice as long.
So small a tree is spread over some 48 shards, whose upkeep is about a sixth of its time, and far
less of a whole dataset's. Market-1501's row also simulates 8 frames from each picture.
The RAW, DAT and AEDAT4 rows stream 8 million events of a real recording, repeated, against the
fastest of evutils, faery and evt3.
"""

import json
import logging
import shutil
from functools import partial
from itertools import cycle

import numpy as np
import PIL.Image
from scipy.io import loadmat, savemat
from timing import SHARED, compare, race

from eventreid_data import read_events, stream_events, write_events
from eventreid_data.pipeline.convert import convert

ILIDS_MEAN_LENGTH = 71
PALETTE = np.array([(255, 255, 255), (30, 30, 200), (220, 30, 30)], np.uint8)


def run(work):
    logging.getLogger("eventreid_data").setLevel(logging.ERROR)
    work /= "sources"
    if not (work / "ready").exists():
        build_trees(work)
    for job, source, pattern, peer, decode in (
        ("EvReID, BMP", "evreid", "event/*/*/*.bmp", "Pillow", with_pillow),
        ("Pictures of events, JPEG", "event-pictures", "*/*/*.jpg", "Pillow", with_pillow),
        ("SDCL, MATLAB", "sdcl-ilids", "*/*/*/*.mat", "SciPy", loadmat),
        ("Event-ReID, text", "event-reid", "*/*/*.txt", "NumPy", partial(np.loadtxt, skiprows=1)),
        ("A folder of HDF5 event files", "folder", "*/*/*.h5", "read_events", read_events),
        ("Market-1501, JPEG", "market", "*/*.jpg", "Pillow", with_pillow),
    ):
        paths = sorted((work / source).glob(pattern))
        ours, theirs = race(
            partial(convert_afresh, source, work),
            lambda paths=paths, decode=decode: [decode(path) is None for path in paths],
            rounds=1,
        )
        compare(f"Convert {job}, {len(paths):,} files", ours, f"decoding by {peer}", theirs)
    read_camera_files(work)


def with_pillow(path):
    return np.asarray(PIL.Image.open(path).convert("RGB"))


def convert_afresh(source, work):
    shutil.rmtree(work / "store", ignore_errors=True)
    seeded = {"seeded_splits": True} if source == "sdcl-ilids" else {}
    convert(source, work / source, work / "store", workers=1, **seeded)


def build_trees(work):
    shutil.rmtree(work, ignore_errors=True)
    size = {"height": 128, "width": 64}
    store = convert(
        "folder", SHARED / "data/ward", work / "events", keep_events=True, keep_rgb=True, **size
    )
    listed = {"train": [], "test": []}
    for number, each in enumerate(store.tracklets):
        person, camera = each.person, int(each.camera[-1])
        part = "train" if person % 2 else "test"
        events, edges_us = store.events(each.key), store.edges_us(each.key)
        off, on = store.frames(each.key).swapaxes(0, 1)
        pictures = PALETTE[np.where(on > off, 2, off > 0)].repeat(2, 1).repeat(2, 2)
        names = [f"{person:04d}C{camera}T{number:04d}F{n:03d}.bmp" for n in range(len(pictures))]
        listed[part].append((names, person, camera))
        for name, picture in zip(names, pictures, strict=True):
            save(work / f"evreid/event/{part}/{person:04d}/{name}", picture)
            save(work / f"event-pictures/{person}/{camera}/{name[-7:-4]}.jpg", picture)
        for index, rgb in enumerate(store.rgb(each.key)):
            folder = "query" if (part, index) == ("test", 0) else f"bounding_box_{part}"
            save(
                work / f"market/{folder}/{person:04d}_c{camera}s1_{number:03d}{index:03d}_00.jpg",
                rgb,
            )
        write_events(work / f"folder/{person}/{camera}/walk.h5", events, **size)
        save_stream(work / f"event-reid/{person:03d}/cam{camera:02d}", events)
        if camera < 3 and person <= 20:
            save_mats(
                work / f"sdcl-ilids/sequences/cam{camera}/person{person:03d}", events, edges_us
            )
    save_info(work / "evreid/info", listed)
    (work / "ready").touch()


def save(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(picture).save(path)


def save_stream(folder, events):
    (folder / "labels").mkdir(parents=True)
    rows = np.stack([events["t"] / 1000, events["x"], events["y"], events["p"]], axis=1)
    np.savetxt(folder / "events.txt", rows, "%.6f %d %d %d", header="640 480", comments="")
    boxes = [[[0, 0, 64, 128], frame + 1] for frame in range(np.ptp(events["t"]) // 33_300)]
    (folder / "labels/label.json").write_text(json.dumps({"bounding_boxes": boxes}))


def save_mats(folder, events, edges_us):
    folder.mkdir(parents=True)
    frames = np.split(events, events["t"].searchsorted(edges_us[1:-1]))
    for number, frame in zip(range(ILIDS_MEAN_LENGTH), cycle(frames)):
        lap_us = number // len(frames) * edges_us[-1]
        columns = {"x": frame["x"] + 1, "y": frame["y"] + 1, "timestamp": frame["t"] + lap_us}
        columns["polarity"] = 2 * frame["p"].astype(np.int8) - 1
        variables = {f"section_event_{name}": column for name, column in columns.items()}
        variables["start_timestamp"] = edges_us[number % len(frames)] + lap_us
        savemat(folder / f"{number:03d}.mat", variables, do_compression=True)  # as MATLAB saves


def save_info(folder, listed):
    folder.mkdir()
    for part, tracklets in listed.items():
        names, people, cameras = zip(*tracklets, strict=True)
        lengths = np.array([len(each) for each in names])
        ends = lengths.cumsum()
        (folder / f"{part}_name.txt").write_text("\n".join(n for each in names for n in each))
        table = {"start_frame": ends - lengths, "end_frame": ends - 1}
        savemat(
            folder / f"tracks_{part}_info.mat", table | {"person_id": people, "cam_id": cameras}
        )
    savemat(folder / "query_IDX.mat", {"query_IDX": [0, 3]})


def read_camera_files(work):
    import evt3
    import faery
    from evutils.io import EventStreamer

    recordings = SHARED / "data/recordings"
    for name, times in (("road-evt3.raw", 37), ("spinner-evt2.raw", 15)):
        data = (recordings / name).read_bytes()
        start = data.index(b"\n", data.rindex(b"\n% ", 0, 400) + 1) + 1
        (work / name).write_bytes(data[:start] + data[start:] * times)
    road = read_events(recordings / "road-evt3.raw").events
    repeated = np.tile(road, 37)
    repeated["t"] += 10_000 * np.arange(37).repeat(len(road))
    for name in ("road.dat", "road.aedat4"):
        write_events(work / name, repeated, 720, 1280, overwrite=True)

    for name in ("road-evt3.raw", "spinner-evt2.raw", "road.dat", "road.aedat4"):
        path = work / name
        peers = {
            "evutils": lambda path=path: sum(map(len, EventStreamer(path))),
            "faery": lambda path=path: sum(map(len, faery.events_stream_from_file(path))),
        }
        if "evt3" in name:
            peers["evt3"] = partial(evt3.decode_file, str(path))
        ours, *theirs = race(
            lambda path=path: sum(map(len, stream_events(path))), *peers.values(), rounds=3
        )
        fastest = int(np.argmin(theirs))
        compare(f"Stream {stream_events(path).format}", ours, [*peers][fastest], theirs[fastest])
