"""A PyTorch loop of your own, with eventreid's data, network and scoring.

python examples/plain_loop.py STORE [EPOCHS]
"""

import sys

import torch
import torch.nn.functional as F
from torch.utils.data import DataLoader

from eventreid_data import ClipDataset, IdentitySampler, cosine_distances, create_model, score
from eventreid_data.datasets import BatchAugmentation

SHAPE = {"clip_len": 3, "height": 64, "width": 32}


def main(store: str, epochs: int) -> float:
    clips = ClipDataset(store, "train", **SHAPE)
    sampler = IdentitySampler(clips.pids, people=min(8, clips.num_people), clips=2)
    model = create_model("spike-lite", clips.num_people, **SHAPE)
    optimiser = torch.optim.AdamW(model.parameters(), lr=2e-3)
    augment = BatchAugmentation(["flip", "zoom", "erase", "reverse"])
    for _ in range(epochs):
        for batch in DataLoader(clips, batch_sampler=sampler):
            logits = model(augment(batch["img"])).logits[0]  # (stripes, B, people)
            F.cross_entropy(logits.flatten(0, 1), batch["pid"].repeat(len(logits))).backward()
            optimiser.step()
            optimiser.zero_grad()

    query, gallery = (embedded(model.eval(), store, subset) for subset in ("query", "gallery"))
    distances = cosine_distances(query["vector"], gallery["vector"])
    return score(distances, query["pid"], gallery["pid"], query["camid"], gallery["camid"]).map


@torch.no_grad()
def embedded(model: torch.nn.Module, store: str, subset: str) -> dict[str, torch.Tensor]:
    """Each tracklet's mean embedding over all its clips, with its person and camera."""
    clips = ClipDataset(store, subset, sampling="all", **SHAPE)
    sums = torch.zeros(len(clips.tracklets), model.classifier.in_features)
    for batch in DataLoader(clips, batch_size=64):
        sums.index_add_(0, batch["tracklet"], model(batch["img"]).embedding)
    labels = {"pid": clips.selection.pids, "camid": clips.selection.camids}
    return {"vector": sums} | {name: torch.tensor(each) for name, each in labels.items()}


if __name__ == "__main__":
    print(f"mAP {100 * main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 100):.1f}")
