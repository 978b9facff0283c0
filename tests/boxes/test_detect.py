import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from box_scenes import Scene, events_in
from helpers import contents, random_events

from eventreid_data import open_store, write_events
from eventreid_data.boxes import detection
from eventreid_data.boxes.following import follow_boxes, follow_detections
from eventreid_data.boxes.labelled import LabelledRecording
from eventreid_data.boxes.placement import place_boxes
from eventreid_data.evaluation.embeddings import Embedder
from eventreid_data.media.video import read_video, write_video


class BlobDetector:
    """Stands in for YOLO: a box around each cluster of pixels that are not white."""

    def __init__(self, *settings):
        pass

    def __call__(self, rgb):
        dark = rgb.min(axis=2) < 200
        count, blobs = cv2.connectedComponents(cv2.dilate(dark.view(np.uint8), np.ones((19, 19))))
        pixels = (np.nonzero(dark & (blobs == blob)) for blob in range(1, count))
        return np.array([(x.min(), y.min(), x.max() + 1, y.max() + 1, 0.9) for y, x in pixels])


@pytest.fixture
def blobs(monkeypatch):
    monkeypatch.setattr(detection, "Detector", BlobDetector)


@pytest.fixture
def recording(tmp_path):
    events = random_events(60_000, 30, 16, 333_000, start_us=150 * 33_300)
    events["x"] += 20
    write_events(tmp_path / "r.h5", events, 64, 96)
    return tmp_path / "r.h5"


def test_detected_boxes_can_be_corrected_and_are_never_lost(cli, recording, tmp_path, blobs):
    command = ("crop", recording, "--detect", "any.pt", "-o", tmp_path / "store")
    cli(*command)
    assert open_store(tmp_path / "store").frames("r/1").sum() == 60_000
    boxes = tmp_path / "store-detections/boxes.txt"
    assert boxes.read_text().startswith("1,1,21.00,1.00,16.00,30.00,")
    assert len(list(read_video(boxes.with_name("overlay.mp4")))) == 10
    cli("crop", recording, "--boxes", boxes, "-o", tmp_path / "again")
    assert contents(tmp_path / "again") == contents(tmp_path / "store")

    boxes.write_text(corrected := boxes.read_text().replace(",1,21", ",8,21"))
    cli(*command, "--overwrite")
    assert boxes.read_text() == corrected
    assert open_store(tmp_path / "store").tracklets[0].key == "r/8"
    cli(*command, "--overwrite", "--confidence", 0.5)
    assert (boxes.parent / "kept-1/boxes.txt").read_text() == corrected


def test_a_manifest_is_detected_and_exported(cli, recording, tmp_path, blobs):
    scene = Scene.walking(frames=10)
    scene.record(tmp_path / "b.h5")
    scene.mot(tmp_path / "b.txt")
    manifest = tmp_path / "m.csv"
    manifest.write_text(
        "recording,camera,boxes,fps,track,person\nr.h5,1,,,1,Ann\nb.h5,2,b.txt,30,2,Ann"
    )
    assert "--detect" in cli("crop", manifest, "-o", tmp_path / "s", fails=True)
    cli("crop", manifest, "--detect", "any.pt", "-o", tmp_path / "s", "--workers", 1)
    store = open_store(tmp_path / "s")
    assert [each.key for each in store.tracklets if each.person == "Ann"] == ["r.h5/1", "b.h5/2"]
    assert events_in(store) == 60_000 + scene.event_count

    manifest.write_text(manifest.read_text().replace("1,,,", "1,s-detections/r.h5/boxes.txt,,"))
    cli("export", manifest, "--format", "yolo", "-o", tmp_path / "frames")
    names = sorted(path.name for path in (tmp_path / "frames/labels/val").iterdir())
    assert names == ["1-r-000009.txt", "1-r-000010.txt", "2-b-000009.txt", "2-b-000010.txt"]


def test_a_run_lends_its_network_to_the_tracker(cli, run, recording, tmp_path, blobs, monkeypatch):
    vectors, embed = [], Embedder.events
    monkeypatch.setattr(
        Embedder, "events", lambda *given: vectors.append(embed(*given)) or vectors[-1]
    )
    cli("crop", recording, "--detect", "any.pt", "--run", run, "-o", tmp_path / "s")
    assert (len(vectors), events_in(open_store(tmp_path / "s"))) == (1, 60_000)


