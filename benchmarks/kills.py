"""Kill commands at random moments; each must resume to the undisturbed result.

python benchmarks/kills.py WORK_FOLDER
"""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from timing import EVENTREID, SHARED

from eventreid_data import open_store
from eventreid_data._support.files import successor_of
from eventreid_data.training.folders import CHECKPOINT
from eventreid_data.training.runs import Run

DRAW = random.Random(0)


def killed(line, begun, longest_s):
    """Run until `begun()` and a random while longer. False if it ended by itself first."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([EVENTREID, *map(str, line)], start_new_session=True, **quiet) as process:
        while process.poll() is None and not begun():
            time.sleep(0.002)
        try:
            assert process.wait(DRAW.uniform(0, longest_s)) == 0
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return True
    return False


def arrays(path):
    store = open_store(path)
    return (read(each.key) for each in store.tracklets for read in (store.frames, store.events))


def same_arrays(store, other):
    pairs = zip(arrays(store), arrays(other), strict=True)
    return all(np.array_equal(*pair) for pair in pairs)


def shards(store):
    receipts = store.glob("shards/[0-9]*.json")
    return {each.name: written_at(each.with_suffix(".h5")) for each in receipts}


def written_at(path):
    return path.stat().st_mtime_ns


def conversion(work):
    line = ("convert", "folder", SHARED / "data/ward", "--keep-events", "-o")
    assert not killed((*line, work / "whole"), lambda: False, 1)
    store, kills, stores = work / "killed", 0, 0
    while kills < 50:
        shutil.rmtree(store, ignore_errors=True)
        done = {}
        while killed((*line, store), (store / "shards").exists, 1.5):
            kills += 1
            assert done.items() <= (done := shards(store)).items()
        assert done.items() <= shards(store).items()
        assert same_arrays(store, work / "whole")
        stores += 1
    print(f"{kills} kills over {stores} conversions: equal arrays, and no shard redone")


def replacement(work):
    """Under --overwrite, a store must at every moment be the old one or the new one."""
    line = ("convert", "folder", SHARED / "data/ward", "--keep-events", "--seed", 1, "-o")
    assert not killed((*line, work / "other"), lambda: False, 1)
    store, kills = work / "replaced", 0
    while kills < 20:
        shutil.rmtree(store, ignore_errors=True)
        shutil.copytree(work / "whole", store)
        while killed((*line, store, "--overwrite"), successor_of(store).exists, 1.5):
            kills += 1
            assert same_arrays(store, work / "whole") or same_arrays(store, work / "other")
        assert same_arrays(store, work / "other")
    print(f"{kills} kills under --overwrite: always the whole old store or the whole new one")


def training(work):
    line = (
        "train",
        work / "whole",
        "--model",
        "test_resnet",
        "--clip-len",
        2,
        "--epochs",
        60,
        "-o",
    )
    assert not killed((*line, work / "run"), lambda: False, 1)
    run, kills, epochs = work / "killed-run", 0, [0]
    while kills < 10:
        since = time.time_ns()

        def under_way(since=since):
            return any(written_at(each) > since for each in run.glob("tensorboard/*"))

        assert killed((*line, run), under_way, 1)
        kills += 1
        epochs.append(len(Run.read(run).history))
    assert not killed((*line, run), lambda: False, 1)
    assert epochs == sorted(epochs)
    whole, parts = (Run.read(each).tensors for each in (work / "run", run))
    assert all(whole[name].equal(parts[name]) for name in whole)
    print(f"{kills} kills of training, with epochs {epochs[1:]} in {CHECKPOINT}: equal weights")


if __name__ == "__main__":
    conversion(Path(sys.argv[1]))
    replacement(Path(sys.argv[1]))
    training(Path(sys.argv[1]))
