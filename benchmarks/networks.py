"""Training steps beside peers, on a GPU if there is one: python benchmarks/networks.py

It needs spikingjelly and no outside data, and takes under eight minutes.
"""

import tempfile
import time
from pathlib import Path

import torch
from kernels import kernel_count
from spikingjelly.activation_based import functional, neuron, surrogate
from spikingjelly.activation_based.model.sew_resnet import sew_resnet18
from timing import compare, duration, header, race, row, size

from eventreid_data import Embedder, TrainSettings, convert, create_model, train
from eventreid_data.demo.figures import draw_dataset
from eventreid_data.models.layers.fusion import fusing
from eventreid_data.training import devices
from eventreid_data.training.memory import activation_bytes
from eventreid_data.training.planning import Request, new_plan
from eventreid_data.training.replay import ReplayedStep
from eventreid_data.training.trainer import Trainer

RANKS = devices.join_ranks()
DEVICE, ON_GPU = RANKS.device, RANKS.device.type == "cuda"
PRECISION = devices.resolved_precision("auto", DEVICE)
RECIPES = {
    "spike-lite": {"model": "spike-lite"},
    "S³CE-Net, tuned": {"model": "s3ce"},
    "S³CE-Net, the paper's recipe": {"recipe": "paper"},
}
GPU_RECIPES = {
    "CMTC, the paper's recipe": {"model": "cmtc", "recipe": "paper", "perceptual_weight": 0}
}


class SpikingJelly(torch.nn.Module):
    """In multi-step mode and channels-last. It picks its fastest kernels for the device itself."""

    def __init__(self):
        super().__init__()
        lif = {"surrogate_function": surrogate.ATan(), "detach_reset": True, "v_threshold": 0.5}
        self.network = sew_resnet18(cnf="ADD", spiking_neuron=neuron.LIFNode, **lif)
        self.network.conv1.weight.data = self.network.conv1.weight.data[:, :2].clone()
        self.network.fc = torch.nn.Identity()
        self.network.to(memory_format=torch.channels_last)
        functional.set_step_mode(self.network, "m")

    def forward(self, clips):
        features = self.network(clips.transpose(0, 1)).mean(0)
        functional.reset_net(self.network)
        return features


def stepper(network):
    optimiser = torch.optim.Adam(network.parameters(), fused=True, capturable=ON_GPU)

    def step(batch):
        with devices.mixed_precision(PRECISION, DEVICE):
            output = network(batch["clips"])
        getattr(output, "embedding", output).float().square().mean().backward()
        optimiser.step()
        optimiser.zero_grad()

    return step


def step_seconds(steps, batch):
    """Of each step, in turns. A GPU runs many at a time, as it does in training."""
    repeats = 20 if ON_GPU else 1

    def timed(step):
        for _ in range(repeats):
            step(batch)
        if ON_GPU:
            torch.cuda.synchronize()

    best = race(*(lambda step=step: timed(step) for step in steps), rounds=5 if ON_GPU else 3)
    return [each / repeats for each in best]


def memory(network, step, batch):
    """On a GPU, a step's peak over what it held before. On the CPU, the saved activations."""
    if not ON_GPU:
        with devices.mixed_precision(PRECISION, DEVICE):
            return activation_bytes(network, batch["clips"])
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    step(batch)
    return torch.cuda.max_memory_allocated() - before


def against_peers():
    ours, relu = (
        create_model(name, 2, recipe="paper").encoder for name in ("sew-resnet18", "resnet18")
    )
    networks = [each.to(DEVICE) for each in (ours, SpikingJelly(), relu)]
    steps = [stepper(each) for each in networks]
    batch = {"clips": torch.poisson(torch.full((16, 8, 2, 128, 64), 0.3)).log1p().to(DEVICE)}
    job, peers = (
        "SEW-ResNet18, a step on 16 clips of 8×128×64",
        ("spikingjelly", "ResNet-18 with ReLU"),
    )

    def table(job, figures, spelled=duration):
        for peer, theirs in zip(peers, figures[1:], strict=True):
            compare(job, figures[0], peer, theirs, spelled)

    table(job, step_seconds(steps, batch))
    table("Its memory", [memory(*each, batch) for each in zip(networks, steps, strict=True)], size)
    if ON_GPU:
        replayed = [ReplayedStep(step, DEVICE) for step in steps]
        table("The same step, with each replayed as a graph", step_seconds(replayed, batch))


def whole_steps(store, work):
    header(
        "A whole training step", "Time", "Loading's share", "Kernels", "Frames embedded a second"
    )
    for name, settings in (RECIPES | GPU_RECIPES if ON_GPU else RECIPES).items():
        steps = 100 if ON_GPU or "lite" in name else 4
        asked = TrainSettings(epochs=2, epoch_steps=steps, **settings)
        plan = new_plan(Request([store], asked, None, DEVICE), work / "run")
        model = plan.run.new_model(plan.spec)
        trainer = Trainer(plan.run, model, plan.clips, RANKS, replayable=True)
        kernels = kernel_count(trainer)
        waiting_s, seconds = timed_epoch(trainer)
        cells = [duration(seconds / trainer.schedule.steps_per_epoch), f"{waiting_s / seconds:.1%}"]
        untrained = train(store, work / name, epochs=0, overwrite=True, **settings)
        row(name, *cells, kernels, f"{embedding_rate(untrained, store):,.0f}")


def timed_epoch(trainer):
    """The second epoch, since the first compiles."""
    trainer.epoch(0, lambda _: None)
    figures = trainer.epoch(1, lambda _: None)
    return figures["loading_seconds"], figures["seconds"]


def embedding_rate(run, store):
    embedder, tracklets = Embedder(run), store.tracklets * 8 if ON_GPU else store.tracklets[:16]
    (seconds,) = race(lambda: embedder.tracklets(store, tracklets), rounds=1)
    return sum(each.frame_count for each in tracklets) / seconds


def run(work):
    if not ON_GPU:
        torch.set_num_threads(1)
    if not (work / "figures").exists():
        draw_dataset(work / "figures")
    store = convert("folder", work / "figures", work / "figures-store", workers=1)
    with devices.tuned_for_speed(DEVICE), fusing(True):
        against_peers()
        whole_steps(store, work)


if __name__ == "__main__":
    start = time.perf_counter()
    print(f"{devices.device_name(DEVICE)}, {PRECISION}, torch {torch.__version__}")
    header("Job", "Ours", "Against", "Theirs", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        run(Path(folder))
    print(f"\nThat took {duration(time.perf_counter() - start)}.")
