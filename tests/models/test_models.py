"""Networks against spikingjelly, and against plain loops written from the papers' equations."""

import itertools
import math
from functools import partial

import numpy as np
import pytest
import timm
import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from scipy.linalg import sqrtm
from spikingjelly.activation_based import functional, neuron, surrogate
from spikingjelly.activation_based.model import sew_resnet
from torch.utils._python_dispatch import TorchDispatchMode
from torchvision.transforms.functional import normalize

from eventreid_data import InputError, TrainSettings
from eventreid_data.models import MODELS, create_model
from eventreid_data.models.bundled.s3ce.ssam import SSAM
from eventreid_data.models.bundled.s3ce.stfs import spatial_samples, temporal_samples
from eventreid_data.models.bundled.spike_lite.network import IntegerSpikes
from eventreid_data.models.layers.lif import NormLIF
from eventreid_data.models.layers.timeline import Timeline
from eventreid_data.models.streaming import Streamer
from eventreid_data.models.whitening import Whitening

THEIR_LIF = {"surrogate_function": surrogate.ATan(), "detach_reset": True, "v_reset": 0.0}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def clips(batch=2, steps=3, height=64, width=64, channels=2):
    return torch.poisson(torch.full((batch, steps, channels, height, width), 0.5))


def warmed(name="s3ce", **settings):
    """In eval mode, after one batch."""
    model = create_model(name, 5, 64, 64, **settings)
    with torch.no_grad():
        model(clips(4))
    return model.eval()


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize(("tau", "threshold"), [(2.0, 1.0), (3.5, 0.4)])
def test_lif_matches_spikingjelly(tau, threshold, training):
    ours = NormLIF(3, tau, threshold).double().train(training)
    norm = torch.nn.BatchNorm2d(3, momentum=1).double().train(training)
    theirs = neuron.LIFNode(tau, v_threshold=threshold, step_mode="m", **THEIR_LIF)
    for layer in (ours, norm):
        layer.weight.data = torch.tensor([3.0, -2.0, 1.5]).double()
    inputs = torch.randn(12, 3, 5, 4, dtype=torch.float64, requires_grad=True)
    weights = torch.randn_like(inputs)

    got = ours(inputs, Timeline(6))
    expected = theirs(norm(inputs).unflatten(0, (6, 2))).flatten(0, 1)
    assert torch.equal(got, expected)
    assert 0.05 < got.mean() < 0.5
    torch.testing.assert_close(
        torch.autograd.grad(got, [inputs, *ours.parameters()], weights),
        torch.autograd.grad(expected, [inputs, *norm.parameters()], weights),
    )
    torch.testing.assert_close(ours.running_var, norm.running_var)


def test_the_backbone_matches_spikingjelly():
    ours = create_model("sew-resnet18", 5, 32, 32, threshold=1, recipe="paper").encoder.double()
    theirs = sew_resnet.sew_resnet18(cnf="ADD", spiking_neuron=neuron.LIFNode, **THEIR_LIF)
    theirs.conv1.weight.data, theirs.conv1.in_channels = ours.conv1.weight.data, 2
    theirs.fc = torch.nn.Identity()
    theirs.double().load_state_dict(ours.state_dict())
    functional.set_step_mode(theirs, "m")
    inputs, weights = clips(3, 4, 32, 32).double(), torch.randn(3, 512).double()

    got, expected = ours(inputs).embedding, theirs(inputs.transpose(0, 1)).mean(0)
    assert got.any()
    assert torch.equal(got, expected)
    got.backward(weights)
    expected.backward(weights)
    grads = [{name: p.grad for name, p in net.named_parameters()} for net in (ours, theirs)]
    torch.testing.assert_close(*grads, rtol=1e-6, atol=1e-6)


def plain_lif(currents):
    potential, spikes = torch.zeros_like(currents[0]), []
    for current in currents:
        potential = potential + (current - potential) / 2
        spikes.append((potential >= 1).double())
        potential = potential * (1 - spikes[-1])
    return torch.stack(spikes)


@pytest.mark.parametrize("attention", ["causal", "literal", "full"])
def test_ssam_matches_a_plain_loop(attention):
    steps, batch, channels, height, width = 4, 2, 6, 3, 2
    block = SSAM(channels, height, width, attention, NormLIF).double()
    for parameter in block.parameters():
        parameter.data.normal_(0, 2)
    inputs = torch.rand(steps * batch, channels, height, width).round().double()

    def fire(maps, norm):
        normalised = F.batch_norm(maps, None, None, norm.weight, norm.bias, training=True)
        return plain_lif(normalised.unflatten(0, (steps, batch)))

    query, key, value = fire(block.qkv(inputs), block.qkv_neurons).flatten(3).mT.chunk(3, -1)
    places = list(itertools.product(range(height), range(width)))
    table = block.bias.table.view(2 * height - 1, 2 * width - 1)
    bias = torch.tensor(
        [
            [table[y - v + height - 1, x - u + width - 1].item() for v, u in places]
            for y, x in places
        ],
        dtype=torch.float64,
    )
    fused = torch.zeros_like(value)
    for now, other, clip in itertools.product(range(steps), range(steps), range(batch)):
        if other <= now or attention == "full":
            asks, answers = (other, now) if attention == "literal" else (now, other)
            scores = query[asks, clip] @ key[answers, clip].T / math.sqrt(channels)
            fused[now, clip] += (scores + bias * (other == now)).softmax(-1) @ value[answers, clip]
    attended = fire(fused.mT.reshape(inputs.shape), block.output_neurons).flatten(0, 1)

    torch.testing.assert_close(block.attend(query, key, value), fused)
    assert attended.any()
    assert torch.equal(block(inputs, Timeline(steps)), inputs + attended)


