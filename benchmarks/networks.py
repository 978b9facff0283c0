"""Training steps, streaming and scoring. Steps run on a GPU if there is one."""

import numpy as np
import torch
from spikingjelly.activation_based import functional, neuron, surrogate
from spikingjelly.activation_based.model.sew_resnet import sew_resnet18
from timing import SHARED, command, compare, race, size

from eventreid_data.datasets import ClipDataset
from eventreid_data.evaluation import score
from eventreid_data.models import create_model
from eventreid_data.models.streaming import Streamer
from eventreid_data.sources.source import read_mat
from eventreid_data.training.memory import activation_bytes

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class SpikingJelly(torch.nn.Module):
    """In multi-step mode and channels-last, its fastest form on the CPU."""

    def __init__(self):
        super().__init__()
        lif = {"surrogate_function": surrogate.ATan(), "detach_reset": True}
        self.network = sew_resnet18(cnf="ADD", spiking_neuron=neuron.LIFNode, **lif)
        self.network.conv1.weight.data = self.network.conv1.weight.data[:, :2].clone()
        self.network.to(memory_format=torch.channels_last)
        functional.set_step_mode(self.network, "m")

    def forward(self, clips):
        functional.reset_net(self.network)
        return self.network(clips.log1p().transpose(0, 1)).mean(0)


def stepper(model, clips):
    optimiser = torch.optim.Adam(model.parameters())

    def step():
        output = model(clips)
        loss = getattr(output, "embedding", output).square().mean()
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        return loss.item()

    return step


def training(work):
    command("convert", "folder", SHARED / "data/ward", "-o", work / "ward")()
    dataset = ClipDataset(work / "ward")

    def load():
        return torch.stack([dataset[place]["img"] for place in range(16)]).to(DEVICE)

    models = [create_model(name, 25) for name in ("sew-resnet18", "resnet18", "s3ce")]
    models = [model.to(DEVICE) for model in (*models, SpikingJelly())]
    *steps, loading = race(*(stepper(model, load()) for model in models), load, rounds=3)
    job = "SEW-ResNet18, a step on 16 clips of 8×128×64"
    compare(job, steps[0], "spikingjelly", steps[3])
    compare(job, steps[0], "ResNet-18 with ReLU", steps[1])
    ours, relu, _, theirs = (activation_bytes(model, load()) for model in models)
    compare("its activations", ours, "spikingjelly", theirs, size)
    compare("its activations", ours, "ResNet-18 with ReLU", relu, size)
    compare("loading that batch", loading, "a step of S³CE-Net", steps[2])

    streamer, state, frame = Streamer(models[2], 8), None, load()[:1, 0]
    for _ in range(7):
        state = streamer.step(frame, state)[1]
    (streamed,) = race(lambda: streamer.step(frame, state)[0].cpu(), rounds=20)
    compare("S³CE-Net, the last streamed frame of a clip", streamed, "a frame's duration", 0.0333)


def by_loop(distances, people, gallery_people, cameras, gallery_cameras):
    """As torchreid goes about it: sort every row, then NumPy calls for each query."""
    precisions, curves = [], []
    for order, person, camera in zip(distances.argsort(1), people, cameras, strict=True):
        same = gallery_people[order] == person
        hits = same[~(same & (gallery_cameras[order] == camera))]
        found = hits.cumsum()
        curves.append(found[:50].clip(max=1))
        precisions.append((found / np.arange(1, len(hits) + 1))[hits].mean())
    return np.mean(precisions), np.mean(curves, 0)


def scoring():
    tables = SHARED / "data/splits/mars"
    tracks = read_mat(tables / "tracks_test_info.mat", "track_test_info")
    query = tracks[read_mat(tables / "query_IDX.mat", "query_IDX").ravel() - 1]
    gallery = tracks[tracks[:, 2] != -1]
    labels = (query[:, 2], gallery[:, 2], query[:, 3], gallery[:, 3])
    noise = np.random.default_rng(0).standard_normal((len(query), len(gallery)), np.float32)
    for closer in (3.5, 0):
        distances = noise - np.float32(closer) * (labels[0][:, None] == labels[1])
        ours, theirs = race(*(lambda f=f, d=distances: f(d, *labels) for f in (score, by_loop)))
        job = f"`score`, 1,980 by 11,310, at mAP {100 * score(distances, *labels).map:.0f}"
        compare(job, ours, "a loop over queries", theirs)


def run(work):
    torch.set_num_threads(1)
    training(work)
    scoring()
