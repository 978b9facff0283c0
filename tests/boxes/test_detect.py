import os
import subprocess
import sys

import numpy as np
import pytest
from helpers import contents, random_events

from eventreid_data import open_store, write_events
from eventreid_data.boxes import detection as detect
from eventreid_data.boxes.files import Box
from eventreid_data.media.video import read_video, write_video


class BlobDetector:
    """Stands in for YOLO: the box around whatever is not white."""

    def __init__(self, *settings):
        pass

    def follow(self, frame, rgb):
        rows, columns = np.nonzero(rgb.min(axis=2) < 200)
        return [Box(frame, 5, columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)]


@pytest.fixture
def recording(tmp_path):
    events = random_events(60_000, 30, 16, 333_000, start_us=150 * 33_300)
    events["x"] += 20
    write_events(tmp_path / "r.h5", events, 64, 96)
    return tmp_path / "r.h5"


def test_detected_boxes_can_be_corrected_and_cropped_again(cli, recording, tmp_path, monkeypatch):
    monkeypatch.setattr(detect, "Detector", BlobDetector)
    command = ("crop", recording, "--detect", "any.pt", "-o", tmp_path / "store")
    cli(*command)
    assert open_store(tmp_path / "store").frames("r/5").sum() == 60_000
    boxes = tmp_path / "store-detections/boxes.txt"
    assert boxes.read_text().startswith("1,5,21.00,1.00,16.00,30.00,")
    assert len(list(read_video(boxes.with_name("overlay.mp4")))) == 10
    cli("crop", recording, "--boxes", boxes, "-o", tmp_path / "again")
    assert contents(tmp_path / "again") == contents(tmp_path / "store")
    boxes.write_text(corrected := boxes.read_text().replace(",5,", ",8,"))
    cli(*command, "--overwrite")
    assert boxes.read_text() == corrected
    assert open_store(tmp_path / "store").tracklets[0].person == 8


def test_a_video_is_mapped_by_its_offset_and_homography(cli, recording, tmp_path, monkeypatch):
    monkeypatch.setattr(detect, "Detector", BlobDetector)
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
    assert store.edges_us("r/5")[[0, -1]].tolist() == [5_000_000, 5_200_000]


def test_ultralytics_tracks_offline_installs_nothing_and_runs_no_code(recording, tmp_path):
    """An untrained net, biased to see people everywhere, drives the real tracker."""
    script = f"""
import os, pickle, sys, torch
from eventreid_cli.main import main
from eventreid_data.recordings.detect import Detector, import_ultralytics

def forbid(event, details):
    if event in ("socket.connect", "socket.getaddrinfo") or (
        event == "subprocess.Popen" and "install" in str(details[1])
    ):
        print(event, details, flush=True)
        os._exit(3)

sys.addaudithook(forbid)
save = torch.save
network = import_ultralytics().YOLO("yolo11n.yaml").model
assert torch.save is save
network.model[-1].cv3[2][-1].bias.data[0] = 3
torch.save({{"model": network, "train_args": {{"imgsz": 64}}}}, "net.pt")
main(["crop", {str(recording)!r}, "--detect", "net.pt", "-o", "store"], standalone_mode=False)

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