def test_ssam_never_holds_the_whole_matrix():
    steps, places, sizes = 8, 16 * 8, []

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, arguments=(), options=None):
            result = operation(*arguments, **options or {})
            sizes.extend([result.numel()] if isinstance(result, torch.Tensor) else [])
            return result

    with Watch():
        block = SSAM(8, 16, 8, "causal", NormLIF)
        block(torch.rand(steps, 8, 16, 8), Timeline(steps)).sum().backward()
    assert max(sizes) <= steps * places**2


def test_ssam_fires_and_learns_in_training():
    model, rates = create_model("s3ce", 5, 64, 64), []
    for block in model.encoder.ssam.values():
        block.output_neurons.register_forward_hook(lambda *call: rates.append(call[2].mean()))
    model(clips(4, 4)).logits[0].square().sum().backward()
    assert len(rates) == 2
    assert min(rates) > 0.01
    assert all(parameter.grad.any() for parameter in model.encoder.ssam.parameters())


@pytest.mark.parametrize(("attention", "causal"), [("causal", 1), ("literal", 1), ("full", 0)])
def test_a_later_frame_never_changes_an_earlier_step(attention, causal):
    encoder, before = warmed(attention=attention).encoder, clips(1, 4)
    after = torch.cat([before[:, :3], clips(1, 1)], 1)
    first, second = (
        encoder.feature_maps(each.log1p(), Timeline(4))[-1] for each in (before, after)
    )
    assert not torch.equal(first[3], second[3])
    assert torch.equal(first[:3], second[:3]) == causal


def test_stfs_adds_no_parameters_and_never_pools_an_empty_patch():
    with_it, without = (create_model("s3ce", 5, stfs=each) for each in ("both", "off"))
    assert with_it.state_dict().keys() == without.state_dict().keys()
    for height, width in [(2, 2), (4, 2), (8, 4)] * 20:
        assert torch.allclose(
            spatial_samples(torch.ones(3, 1, 1, height, width)), torch.ones(4, 1, 1)
        )
    steps = temporal_samples(torch.arange(8.0).view(8, 1, 1, 1, 1))
    assert len(steps) == len(steps.unique()) == 4
    with pytest.raises(InputError, match="at least 64×64"):
        create_model("s3ce", 5, 128, 32, stfs="both")


def test_no_state_outlives_a_call():
    model, a, b = warmed(), clips(1), clips(1)
    first, other, again = (model(each).embedding for each in (a, b, a))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    for batch in (4, 3):
        output = model.train()(clips(batch))
        output.logits[0].sum().backward()
        assert output.embedding.shape == (batch, model.classifier.in_features)


@pytest.mark.parametrize("name", [*MODELS, "mobilenetv3_small_050", "test_vit"])
def test_every_model_keeps_the_contract(name):
    modality = TrainSettings(name).modality
    channels = 5 if modality == "both" else 2
    model = create_model(name, 7, 64, 64, channels=channels, modality=modality)
    inputs = clips(2, 2, channels=channels)
    output = model(inputs)
    assert output.logits[0].shape[1:] == (2, 7)
    sum(each.square().sum() for each in (*output.logits, *output.branches)).backward()
    assert [name for name, each in model.named_parameters() if each.grad is None] == []
    with torch.no_grad():
        together, alone = (model.eval()(each).embedding for each in (inputs, inputs[:1]))
    assert together.shape == output.embedding.shape
    torch.testing.assert_close(together[:1], alone, rtol=1e-3, atol=1e-3)


def test_backbone_weights_load_from_a_file(tmp_path):
    weights = timm.create_model("resnet18").state_dict()
    save_file(weights, path := tmp_path / "weights.safetensors")
    for name, prefix in (("s3ce", ""), ("resnet18", "network.")):
        loaded = create_model(name, 5, pretrained=str(path)).encoder.state_dict()
        assert torch.equal(
            loaded[f"{prefix}layer3.1.conv2.weight"], weights["layer3.1.conv2.weight"]
        )
    with pytest.raises(InputError, match="gave no weights for resnet50"):
        create_model("resnet50", 5, pretrained=str(path))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (partial(create_model, "resnet17", 5), "no model resnet17"),
        (partial(create_model, "resnet18", 5, ssam="off"), "has no setting ssam"),
        (lambda: create_model("s3ce", 5)(clips()), "height and width"),
        (lambda: Streamer(create_model("s3ce", 5, attention="full"), 8), "can stream"),
    ],
)
def test_misuse_names_the_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


