"""CMTC's blocks against its equations, one frame at a time."""

import math

import pytest
import timm
import torch
from safetensors.torch import save_file

from eventreid_data import open_store
from eventreid_data.models import create_model
from eventreid_data.models.bundled.cmtc.agw import GeneralisedMean, NonLocal
from eventreid_data.models.bundled.cmtc.collaboration import CMF, CMS, CTA, CTI
from eventreid_data.models.bundled.cmtc.eventnet import event_net
from eventreid_data.models.bundled.cmtc.reconstruction import ReconstructionLoss

CHANNELS, STEPS = 16, 3


@pytest.fixture
def maps():
    """Draws two clips of feature maps."""
    torch.manual_seed(0)
    return lambda channels=CHANNELS: torch.randn(2 * STEPS, channels, 3, 2, dtype=torch.float64)


def projected(layer, frame):
    """A 1×1 convolution as a matrix product, `(places, channels)`."""
    return frame.flatten(1).T @ layer.weight.flatten(1).T + (
        0 if layer.bias is None else layer.bias
    )


def weights_of(query, key):
    return (query @ key.T / math.sqrt(key.shape[1])).softmax(1)


def test_cms(maps):
    block, pair = CMS(CHANNELS).double(), (maps(), maps())
    for side, got in enumerate(block(*pair)):
        for frame, own in enumerate(pair[side]):
            query = projected(block.query, pair[0][frame] - pair[1][frame])
            weights = weights_of(query, projected(block.keys[side], own))
            expected = weights @ projected(block.values[side], own)
            torch.testing.assert_close(got[frame].flatten(1).T, expected)


def test_cmf(maps):
    block, plain, synchronised = CMF(CHANNELS).double(), [maps(), maps()], [maps(), maps()]

    def emphasised(layers, frame):
        pooled = layers.channel(frame.mean((1, 2))) + layers.channel(frame.amax((1, 2)))
        frame = frame * pooled.sigmoid()[:, None, None]
        return frame * layers.spatial(torch.stack([frame.mean(0), frame.amax(0)])).sigmoid()

    for frame, got in enumerate(block(plain, synchronised)):
        weighted = []
        for side in (0, 1):
            own, other = synchronised[side][frame], plain[1 - side][frame]
            gate = projected(block.gates[side], torch.cat([own, other])).sigmoid().mean()
            weighted.append(own * gate)
        alpha = weighted[1] + emphasised(block.emphases[0], weighted[0])
        beta = weighted[0] + emphasised(block.emphases[1], weighted[1])
        torch.testing.assert_close(got, torch.cat([alpha, beta]))


def test_cta(maps):
    block, pair = CTA(CHANNELS).double(), (maps(), maps())
    got = block(*pair, STEPS)
    for frame, following in enumerate([1, 2, 2, 4, 5, 5]):
        event, auxiliary = (
            weights_of(projected(query, own[frame]), projected(key, own[following]))
            for query, key, own in zip(block.queries, block.keys, pair, strict=True)
        )
        joint = event * auxiliary / (event * auxiliary).sum(1, keepdim=True)
        for side in (0, 1):
            expected = joint @ projected(block.values[side], pair[side][following])
            torch.testing.assert_close(got[side][frame].flatten(1).T, expected)


def test_cti(maps):
    block, fused, neighbours = CTI(CHANNELS).double(), maps(2 * CHANNELS), [maps(), maps()]
    for frame, got in enumerate(block(fused, neighbours)):
        narrow, parts = projected(block.narrow, fused[frame]).T, []
        for layer, neighbour in zip(block.weights, neighbours, strict=True):
            tokens = neighbour[frame].flatten(1)
            weights = projected(layer, torch.cat([narrow, tokens]).mean(1, keepdim=True))
            parts.append((narrow + tokens) * weights.T)
        torch.testing.assert_close(got.flatten(1), torch.cat(parts))


def test_the_parts_of_agw(maps):
    block, inputs = NonLocal(CHANNELS).double().eval(), maps()
    for frame, got in zip(inputs, block(inputs), strict=True):
        query, key, value = projected(block.qkv, frame).chunk(3, 1)
        mixed = (query @ key.T / len(key) @ value).T.reshape(1, -1, 3, 2)
        torch.testing.assert_close(got, frame + block.norm(block.output(mixed))[0])
    pooled = GeneralisedMean()(torch.tensor([1.0, 2.0]).view(1, 1, 1, 2))
    assert pooled.item() == pytest.approx(4.5 ** (1 / 3))


@pytest.mark.parametrize(("mc", "tc"), [(True, True), (True, False), (False, True), (False, False)])
def test_every_parameter_gets_a_gradient(mc, tc):
    torch.manual_seed(0)
    model = create_model("cmtc", 5, 64, 32, backbone="resnet18", mc=mc, tc=tc)
    optimiser, inputs = torch.optim.Adam(model.parameters()), torch.rand(3, 2, 2, 64, 32)
    for _ in range(2):  # timm starts each residual branch at zero, which the first step undoes
        optimiser.zero_grad()
        model(inputs).logits[0].square().sum().backward()
        optimiser.step()
    assert [name for name, each in model.named_parameters() if not each.grad.any()] == []


def test_eventnet_learns_to_draw_where_the_contours_are(store):
    torch.manual_seed(0)
    store = open_store(store)
    seen, unseen = (
        torch.from_numpy(store.frames(each.key, dtype="float32")).log1p()
        for each in store.tracklets[::15]
    )
    network, loss = event_net(2, 2), ReconstructionLoss(0, "")
    optimiser = torch.optim.Adam(network.parameters(), 3e-3)
    for _ in range(60):
        optimiser.zero_grad()
        loss(network(seen), seen)["mse"].backward()
        optimiser.step()
    drawn = network(unseen)
    assert drawn[unseen > 0].mean() > 4 * drawn[unseen == 0].abs().mean()


def test_the_perceptual_loss_compares_vgg_features(tmp_path, monkeypatch):
    small = {"num_classes": 1, "mlp_ratio": 1 / 64}  # its classifier is nine tenths of VGG
    vgg = timm.create_model("vgg16", **small)
    save_file(vgg.state_dict(), path := tmp_path / "vgg.safetensors")
    create = timm.create_model
    monkeypatch.setattr(timm, "create_model", lambda *a, **k: create(*a, **k, mlp_ratio=1 / 64))
    a, b = torch.rand(2, 1, 3, 16, 16)
    loss = ReconstructionLoss(0.5, str(path))
    loss.load_vgg(3, a.device)
    parts = loss(a, b)
    torch.testing.assert_close(parts["mse"], (a - b).square().mean())
    expected = (vgg.features[:9](a) - vgg.features[:9](b)).square().mean() / 2
    torch.testing.assert_close(parts["perceptual"], expected)
