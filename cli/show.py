from pathlib import Path
from typing import Any

import click
import cloup

from . import _options as options
from . import _recording_options as recording_options


@cloup.command()
@click.argument("path", metavar="STORE_OR_RECORDING", type=options.PATH)
@options.output("A contact sheet (.png, .jpg) or an animation (.gif, .mp4).")
@cloup.option("--key", "keys", multiple=True, help="Show this tracklet; may be repeated.")
@cloup.option("--frames", type=click.IntRange(1, 64), default=8, help="Frames on a sheet's row.")
@cloup.option("--window-ms", type=click.FloatRange(0.001, 1e9), help="For a recording.")
@recording_options.recording
@options.overwrite
def show(path: Path, output: Path, frames: int, overwrite: bool, **values: Any) -> None:
    """Draw a store or a recording."""
    from eventreid_data import open_store, stream_events
    from eventreid_data.viz.previews import show_recording, show_store

    keys, window_ms = values.pop("keys"), values["window_ms"]
    if path.is_file():
        stream = stream_events(path, *recording_options.take_recording(values).values())
        show_recording(stream, output, window_ms and round(window_ms * 1000), frames, overwrite)
    else:
        options.refuse_given(values, "applies only to a recording")
        show_store(open_store(path), output, keys, frames, overwrite)
    click.echo(output)
