"""Whole commands, from pictures on disk, and reading what they wrote."""

import random
import subprocess
import sys
from itertools import islice

import cv2
import eventcv
import numpy as np
from simulation import by_eventcv
from timing import SHARED, command, compare, on_cores, race, standin

from eventreid_data import open_store, simulate
from eventreid_data.datasets import ClipDataset
from eventreid_data.media.video import read_video
from eventreid_data.sources import SOURCES


def eventcv_seconds(footage):
    """Its simulation alone, for an image, on a sample of the tracklets."""
    clips = [
        np.stack([picture.grey() for _, picture in each.play(25)])
        for each in random.Random(0).sample(footage, 8)
    ]
    return race(lambda: [by_eventcv(clip) for clip in clips], rounds=1)[0] / sum(map(len, clips))


def converting(work):
    root, store = standin(work, "mars", "--people", 24), work / "mars-store"
    footage = list(SOURCES["mars"](root).footage.values())
    images = sum(each.length() for each in footage)
    convert = ("convert", "mars", root, "-o", store, "--overwrite", "--workers")
    with on_cores(2):
        two, one = race(command(*convert, 2), command(*convert, 1), rounds=2, warm_up=False)
    job = f"`convert mars`, {images:,} JPEGs to a store"
    compare(job, one, "eventcv's simulation alone", images * eventcv_seconds(footage))
    compare("the same with two workers", two, "one worker", one)

    clips, draw = ClipDataset(store), random.Random(0)
    places = draw.choices(range(len(clips)), k=300)
    folders = draw.choices([each for each in footage if each.length() >= 8], k=300)
    paths = [str(each.path / name) for each in folders for name in each.names[:8]]
    ours, theirs = race(
        lambda: sum(len(clips[place]) for place in places),
        lambda: sum(len(cv2.imread(path)) for path in paths),
    )
    compare("a random clip of 8 frames, 256×128", ours / 300, "OpenCV on 8 JPEGs", theirs / 300)


def degrading(work):
    root = standin(work, "mars", "--people", 4)
    flags = ("mars", root, "-o", work / "degraded", "--overwrite", "--workers", 1)
    lines = (("blur", *flags), ("convert", *flags), ("convert", *flags, "--keep-rgb"))
    blur, plain, with_rgb = race(*(command(*line) for line in lines), rounds=1, warm_up=False)
    job = f"`blur mars`, {sum(each.image_count for each in open_store(flags[3]).tracklets):,} JPEGs"
    compare(job, blur, "`convert`", plain)
    compare(job, blur, "`convert --keep-rgb`", with_rgb)


def video(work):
    path = SHARED / "data/pets/vtest.avi"
    images = np.stack([picture.grey() for _, picture in islice(read_video(path), 400, 440)])
    ours, theirs = race(
        lambda: simulate(images, fps=10, upsample=8),
        lambda: eventcv.simulate(images, fps=10, upsample="8"),
        rounds=1,
    )
    compare("`simulate(upsample=8)`, 40 images of PETS", ours, "eventcv, which only blends", theirs)
    line = ("simulate", path, "-o", work / "pets.raw", "--upsample", 8, "--overwrite")
    (whole,) = race(command(*line), rounds=1, warm_up=False)
    compare("`simulate --upsample 8`, all of PETS to a file", whole, "its playing time", 79.5)


def run(work):
    converting(work)
    degrading(work)
    video(work)
    ours, bare = race(
        command("--help"), lambda: subprocess.run([sys.executable, "-c", "import click"])
    )
    compare("`eventreid --help`", ours, "importing Click", bare)
