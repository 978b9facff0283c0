"""The accuracy table and chart of docs/results.md: python benchmarks/accuracy.py FOLDER [ROW ...]

It trains on WARD's splits 0 to 2 on one core, and resumes. Several copies may run at once on
different rows. Times are CPU times, so other work on the machine hardly changes them.
"""

import json
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import torch
from fixed_camera import Yardstick
from timing import SHARED, header, row

from eventreid_data import Embedder, convert, evaluate, train
from eventreid_data.evaluation.cost import cost_of_run

SPLITS = (0, 1, 2)


@dataclass
class Row:
    label: str
    settings: dict = field(default_factory=dict)


LITE = {"model": "spike-lite"}
ROWS = {
    "quick": Row("spike-lite, 5 epochs", LITE | {"epochs": 5}),
    "pictures": Row("The same, with pictures", LITE | {"epochs": 5, "virtual_motion": 0.5}),
    "lite": Row("spike-lite", LITE),
    "s3ce": Row("S³CE-Net"),
    "resnet": Row("ResNet-18 from ImageNet", {"model": "resnet18", "pretrained": True}),
}


def cpu_seconds():
    """Of this process, and of the compiler that it may have run."""
    return sum(os.times()[:4])


def measured(name, split, work):
    folder, saved = work / name / f"split-{split}", work / name / f"split-{split}.json"
    if not saved.exists():
        store = convert("folder", SHARED / "data/ward", work / "ward", keep_grey=True, workers=1)
        settings = {"virtual_motion": 0, "device": "cpu", "split": split} | ROWS[name].settings
        start, was_begun = cpu_seconds(), folder.exists()
        run = train(store, folder, **settings)
        seconds = cpu_seconds() - start
        if was_begun:  # so part of its time is known only by the clock
            seconds = sum(epoch["seconds"] for epoch in run.history)
        embedder = Embedder(run, "cpu")
        figures = evaluate(embedder).figures() | {
            "seconds": seconds,
            "cost": vars(cost_of_run(folder)),
        }
        figures["camera_norm_map"] = evaluate(embedder, camera_norm=True).figures()["map"]
        figures |= {"pets": Yardstick(work).maps(embedder), "frames": run.settings.clip_len}
        saved.write_text(json.dumps(figures))
    return json.loads(saved.read_text())


def spread(values):
    return f"{np.mean(values):.1f} ± {np.std(values, ddof=1):.1f}"


def print_tables(results):
    header("Network", "mAP on splits 0, 1, 2", "mAP", "Rank-1", "Time", "Weights", "MACs", "SynOps")
    for name, runs in results.items():
        maps, cost, frames = [each["map"] for each in runs], runs[0]["cost"], runs[0]["frames"]
        is_spiking = cost["synaptic_operations"] is not None
        macs = cost["remaining_macs"] if is_spiking else cost["macs"]
        row(
            ROWS[name].label,
            ", ".join(f"{each:.1f}" for each in maps),
            spread(maps),
            spread([each["rank1"] for each in runs]),
            f"{np.mean([each['seconds'] for each in runs]) / 60:.1f} min",
            f"{cost['parameters'] / 1e6:.1f} M",
            f"{macs / frames / 1e6:.3g} M",
            f"{cost['synaptic_operations'] / frames / 1e6:.3g} M" if is_spiking else "",
        )
    header("Network", "WARD, camera norm", "PETS", "Its first half", "Its second half")
    for name, runs in results.items():
        pets = np.transpose([each["pets"] for each in runs])
        row(
            ROWS[name].label, spread([each["camera_norm_map"] for each in runs]), *map(spread, pets)
        )


def draw_chart(results, path):
    figure, axes = plt.subplots(figsize=(7, 3.6), layout="constrained")
    for name, runs in results.items():
        maps, minutes = (
            [each["map"] for each in runs],
            np.mean([each["seconds"] for each in runs]) / 60,
        )
        axes.errorbar(
            minutes, np.mean(maps), np.std(maps, ddof=1), fmt="o", capsize=3, label=ROWS[name].label
        )
    axes.set(xlabel="Minutes of training on one core", ylabel="mAP on WARD", xlim=(0, None))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    torch.set_num_threads(1)
    work, names = Path(sys.argv[1]), sys.argv[2:] or ROWS
    work.mkdir(parents=True, exist_ok=True)
    results = {name: [measured(name, split, work) for split in SPLITS] for name in names}
    print_tables(results)
    draw_chart(results, work / "accuracy.png")
