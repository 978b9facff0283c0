from pathlib import Path
from typing import Any

import click
import cloup

from . import _box_options as box_options
from . import _options as options
from . import _recording_options as recording_options


@cloup.command()
@click.argument("source", metavar="STORE_OR_RECORDING", type=options.PATH)
@options.output("A new folder.")
@cloup.option("--format", type=click.Choice(["png", "npz", "text", "yolo"]), required=True)
@cloup.option("--split", default=0, help="The split that sorts tracklets into parts.")
@box_options.boxes
@cloup.option("--val-fraction", default=0.2, help="yolo: the last frames, kept for validation.")
@recording_options.recording
@options.overwrite
def export(
    source: Path, output: Path, format: str, split: int, overwrite: bool, **values: Any
) -> None:
    """Write a store for other tools, or a recording with its boxes for training YOLO."""
    from eventreid_data.boxes.manifest import LabelledRecording
    from eventreid_data.export import export_store, export_yolo

    if format != "yolo":
        options.refuse_given(values, "applies only to --format yolo")
        export_store(source, output, format, split, overwrite, progress=True)
    elif values["boxes"]:
        how = options.take(values, "val_fraction", "trim")
        labelled = LabelledRecording(source, **values)
        export_yolo(labelled, output, **how, overwrite=overwrite, progress=True)
    else:
        raise click.UsageError("--format yolo takes a recording and its --boxes")
    click.echo(f"{output}: written as {format}")
