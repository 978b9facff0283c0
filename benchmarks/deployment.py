"""The time to embed one clip in onnxruntime, beside PyTorch, each on one thread.

The networks have their default settings and untrained weights, which take as long as trained ones.
A clip is four frames of 128 by 64 pixels for S³CE-Net and ResNet-18, and three for spike-lite.
"""

import onnxruntime
import torch
from timing import compare, race

from eventreid_data.export.onnx_graph import INPUT, traced
from eventreid_data.models import create_model

CLIP_LENGTHS = {"spike-lite": 3, "resnet18": 4, "s3ce": 4}


@torch.no_grad()
def one_clip(name, length, work):
    model = create_model(name, 2, 128, 64, pretrained=False).eval()
    clips = torch.poisson(torch.full((2, length, 2, 128, 64), 0.3))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(traced(model, clips, {}, work), options)
    ours, theirs = race(
        lambda: session.run(None, {INPUT: clips[:1].numpy()}), lambda: model(clips[:1]), rounds=9
    )
    compare(f"one clip through {name}, as ONNX", ours, "PyTorch", theirs)


def run(work):
    torch.set_num_threads(1)
    for name, length in CLIP_LENGTHS.items():
        one_clip(name, length, work)
