from pathlib import Path
from typing import Any

import click
import cloup

from . import _box_options as box_options
from . import _frame_options as frame_options
from . import _options as options
from . import _recording_options as recording_options
from . import _store_options as store_options
from ._summary import build_and_report

_ONLY_WITH_DETECT = ("confidence", "run", "model", "device", "video", "homography")


@cloup.command()
@click.argument("recording", metavar="RECORDING_OR_MANIFEST", type=options.PATH)
@options.output("Write the store to this folder.")
@box_options.boxes
@cloup.option_group(
    "Detection",
    box_options.DETECT,
    box_options.CONFIDENCE,
    cloup.option(
        "--run",
        type=options.PATH,
        help="Also join and split tracks by looks, with this trained run.",
    ),
    cloup.option(
        "--model", metavar="FILE.py:NAME", help="That run's network, if it is one of your own."
    ),
    cloup.option(
        "--video", type=options.PATH, help="Detect in this synchronised video, not in the events."
    ),
    cloup.option(
        "--homography",
        type=options.PATH,
        help="Map the video's pixels to the sensor's by the nine numbers in this file.",
    ),
    options.device,
)
@cloup.option_group(
    "Tracklets",
    cloup.option("--camera", default="1", help="The recording comes from this camera."),
    cloup.option("--pad", default=0.0, help="Add this fraction of a box on each side."),
    cloup.option(
        "--max-gap-ms", default=1000.0, help="Fill shorter gaps in a track, and split longer ones."
    ),
    cloup.option("--min-ms", default=0.0, help="Drop tracklets that are shorter than this."),
)
@cloup.option_group(
    "Noise",
    cloup.option(
        "--hot-pixels", is_flag=True, help="Drop pixels that fire far more than their neighbours."
    ),
    cloup.option(
        "--denoise-ms", type=float, help="Drop events that follow no neighbour's within this time."
    ),
)
@recording_options.reading
@frame_options.size
@frame_options.windows
@store_options.store_contents
@store_options.running
def crop(recording: Path, output: Path, detect: str | None, **values: Any) -> None:
    """Cut people out of real recordings, into a store.

    Give a recording with --boxes or --detect, or a CSV manifest of many recordings. The boxes are
    checked against the events, which also settle their rate and offset if you give none.
    """
    from eventreid_data.boxes.manifest import is_manifest
    from eventreid_data.pipeline.crop import crop, share_in_boxes
    from eventreid_data.tracklets import parse_id

    if detect:
        options.refuse_given(["boxes", "image_height"], "and --detect exclude each other")
        values |= _looks(values.pop("run"), values.pop("model"), values["device"])
    else:
        options.refuse_given(_ONLY_WITH_DETECT, "needs --detect")
        options.take(values, *_ONLY_WITH_DETECT)
    if is_manifest(recording):
        options.refuse_given(["camera"], "applies to one recording; a manifest has a column for it")
    values["camera"] = parse_id(values["camera"])
    values["windows"] = frame_options.take_windows(values)
    build_and_report(
        lambda: crop(recording, output, detect=detect, progress=True, **values),
        lambda store: {"in boxes": share} if (share := share_in_boxes(store)) else {},
    )


def _looks(run: Path | None, model: str | None, device: str) -> options.Values:
    """The keywords that let `crop` compare people's looks."""
    if run is None:
        options.refuse_given(["model"], "needs --run")
        return {}
    from eventreid_data._support.files import checksum
    from eventreid_data.evaluation.embeddings import Embedder
    from eventreid_data.training.folders import CHECKPOINT

    embedder = Embedder(run, device, module=model)
    checkpoint = run / CHECKPOINT if run.is_dir() else run
    return {"embed": embedder.events, "embed_name": checksum(checkpoint)}
