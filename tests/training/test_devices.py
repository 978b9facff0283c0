"""Training off the CPU. The meta device stands in for a GPU; `pytest -m gpu` uses a real one.

A meta tensor holds no values, so any step that reads one back to the host raises.
"""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from eventreid_data import (
    Embedder,
    InputError,
    TrainSettings,
    create_model,
    evaluate,
    load_run,
    open_store,
    train,
)
from eventreid_data.models import MODELS
from eventreid_data.models.layers.fusion import fusing
from eventreid_data.models.layers.lif import NormLIF
from eventreid_data.models.layers.timeline import Timeline
from eventreid_data.models.streaming import Streamer
from eventreid_data.training import devices
from eventreid_data.training.planning import Request, new_plan
from eventreid_data.training.trainer import Trainer

GPU = pytest.param(
    "cuda",
    marks=[
        pytest.mark.gpu,
        pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"),
    ],
)
TINY = {"clip_len": 2, "people_per_batch": 2, "epoch_steps": 1, "virtual_motion": 0}
EVERY_AUGMENTATION = {"augment": "flip,shift,zoom,erase,reverse,gain"}
SMALL_CMTC = {"backbone": "resnet18", "perceptual_weight": 0}
CASES = {name: {"model": name} for name in MODELS} | {
    "cmtc": {"model": "cmtc", "eventnet": "grey", **SMALL_CMTC},
    "agw": {"model": "agw", "recipe": "paper", "height": 96, "width": 48, **SMALL_CMTC},
    "s3ce": EVERY_AUGMENTATION,
    "paper": {"recipe": "paper", "clips_per_person": 2},
}


def own_module():
    return nn.Sequential(nn.AdaptiveAvgPool3d((2, 8, 4)), nn.Flatten(), nn.LazyLinear(32))


class OnOneDevice(TorchDispatchMode):
    """torch lets some operations take CPU tensors beside a GPU's, at the price of a wait."""

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        tensors = [each for each in tree_leaves((arguments, options)) if torch.is_tensor(each)]
        assert len({each.device for each in tensors if each.ndim}) < 2, operation
        return operation(*arguments, **options or {})


def trainer_on(device, store, tmp_path, module=None, replayable=False, **settings):
    ranks = devices.join_ranks("auto" if device == "meta" else device)
    request = Request([open_store(store)], TrainSettings(**TINY | settings), module, ranks.device)
    plan = new_plan(request, tmp_path)
    torch.manual_seed(0)
    model = plan.run.new_model(plan.spec)
    return plan, Trainer(plan.run, model, plan.clips, ranks, replayable=replayable)


@pytest.fixture
def meta(monkeypatch):
    monkeypatch.setenv("ACCELERATE_TORCH_DEVICE", "meta")


@pytest.mark.parametrize("case", [*CASES, "own"])
@pytest.mark.usefixtures("meta")
def test_a_step_stays_on_its_device_and_never_waits(store, tmp_path, case):
    module = own_module() if case == "own" else None
    plan, trainer = trainer_on("meta", store, tmp_path, module, **CASES.get(case, {}))
    batch = {name: each.to("meta") for name, each in next(trainer.batches(0)).items()}
    with OnOneDevice():
        assert trainer.step(batch)["loss"].is_meta
        clips = torch.zeros(2, 2, plan.run.data.channels, *trainer.model.size, device="meta")
        with torch.no_grad():
            assert trainer.model.eval()(clips).embedding.is_meta
        if getattr(trainer.model.encoder, "can_stream", False):
            streamer = Streamer(trainer.model, 2)
            assert streamer.step(clips[:, 1], streamer.step(clips[:, 0])[1])[0].is_meta


@pytest.mark.usefixtures("meta")
def test_a_resumed_step_never_waits_either(store, tmp_path):
    plan, first = trainer_on("meta", store, tmp_path, model="spike-lite")
    first.step(next(first.batches(0)))
    saved = {name: torch.ones(each.shape) for name, each in first.optimiser_tensors().items()}
    assert saved
    resumed = Trainer(
        replace(plan.run, tensors=saved), first.model, plan.clips, devices.join_ranks()
    )
    assert resumed.step(next(resumed.batches(1)))["loss"].is_meta


def test_counts_travel_as_small_integers_at_the_stored_size(store, tmp_path):
    _, trainer = trainer_on("cpu", store, tmp_path, model="test_resnet", height=256, width=128)
    counts = next(trainer.batches(0))["counts"]
    assert (counts.dtype, counts.shape) == (torch.uint8, (4, 2, 2, 64, 64))


def test_workers_keep_to_the_cores_that_slurm_grants(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "6")
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    assert devices.loader_workers(torch.device("cuda"), None) == 2