def test_a_video_is_mapped_by_its_offset_and_homography(cli, recording, tmp_path, blobs):
    image = np.full((128, 192, 3), 255, np.uint8)
    image[:64, 32:64] = 0
    write_video(tmp_path / "v.mp4", [image] * 5, 25)
    (tmp_path / "h.txt").write_text("0.5 0 4\n0 0.5 0\n0 0 1\n")
    command = ("crop", recording, "--detect", "any.pt", "--video", tmp_path / "v.mp4")
    command += ("--offset-ms", 5000, "-o", tmp_path / "store")
    assert "--homography" in cli(*command, fails=True)
    cli(*command, "--homography", tmp_path / "h.txt")
    store = open_store(tmp_path / "store")
    assert (store.height, store.width) == (32, 16)
    assert store.edges_us("r/1")[[0, -1]].tolist() == [5_000_000, 5_200_000]


def test_a_video_that_started_late_is_placed_by_the_events(cli, tmp_path, blobs):
    scene = Scene.walking(frames=150, fps=25, speed=2.5)
    images = np.full((110, 240, 320, 3), 255, np.uint8)
    for frame, _, left, top in scene.boxes(first_frame=40):
        images[frame - 40, top : top + 50, left : left + 20] = 0
    write_video(tmp_path / "v.mp4", images, 25)
    options = ("--detect", "any.pt", "--video", tmp_path / "v.mp4", "--offset-ms", "auto")
    cli("crop", scene.record(tmp_path / "r.h5"), *options, "-o", tmp_path / "s")
    assert open_store(tmp_path / "s").edges_us("r/1")[0] == pytest.approx(1_600_000, abs=20_000)


def test_a_live_stream_is_followed_as_it_comes():
    events = random_events(50_000, 30, 16, 2_000_000)
    events["x"] += 20
    events["t"] += 3_000_000 * (events["t"] >= 1_000_000)
    given = []

    def camera():
        for part in np.array_split(events, 100):
            given.append(part[-1]["t"])
            yield part

    seen, ended = {1: 0, 2: 0}, []
    for step in follow_detections(camera(), (64, 96), BlobDetector(), (32, 16)):
        assert sum(t_us > step.end_us for t_us in given) <= 2
        ended += step.ended
        for person in step.people:
            seen[person.track] += len(person.events)
    assert (sum(seen.values()), seen[1], ended) == (50_000, (events["t"] < 10**6).sum(), [1, 2])


def test_boxes_from_a_file_give_the_same_kind_of_steps(tmp_path):
    scene = Scene.walking(frames=31)
    labelled = LabelledRecording(
        scene.record(tmp_path / "r.h5"), scene.mot(tmp_path / "b.txt"), fps=30
    )
    steps = list(follow_boxes(place_boxes(labelled), (32, 16)))
    assert sum(len(seen.events) for step in steps for seen in step.people) == scene.event_count
    assert [step.ended for step in steps] == [[]] * 11 + [[1, 2]]


def test_ultralytics_works_offline_runs_no_code_and_writes_labels_that_we_read(recording, tmp_path):
    """An untrained net, biased to see people everywhere, drives the real library."""
    script = f"""
import os, sys, numpy as np, torch
from eventreid_cli.main import main
from eventreid_data.boxes.detection import Detector, import_ultralytics
from eventreid_data.boxes.files import read_boxes
from eventreid_data.evaluation.embeddings import Embedder
from eventreid_data.media.video import write_video

def forbid(event, details):
    if event in ("socket.connect", "socket.getaddrinfo") or (
        event == "subprocess.Popen" and "install" in str(details[1])
    ):
        print(event, details, flush=True)
        os._exit(3)

sys.addaudithook(forbid)
save, YOLO = torch.save, import_ultralytics().YOLO
network = YOLO("yolo11n.yaml").model
assert torch.save is save
network.model[-1].cv3[2][-1].bias.data[0] = 3
torch.save({{"model": network, "train_args": {{"imgsz": 64}}}}, "net.pt")
main(["crop", {str(recording)!r}, "--detect", "net.pt", "-o", "store"], standalone_mode=False)

write_video("walk_2.mp4", np.zeros((3, 64, 96, 3), np.uint8), 25)
for name, confidences in (("plain", False), ("scored", True)):
    saving = dict(save_txt=True, save_conf=confidences, project=os.getcwd(), name=name)
    results = YOLO("net.pt").predict("walk_2.mp4", **saving)
    theirs = [(n, *box) for n, each in enumerate(results) for box in each.boxes.xyxy.tolist()]
    ours = [(box.frame, *box.corners) for box in read_boxes(name, 64, 96).boxes]
    assert theirs and np.allclose(ours, theirs, atol=0.01)

class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)

torch.save({{"model": Trap()}}, "trap.pt")
try:
    Detector("trap.pt")
except ValueError as error:
    assert "trap.pt" in str(error)
"""
    environment = os.environ | {"YOLO_CONFIG_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    assert open_store(tmp_path / "store").tracklets[0].event_count > 0
    assert not (tmp_path / "sprung").exists()
