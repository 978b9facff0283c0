"""Train YOLO11n from scratch on event frames of the first 500 PETS frames; test on the rest.

python benchmarks/detection.py FOLDER
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from timing import SHARED

from eventreid_data import stream_events
from eventreid_data.boxes.detection import import_ultralytics
from eventreid_data.boxes.files import read_boxes
from eventreid_data.boxes.manifest import LabelledRecording
from eventreid_data.export import export_yolo
from eventreid_data.pipeline.crop import crop
from eventreid_data.pipeline.detect import DetectSettings, detect
from eventreid_data.pipeline.settings import ConvertSettings, WorkOptions
from eventreid_data.pipeline.simulate_file import simulate_file

PETS, FPS, TRAINING_FRAMES, FRAMES = SHARED / "data/pets", 10, 500, 795
TRAINING = {"epochs": 24, "imgsz": 384, "batch": 8, "nbs": 8, "close_mosaic": 4, "workers": 0}
TRAINING |= {"hsv_h": 0, "hsv_s": 0, "val": False, "plots": False, "pretrained": False}


def overlap(a, b):
    sides = np.minimum(a[4:6], b[4:6]) - np.maximum(a[2:4], b[2:4])
    both = sides.clip(0).prod()
    return both / (sum((box.right - box.left) * (box.bottom - box.top) for box in (a, b)) - both)


def held_out_boxes(path):
    frames = defaultdict(list)
    for box in read_boxes(path, 576, 768).boxes:
        if box.frame >= TRAINING_FRAMES:
            frames[box.frame].append(box)
    return frames


def main(folder):
    recording, weights = folder / "pets.raw", folder / "yolo/weights/last.pt"
    if not recording.exists():
        simulate_file(PETS / "vtest.avi", recording, ConvertSettings(upsample=8))
    if not weights.exists():
        labelled = LabelledRecording(recording, PETS / "gt.txt", fps=FPS)
        export_yolo(labelled, folder / "frames", 1 - TRAINING_FRAMES / FRAMES, overwrite=True)
        model = import_ultralytics().YOLO("yolo11n.yaml")
        model.train(data=folder / "frames/data.yaml", project=folder, name="yolo", **TRAINING)

    settings = DetectSettings(str(weights), fps=FPS)
    boxes = detect(stream_events(recording), folder / "detections", settings, overwrite=True)
    truth, found = held_out_boxes(PETS / "gt.txt"), held_out_boxes(boxes)
    hits = 0
    for frame in truth.keys() & found.keys():
        close = np.array([[overlap(a, b) >= 0.5 for b in found[frame]] for a in truth[frame]])
        hits += close[linear_sum_assignment(close, maximize=True)].sum()
    labels, guesses = ([box for each in side.values() for box in each] for side in (truth, found))
    print(f"recall {hits / len(labels):.3f} of {len(labels)}, precision {hits / len(guesses):.3f}")
    tracks = [len({box.track for box in side}) for side in (guesses, labels)]
    print("{} tracks where the labels have {}".format(*tracks))
    options = WorkOptions(overwrite=True)
    store = crop(LabelledRecording(recording, boxes), folder / "store", options=options)
    print(f"{len(store.tracklets)} tracklets from the whole recording")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
