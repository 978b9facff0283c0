"""Reading the record of a version-1 checkpoint as today's."""

from typing import Any

# What version 1 did, where it had no setting for it.
_IMPLIED_SETTINGS = {
    "from_run": "",
    "eval_every": 0,
    "keep_best": False,
    "virtual_motion": 0.0,
    "epoch_steps": 1,
    "optimiser": "adam",
    "mirror": False,
    "whitening": 0,
    "normalise_rgb": False,
}


def from_version_1(record: dict[str, Any], tensors: dict[str, Any]) -> dict[str, Any]:
    """The same run in the fields of version 2. Its tensors need no change."""
    old, data = record["settings"], record["data"]
    # Version 1 listed every model's settings, with None for those that did not apply.
    settings = {name: value for name, value in old.items() if value is not None}
    settings |= _IMPLIED_SETTINGS | {"weights": old["weights"] or ""}
    if "eventnet" in settings:
        settings["vgg_weights"] = old["vgg_weights"] or ""
    else:
        settings.pop("vgg_weights", None)
        del settings["perceptual_weight"]
    if "ssam" in settings or settings["model"] in ("resnet18", "resnet50"):
        settings |= {"stripes": 1, "pooled_stages": 1}
    frame_us = data["windows"]["window_us"]
    statistics = ("running_mean", "running_var", "num_batches_tracked")
    weights = [
        tensor
        for name, tensor in tensors.items()
        if name.startswith(("model/encoder", "model/neck")) and not name.endswith(statistics)
    ]
    return {
        "settings": settings,
        "history": record["history"],
        "parameters": sum(tensor.numel() for tensor in weights),
        "data": {
            "stores": [data["store"]],
            "source": data["source"],
            "channels": data["channels"],
            "kind": {
                "origin": None,
                "windows": data["windows"],
                "frame_us": frame_us,
                "sensor": None,
            },
            "classes": len(data["people"]),
            "names": {data["source"]: data["people"]},
            "fingerprints": data["fingerprints"],
            "digest": data["digest"],
            "validation_people": data["validation_people"],
            "used_pictures": old["eventnet"] == "grey",
        },
    }