@pytest.mark.parametrize(
    "settings",
    [{}, {"attention": "literal", "recipe": "paper"}, {"name": "spike-lite", "stack": 2}],
)
def test_streaming_equals_the_whole_clip_and_stays_bounded(settings):
    model, frames = warmed(**settings).double(), clips(2, 6).double()
    streamer, state = Streamer(model, clip_len=3), None
    for step in range(6):
        embedding, state = streamer.step(frames[:, step], state)
        assert (state.memory is None) == (step % 3 == 2)
        if step < 3:
            torch.testing.assert_close(embedding, model(frames[:, : step + 1]).embedding)
    whole = model(frames.unflatten(1, (2, 3)).flatten(0, 1)).embedding.unflatten(0, (2, 2))
    assert whole.std(0).any()
    torch.testing.assert_close(embedding, whole.mean(1))


@pytest.mark.parametrize("name", ["s3ce", "spike-lite"])
def test_a_new_network_is_alive_after_one_batch(name):
    features = warmed(name).features(clips(4))
    assert (features > 0).float().mean() > 0.2


def test_integer_spikes_are_those_of_a_binary_neuron_and_of_spikingjelly():
    layer = IntegerSpikes(3, binary_steps=4)
    inputs = torch.randn(8, 3, 5, 5, requires_grad=True)
    layer.weight.data.fill_(3)
    currents = F.batch_norm(inputs, None, None, layer.weight, layer.bias, training=True)
    potential, unrolled = currents.detach() + 0.5, 0
    for _ in range(4):
        fired = (potential >= 1).float()
        potential, unrolled = potential - fired, unrolled + fired
    got = layer(inputs)
    assert got.unique().tolist() == [0, 1, 2, 3, 4]
    assert torch.equal(got, unrolled)
    assert torch.equal(got, neuron.ILIFNode()(currents))
    grads = torch.randn_like(got)
    expected = torch.autograd.grad(currents.clamp(0, 4), inputs, grads)
    torch.testing.assert_close(torch.autograd.grad(got, inputs, grads), expected)


def test_the_mirror_image_has_the_same_embedding():
    model, inputs = warmed("spike-lite"), clips()
    assert torch.equal(model(inputs).embedding, model(inputs.flip(-1)).embedding)


def test_whitening_matches_the_inverse_root_of_the_covariance():
    people = torch.arange(5).repeat(40)
    noise = torch.randn(200, 6) * torch.tensor([9.0, 3, 1, 1, 1, 1])
    embeddings, whitening = 5 * torch.randn(5, 6)[people] + noise, Whitening(6, 6)
    assert torch.equal(whitening(embeddings), embeddings)
    whitening.fit(embeddings, people)
    deviations = torch.cat([noise[people == k] - noise[people == k].mean(0) for k in range(5)])
    covariance = (deviations.T @ deviations).numpy()
    relative = covariance / (covariance.trace() / 6) + np.eye(6)
    expected = embeddings.numpy() @ np.linalg.inv(sqrtm(relative))
    assert whitening(embeddings).numpy() == pytest.approx(expected, abs=1e-3)


def test_colours_are_normalised_as_the_backbone_expects():
    frames = torch.rand(1, 1, 5, 8, 8)
    scaled = create_model("test_resnet", 2, channels=5, modality="both", scaling="log").scaled(
        frames
    )
    config = timm.get_pretrained_cfg("test_resnet")
    torch.testing.assert_close(scaled[0, 0, :2], frames[0, 0, :2].log1p())
    torch.testing.assert_close(
        scaled[0, 0, 2:], normalize(frames[0, 0, 2:], config.mean, config.std)
    )


@pytest.mark.parametrize("prefix", ["module.", "backbone.body.", "model/encoder.network."])
@pytest.mark.parametrize("channels", [2, 3])
def test_weights_load_whole_under_any_prefix_or_are_refused(tmp_path, prefix, channels):
    weights = timm.create_model("test_resnet", in_chans=channels).state_dict()
    named, path = {prefix + name: each for name, each in weights.items()}, tmp_path / "mine.pth"
    torch.save({"state_dict": named}, path)
    loaded = create_model("test_resnet", 5, pretrained=str(path)).encoder.network.state_dict()
    skipped = ["conv1.0.weight"] if channels == 3 else []
    assert all(
        torch.equal(each, weights[name]) for name, each in loaded.items() if name not in skipped
    )
    del named[prefix + "layer2.0.conv1.weight"]
    torch.save(named, path)
    with pytest.raises(InputError, match=r"lacks 1 of \d+ tensors, such as layer2.0.conv1.weight"):
        create_model("test_resnet", 5, pretrained=str(path))


def test_each_of_two_streams_names_the_person_alone():
    model = create_model(
        "two-stream", 3, 64, 64, channels=5, modality="both", event_encoder="spike-lite"
    )
    inputs = clips(channels=5)
    other_colours = torch.cat([inputs[:, :, :2], clips(channels=3)], dim=2)
    first, second = (model(each).logits[0] for each in (inputs, other_colours))
    assert [torch.equal(*pair) for pair in zip(first, second, strict=True)] == [True] * 4 + [
        False
    ] * 4