@pytest.mark.parametrize("device", ["cpu", GPU])
def test_the_fused_neuron_equals_the_plain_one(device):
    torch.manual_seed(0)
    inputs, grads = torch.randn(2, 12, 16, 6, 5, dtype=torch.float64)
    results = []
    for where, fused in (("cpu", False), (device, True)):
        layer = NormLIF(16, 2.0, 0.5).to(where, torch.float64)
        given = inputs.to(where).requires_grad_()
        spikes = layer(given, Timeline(3, fused=fused))
        back = torch.autograd.grad(spikes, [given, *layer.parameters()], grads.to(where))
        results.append([each.cpu() for each in (spikes, layer.running_var, *back)])
    assert 0.05 < results[0][0].mean() < 0.5
    torch.testing.assert_close(*results)


def test_neurons_train_where_nothing_can_be_compiled(monkeypatch):
    from eventreid_data.models.layers.fusion import Fusable

    def no_compiler(*arguments):
        raise RuntimeError("No working C++ compiler found")

    monkeypatch.setattr(Fusable, "_run_compiled", no_compiler)
    monkeypatch.setattr(Fusable, "_devices_without_compiler", set())
    model, clips = create_model("sew-resnet18", 3, 32, 32), torch.rand(2, 2, 2, 32, 32)
    with fusing(True):
        fallen_back = model(clips).embedding
    assert torch.equal(fallen_back, model(clips).embedding)


@pytest.mark.parametrize("device", [GPU])
@pytest.mark.parametrize("name", ["s3ce", "spike-lite", "cmtc", "resnet18"])
def test_a_gpu_agrees_with_the_cpu(device, name):
    """In float64, since in float32 another order of sums may flip a spike."""
    torch.manual_seed(0)
    model = create_model(name, 3, 64, 64, **SMALL_CMTC if name == "cmtc" else {}).double()
    clips, results = torch.poisson(torch.full((4, 3, 2, 64, 64), 0.5)), []
    for network in (copy.deepcopy(model).to(device), model):
        given = clips.to(network.classifier.weight)
        network(given).logits[0].square().sum().backward()
        first = next(network.parameters())
        results.append([first.grad.cpu(), network.eval()(given).embedding.detach().cpu()])
    torch.testing.assert_close(*results, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("device", [GPU])
@pytest.mark.parametrize("case", [*CASES, "own"])
def test_a_real_step_never_waits(store, tmp_path, device, case):
    module = own_module() if case == "own" else None
    _, trainer = trainer_on(device, store, tmp_path, module, epochs=9, **CASES.get(case, {}))
    batches = trainer.batches(0)
    trainer.step(next(batches))
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = trainer.step(next(batches))["loss"]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()


@pytest.mark.parametrize("device", [GPU])
def test_a_replayed_step_learns_as_a_plain_one_does(store, tmp_path, device):
    settings = {"model": "resnet18", "precision": "no", "epochs": 4, "lr": 1e-4}
    losses = []
    for replayable in (False, True):
        _, trainer = trainer_on(device, store, tmp_path, None, replayable, **settings)
        losses.append([trainer.epoch(epoch, lambda _: None)["loss"] for epoch in range(4)])
    assert losses[1] == pytest.approx(losses[0], rel=0.05)


@pytest.mark.parametrize("device", ["cpu", GPU])
@pytest.mark.parametrize("precision", ["no", "bf16", "fp16"])
def test_each_precision_learns_resumes_and_scores(store, tmp_path, monkeypatch, device, precision):
    settings = TINY | {"model": "spike-lite", "features": 8, "epochs": 4, "epoch_steps": 10}
    settings |= {"device": device, "precision": precision, "people_per_batch": 4}
    if (device, precision) == ("cpu", "fp16"):
        with pytest.raises(InputError, match="needs a GPU"):
            train(store, tmp_path, **settings)
        return
    with monkeypatch.context() as patch:
        epoch = Trainer.epoch
        patch.setattr(
            Trainer, "epoch", lambda self, n, advance: 1 / (1 - n) and epoch(self, n, advance)
        )
        with pytest.raises(ZeroDivisionError):
            train(store, tmp_path, **settings)
    history = train(store, tmp_path, device=device).history
    assert load_run(tmp_path).settings.precision == precision
    assert history[-1]["cross_entropy"] < history[0]["cross_entropy"]
    here, on_cpu = (Embedder(tmp_path, each).tracklets(store) for each in (device, "cpu"))
    assert np.linalg.norm(here - on_cpu) < 0.3 * np.linalg.norm(on_cpu)
    assert evaluate(tmp_path, device=device).score.queries == 8


@pytest.mark.parametrize("device", [GPU])
def test_a_module_that_is_on_the_gpu_already_trains(store, tmp_path, device):
    module = own_module().to(device)
    run = train(store, tmp_path, module=module, epochs=2, workers=2, **TINY)
    assert evaluate(run, module=module).score.queries == 8
