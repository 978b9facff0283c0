"""Conversion from pictures on disk, and reading what it wrote."""

import os
import random
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from functools import partial
from itertools import islice

import cv2
import numpy as np
from simulation import against, by_eventcv, with_as_many_events
from timing import SHARED, command, compare, on_cores, race, standin

from eventreid_data import Sensor, simulate
from eventreid_data.datasets import ClipDataset
from eventreid_data.media.video import read_video
from eventreid_data.sources.registry import read_source

VARIANTS = (
    "convert --sensor noisy",
    "convert --keep-events",
    "convert --upsample auto",
    "convert --count 20000",
    "convert --voxel-bins 5",
    "convert --keep-rgb",
    "blur",
    "blur --no-keep-rgb",
    "blur --kernel 0 --low-light --no-keep-rgb",
)
# The command, with a wait before each open of a file below the folder in its third argument.
_DELAYED = """
import sys, time
root = sys.argv[3]
sys.addaudithook(
    lambda event, what: event in ("open", "os.scandir") and str(what[0]).startswith(root)
    and time.sleep(0.005)
)
from eventreid_cli.main import main
main()
"""


def own_files(work, footage, count):
    """The first tracklets that make `count` images, copied, so that no two are one file."""
    root, images = work / f"copies-{count}", 0
    for number, each in enumerate(footage):
        folder = root / f"{number // 8}/cam{number % 8}"
        if not folder.exists():
            folder.mkdir(parents=True)
            for place, file in enumerate(each.files()):
                shutil.copyfile(file, folder / f"{place:04d}.jpg")
        if (images := images + each.length()) >= count:
            break
    return root, images


def whole_dataset(root, store, footage):
    images = sum(each.length() for each in footage)
    line = ("convert", "mars", root, "-o", store, "--overwrite", "--workers")
    with on_cores(2):
        two, one = race(command(*line, 2), command(*line, 1), rounds=1, warm_up=False)
    clips = [
        np.stack([picture.grey() for _, picture in each.play(25)])
        for each in random.Random(0).sample(footage, 8)
    ]
    peer = partial(by_eventcv, sensor=Sensor())
    peer = with_as_many_events(peer, 2.2, clips, partial(simulate, fps=25))
    (sample_s,) = race(lambda: [len(peer(clip)) for clip in clips], rounds=1, warm_up=False)
    job = f"`convert mars`, {images:,} cached JPEGs to a store"
    theirs = sample_s * images / sum(map(len, clips))
    compare(job, one, "eventcv's simulation alone, extrapolated from 8 tracklets", theirs)
    compare("the same with two workers", two, "one worker", one)


def random_clips(store, footage):
    clips, draw = ClipDataset(store), random.Random(0)
    places = draw.choices(range(len(clips)), k=300)
    folders = draw.choices([each for each in footage if each.length() >= 8], k=300)
    paths = [file for each in folders for file in each.files()[:8]]
    ours, theirs = race(
        lambda: sum(len(clips[place]) for place in places),
        lambda: sum(len(cv2.imread(path)) for path in paths),
        rounds=2,
    )
    job = "a random clip of 8 frames, 256×128, cached"
    compare(job, ours / 300, "OpenCV on 8 JPEGs", theirs / 300)


def variants(work, footage, count=3000):
    """In this process, since a command's start would hide the differences on so few images."""
    from eventreid_cli.main import main

    def seconds_an_image(variant):
        name, *flags = variant.split()

        def run(root):
            line = [name, "folder", root, "-o", work / "variant", "--overwrite", "--workers", 1]
            with open(os.devnull, "w") as silence, redirect_stdout(silence):
                main([*map(str, line), *flags], standalone_mode=False)

        run(own_files(work, footage, 1)[0])  # loads the compiled kernels
        root, images = own_files(work, footage, count)
        return race(partial(run, root), rounds=1, warm_up=False)[0] / images

    default_s = min(seconds_an_image("convert") for _ in range(2))
    for variant in VARIANTS:
        compare(f"`{variant}`, an image", seconds_an_image(variant), "`convert`", default_s)


def slow_files(work, footage, count=15_000):
    root, images = own_files(work, footage, count)
    line = ("convert", "folder", root, "-o", work / "slow", "--overwrite", "--workers", 1)
    delayed = partial(
        subprocess.run,
        [sys.executable, "-c", _DELAYED, *map(str, line)],
        check=True,
        capture_output=True,
    )
    os.sync()  # only pages that have been written out can be dropped
    for file in root.rglob("*.jpg"):
        with file.open("rb") as opened:
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    cold, cached, slow = race(command(*line), command(*line), delayed, rounds=1, warm_up=False)
    job = f"`convert folder`, {images:,} distinct JPEGs"
    compare(f"{job}, not in the page cache", cold, "cached", cached)
    compare(f"{job}, with 5 ms of delay on each open", slow, "cached", cached)


def video(work):
    path = SHARED / "data/pets/vtest.avi"
    clips = [np.stack([picture.grey() for _, picture in islice(read_video(path), 400, 420)])]
    ours = partial(simulate, fps=10, upsample=8)
    peer = partial(by_eventcv, sensor=Sensor(), upsample="8", fps=10)
    peers = {"eventcv, which only blends": with_as_many_events(peer, 2.2, clips, ours)}
    against("`simulate(upsample=8)`, an image of PETS", clips, ours, peers)
    line = ("simulate", path, "-o", work / "pets.raw", "--upsample", 8, "--stop-time", 20)
    (whole,) = race(command(*line, "--overwrite"), rounds=1, warm_up=False)
    compare("`simulate --upsample 8`, 20 s of PETS to a file", whole, "its playing time", 20)


def run(work):
    root, store = standin(work, "mars", "--people", 4), work / "mars-store"
    footage = list(read_source("mars", root).footage.values())
    variants(work, footage)
    whole_dataset(root, store, footage)
    random_clips(store, footage)
    slow_files(work, footage)
    video(work)
    ours, bare = race(
        command("--help"), lambda: subprocess.run([sys.executable, "-c", "import click"])
    )
    compare("`eventreid --help`", ours, "importing Click", bare)
