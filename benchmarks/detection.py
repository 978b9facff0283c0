"""Train YOLO11n from scratch on event frames of the first 500 PETS frames, and track people.

python benchmarks/detection.py FOLDER [RUN]

Training takes about 20 minutes of a core, and is kept in FOLDER. With a RUN, tracks are also joined
and split by looks. It needs `pip install --no-deps trackeval pycocotools`, since trackeval would
otherwise replace the headless OpenCV.
"""

import sys
from pathlib import Path

import numpy as np
from timing import SHARED, header, row
from trackeval.metrics import HOTA, Identity

from eventreid_data import stream_events
from eventreid_data.boxes.box import Box, BoxFile, by_frame
from eventreid_data.boxes.detection import import_ultralytics
from eventreid_data.boxes.files import read_boxes
from eventreid_data.boxes.frames import sensor_frames
from eventreid_data.boxes.labelled import LabelledRecording
from eventreid_data.boxes.tracker import as_detections, link
from eventreid_data.boxes.tracks import Clock, make_tracks
from eventreid_data.evaluation.embeddings import Embedder
from eventreid_data.events.render import render
from eventreid_data.export import export_yolo
from eventreid_data.pipeline.detect import DetectSettings, detect
from eventreid_data.pipeline.simulate_file import simulate_file

PETS, TUD, SENSOR, FPS = SHARED / "data/pets", SHARED / "data/tud", (576, 768), 10
CHOSEN_ON, HELD_OUT = range(500), range(500, 795)
TRAINING = {"epochs": 24, "imgsz": 384, "batch": 8, "nbs": 8, "close_mosaic": 4, "workers": 0}
TRAINING |= {"hsv_h": 0, "hsv_s": 0, "val": False, "plots": False, "pretrained": False}
HALF_OVERLAP = 9  # among HOTA's thresholds


def overlaps(ones, others):
    """Intersection over union, of each box with each other."""
    ones, others = as_detections(ones)[:, None, :4], as_detections(others)[None, :, :4]
    sides = np.minimum(ones[..., 2:], others[..., 2:]) - np.maximum(ones[..., :2], others[..., :2])
    both = sides.clip(0).prod(-1)
    areas = [(each[..., 2:] - each[..., :2]).prod(-1) for each in (ones, others)]
    return both / (areas[0] + areas[1] - both)


def as_cropped(boxes, fps):
    """With gaps of up to a second filled, as `crop` fills them."""
    clock = Clock(1e6 / fps)
    return [
        Box(frame, track.id, *corners)
        for track in make_tracks(BoxFile(Path(), boxes), clock, max_gap_us=1e6)
        for frame, corners in enumerate(track.boxes.tolist(), clock.frame_at(track.start_us))
    ]


def scores(truth, found, frames):
    """The number of tracks, and trackeval's IDF1, HOTA, recall and precision, in these frames."""
    sequence, sides = {"num_timesteps": len(frames)}, []
    for name, boxes in (("gt", truth), ("tracker", found)):
        boxes = [box for box in boxes if box.frame in frames]
        numbers = {track: number for number, track in enumerate({box.track for box in boxes})}
        in_frame = by_frame(boxes)
        sides.append([in_frame.get(frame, []) for frame in frames])
        sequence[f"{name}_ids"] = [
            np.array([numbers[b.track] for b in each], int) for each in sides[-1]
        ]
        sequence[f"num_{name}_ids"], sequence[f"num_{name}_dets"] = len(numbers), len(boxes)
    sequence["similarity_scores"] = list(map(overlaps, *sides))
    idf1 = Identity({"PRINT_CONFIG": False}).eval_sequence(sequence)["IDF1"]
    hota = HOTA().eval_sequence(sequence)
    shares = (idf1, hota["HOTA"].mean(), hota["DetRe"][HALF_OVERLAP], hota["DetPr"][HALF_OVERLAP])
    tracks = f"{sequence['num_tracker_ids']} for {sequence['num_gt_ids']}"
    return tracks, *(f"{share:.3f}" for share in shares)


def trained(folder):
    recording, weights = folder / "pets.raw", folder / "yolo/weights/last.pt"
    if not recording.exists():
        simulate_file(PETS / "vtest.avi", recording, upsample=8)
    if not weights.exists():
        held_out = len(HELD_OUT) / HELD_OUT.stop
        export_yolo(
            recording, folder / "frames", held_out, overwrite=True, boxes=PETS / "gt.txt", fps=FPS
        )
        model = import_ultralytics().YOLO("yolo11n.yaml")
        model.train(data=folder / "frames/data.yaml", project=folder, name="yolo", **TRAINING)
    return recording, weights


def by_bytetrack(recording, weights):
    """ultralytics' own tracking, at its default confidence for predictions."""
    model, parts = import_ultralytics().YOLO(weights), stream_events(recording).in_time_order()
    for frame, counts in sensor_frames(parts, SENSOR, Clock(1e6 / FPS)):
        bgr = np.ascontiguousarray(render(counts)[..., ::-1])
        found = model.track(bgr, persist=True, conf=0.25, tracker="bytetrack.yaml")[0].boxes
        for *corners, track, confidence, _ in found.data.tolist() if found.is_track else []:
            yield Box(frame, int(track), *corners, confidence)


def by_us(recording, folder, settings):
    found = detect(LabelledRecording(recording, fps=FPS), folder, settings, overwrite=True)
    return read_boxes(found.boxes, *SENSOR).boxes


def main(folder, run=None):
    recording, weights = trained(folder)
    trackers = {
        "ByteTrack": list(by_bytetrack(recording, weights)),
        "`--detect`": by_us(recording, folder / "by-motion", DetectSettings(weights)),
    }
    if run:
        settings = DetectSettings(weights, embed=Embedder(run).events, embed_name=run)
        trackers["`--detect --run`"] = by_us(recording, folder / "by-looks", settings)

    header("Frames", "Tracker", "Tracks", "IDF1", "HOTA", "Recall", "Precision")
    truth = read_boxes(PETS / "gt.txt", *SENSOR).boxes
    for title, frames in (("PETS, the last 295", HELD_OUT), ("PETS, the first 500", CHOSEN_ON)):
        for name, boxes in trackers.items():
            row(title, name, *scores(truth, as_cropped(boxes, FPS), frames))
    truth, found = (read_boxes(TUD / name, 480, 640).boxes for name in ("gt.txt", "det.txt"))
    row(
        "TUD-Campus",
        "`--boxes det.txt`",
        *scores(truth, as_cropped(link(found, 25), 25), range(71)),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), *sys.argv[2:])
