from pathlib import Path
from typing import Any

import click
import cloup

from eventreid_data._support.words import counted
from eventreid_data.formats.options import READ_COLUMNS

from . import _box_options as box_options
from . import _options as options
from . import _recording_options as recording_options
from . import _store_options as store_options

_STORE_FORMATS = ("png", "npz", "text")
_OF_STORES = ("split", "workers")
_OF_RUNS = ("model",)
_OF_STRETCHES = ("start_s", "stop_s", "from_zero")


@cloup.command()
@click.argument("source", metavar="STORE_RUN_OR_RECORDING", type=options.PATH)
@options.output("A new folder, or a file for a run or for another event format.")
@cloup.option(
    "--format",
    type=click.Choice([*_STORE_FORMATS, "onnx", "yolo"]),
    help="What to write. A recording needs none: the output's ending chooses its format.",
)
@options.overwrite
@cloup.option_group(
    "A store as png, npz or text",
    cloup.option(
        "--split", default=0, help="The split that sorts tracklets into train, query and gallery."
    ),
    store_options.workers,
)
@cloup.option_group(
    "A run as onnx",
    cloup.option(
        "--model",
        metavar="FILE.py:NAME",
        help="Name your own network again, if the run was trained with one.",
    ),
)
@cloup.option_group(
    "A recording in another event format",
    cloup.option("--start-s", type=float, help="Leave out events before this time, in seconds."),
    cloup.option("--stop-s", type=float, help="Leave out events from this time on."),
    cloup.option("--from-zero", is_flag=True, help="Count time from the start of what is kept."),
)
@cloup.option_group(
    "Recordings as yolo",
    cloup.option(
        "--val-fraction",
        default=0.2,
        help="The share of frames, taken from the end, that is kept for validation.",
    ),
)
@box_options.boxes
@recording_options.reading
def export(source: Path, output: Path, format: str | None, overwrite: bool, **values: Any) -> None:
    """Write a store, a run or a recording for other tools.

    \b
      eventreid export STORE --format png -o FOLDER
      eventreid export RUN --format onnx -o FILE.onnx
      eventreid export RECORDING -o FILE.h5
      eventreid export RECORDING --boxes BOXES --format yolo -o FOLDER
      eventreid export MANIFEST --format yolo -o FOLDER
    """
    if not source.exists():
        raise click.ClickException(f"{source}: no such file or folder")
    if format == "onnx" or (format is None and output.suffix.lower() == ".onnx"):
        _export_run(source, output, overwrite, values)
    elif format in _STORE_FORMATS and source.is_dir():
        _export_store(source, output, format, overwrite, values)
    elif format in _STORE_FORMATS:
        raise click.UsageError(
            f"--format {format} takes a store. For a recording, leave it out and let the ending "
            "of the output choose the format"
        )
    elif format == "yolo":
        _export_yolo(source, output, overwrite, values)
    elif source.is_dir():
        raise click.UsageError("give --format: png, npz or text for a store, or onnx for a run")
    else:
        _export_recording(source, output, overwrite, values)


def _only(values: options.Values, names: tuple[str, ...], job: str) -> options.Values:
    """The values of the named options. Any other that the user gave is refused."""
    taken = options.take(values, *names)
    options.refuse_given(values, f"does not apply to {job}")
    return taken


def _export_store(
    store: Path, output: Path, format: str, overwrite: bool, values: options.Values
) -> None:
    how = _only(values, _OF_STORES, f"--format {format}")
    from eventreid_data.export.stores import export_store
    from eventreid_data.store.reader import Store

    opened = Store(store)
    export_store(opened, output, format, **how, overwrite=overwrite, progress=True)
    click.echo(f"{output}: {counted(len(opened.tracklets), 'tracklet')} written as {format}")


def _export_run(run: Path, output: Path, overwrite: bool, values: options.Values) -> None:
    how = _only(values, _OF_RUNS, "--format onnx")
    from eventreid_data.export.onnx import export_onnx
    from eventreid_data.store.summary import summary_line

    done = export_onnx(run, output, how["model"], overwrite)
    checked = f"{done.clips_equal} of {counted(done.clips_checked, 'clip')} equal PyTorch's"
    if done.clips_equal < done.clips_checked:
        similarity = f"{done.least_similarity:.3f}"
        checked += f"; rounding moves the rest, to a cosine similarity of {similarity} or more"
    rows = {
        "file": f"{output} ({output.stat().st_size / 1e6:,.1f} MB)",
        "input": f"clips, float32 counts of shape (batch, {', '.join(map(str, done.clip_shape))})",
        "output": f"embedding, of shape (batch, {done.dimension})",
        "checked": checked,
        "one clip": f"{done.onnxruntime_ms:,.1f} ms in onnxruntime and {done.pytorch_ms:,.1f} ms "
        f"in PyTorch, on {counted(done.threads, 'CPU thread')}",
    }
    for label, text in rows.items():
        click.echo(summary_line(label, text))


def _export_recording(
    recording: Path, output: Path, overwrite: bool, values: options.Values
) -> None:
    how = _only(values, (*_OF_STRETCHES, *READ_COLUMNS), "another event format")
    reading = recording_options.take_reading(how)
    from eventreid_data.formats.writers import export_recording

    count = export_recording(recording, output, reading, **how, overwrite=overwrite, progress=True)
    click.echo(f"{output}: {counted(count, 'event')} written")


def _export_yolo(source: Path, output: Path, overwrite: bool, values: options.Values) -> None:
    names = tuple(name for name in values if name not in (*_OF_STORES, *_OF_RUNS, *_OF_STRETCHES))
    how = _only(values, names, "--format yolo")
    from eventreid_data.export.yolo import export_yolo

    export_yolo(source, output, **how, overwrite=overwrite, progress=True)
    click.echo(f"{output}: written as yolo")
