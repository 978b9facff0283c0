"""What each part of the tuned recipe adds, on validation people from the training half.

python benchmarks/recipe.py STORE FOLDER [ROW ...]
"""

import sys
from pathlib import Path

import numpy as np
import torch

from eventreid_data.evaluation import cosine_distances, score
from eventreid_data.evaluation.embeddings import Embedder
from eventreid_data.evaluation.protocols import evaluate
from eventreid_data.training.loop import train
from eventreid_data.training.settings import TrainSettings

SHORT = {"recipe": "tuned", "epochs": 60, "validation_people": 10, "precision": "bf16"}
ROWS = {
    "tuned": {},
    "twice as long": {"epochs": 120},
    "twice as long, with STFS": {"epochs": 120, "stfs": "both"},
    "only flips and shifts": {"augment": "flip,shift"},
    "log scaling": {"scaling": "log"},
    "no neck": {"neck": False},
    "cross-entropy weight 0.1": {"ce_weight": 0.1},
    "the paper's rate and steps": {"lr": 3.5e-4, "schedule": "step", "lr_step": 18},
    "threshold 1": {"threshold": 1.0},
}


def clip_map(result):
    """Each clip as a query of its own: far more queries than tracklets, so far less noise."""
    tracklets = [sample.tracklet for sample in result.trial.query]
    clips = list(result.embedder.clips(result.store, tracklets))
    with torch.no_grad():
        batches = torch.stack([clip["img"] for clip in clips]).split(16)
        vectors = torch.cat([result.embedder.model(each).embedding for each in batches]).numpy()
    people, cameras = (np.array([clip[name] for clip in clips]) for name in ("pid", "camid"))
    return score(cosine_distances(vectors, vectors), people, people, cameras, cameras).map


if __name__ == "__main__":
    store, folder, *rows = sys.argv[1:]
    for row in rows or ROWS:
        run = train(store, Path(folder) / row, TrainSettings(**SHORT | ROWS[row]))
        result = evaluate(Embedder(run, "cpu"))
        print(f"| {row} | {100 * result.score.map:.1f} | {100 * clip_map(result):.1f} |")
