from pathlib import Path
from typing import Any

import click
import cloup

from . import _box_options as box_options
from . import _options as options
from . import _recording_options as recording_options


@cloup.command()
@click.argument("path", metavar="STORE_OR_RECORDING", type=options.PATH)
@options.output("Write a contact sheet (.png, .jpg) or an animation (.gif, .mp4) to this file.")
@cloup.option_group(
    "What is shown",
    cloup.option(
        "--key",
        "keys",
        multiple=True,
        help="Show this tracklet of a store; it may be repeated.  [default: twelve of them]",
    ),
    cloup.option(
        "--frames",
        type=click.IntRange(1, 64),
        default=8,
        help="A sheet shows this many frames of each tracklet, or of the recording.",
    ),
    cloup.option(
        "--window-ms",
        type=click.FloatRange(0.001, 1e9),
        metavar="MS",
        help="Cut a recording into frames of this duration.  [default: 33.3]",
    ),
)
@box_options.boxes
@recording_options.reading
@options.overwrite
def show(path: Path, output: Path, keys: tuple[str, ...], **values: Any) -> None:
    """Draw a store, or a recording with its boxes."""
    how = options.take(values, "frames", "overwrite") | {"progress": True}
    if path.is_file():
        from eventreid_data.viz.recording_previews import show_recording

        if keys:
            raise click.UsageError("--key applies only to a store")
        if not values["boxes"] and path.suffix.lower() != ".csv":
            options.refuse_given([*box_options.LABELLING, "trim"], "needs --boxes")
        show_recording(path, output, **how, **values)
    else:
        from eventreid_data.viz.previews import show_store

        options.refuse_given(values, "applies only to a recording")
        show_store(path, output, keys, **how)
    click.echo(output)
