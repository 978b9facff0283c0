"""Options that several commands share, and the settings that they make."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click
from click.core import ParameterSource

from eventreid_data.simulation.sensor import PRESETS, Sensor

if TYPE_CHECKING:
    from eventreid_data.pipeline.settings import RunOptions
    from eventreid_data.windows import Windows

Command = TypeVar("Command", bound=Callable[..., Any])
Values = dict[str, Any]

PATH = click.Path(path_type=Path)
POSITIVE = click.IntRange(min=1)
VIDEO_SOURCES = ("mars", "prid", "ilids", "duke", "lsvid", "folder")


def group(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def output(what: str) -> Callable[[Command], Command]:
    return click.option("-o", "--output", type=PATH, required=True, help=what)


def comma_list(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[str, ...]:
    return tuple(name.strip() for name in (text or "").split(",") if name.strip())


def _upsample(ctx: click.Context, param: click.Parameter, text: str | None) -> int | str | None:
    return text if text in (None, "auto") else POSITIVE(text, param, ctx)


def _sensor_option(name: str, meaning: str) -> Callable[[Command], Command]:
    """Ours with hyphens, and v2e's own spelling beside it."""
    v2e_name = name.removesuffix("_s")
    return click.option(
        f"--{name.replace('_', '-')}", f"--{v2e_name}", name, type=float, help=meaning
    )


overwrite = click.option("--overwrite", is_flag=True, help="Replace an existing output.")
device = click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
time_unit = click.option("--time-unit", help="Of a text file: s, ms, 100us, us or ns.")

size = group(
    click.option("--height", "--output_height", type=POSITIVE, help="Resize; give --width too."),
    click.option("--width", "--output_width", type=POSITIVE, help="Resize to this width."),
)

windows = group(
    click.option("--window-ms", type=click.FloatRange(min=0.001), help="Frames of this duration."),
    click.option("--count", type=POSITIVE, help="Frames of this many events."),
    click.option("--bins", type=POSITIVE, help="This many equal frames per tracklet."),
    click.option("--voxel-bins", type=POSITIVE, help="Make each frame a voxel grid of these bins."),
)

simulation = group(
    click.option("--fps", "--input_frame_rate", type=float, help="Frame rate of the images."),
    click.option(
        "--sensor",
        "--dvs_params",
        type=click.Choice(list(PRESETS)),
        help="Preset of the settings below.",
    ),
    *(_sensor_option(each.name, each.metadata["help"]) for each in fields(Sensor)),
    click.option(
        "--upsample",
        metavar="N|auto",
        callback=_upsample,
        help="Steps per image interval, along optical flow.  [default: auto where timing matters]",
    ),
    click.option("--engine", type=click.Choice(["native", "v2e"]), default="native"),
    click.option("--seed", "--dvs_emulator_seed", type=int, default=0),
)

store_contents = group(
    click.option("--keep-events", is_flag=True, help="Store the events beside the frames."),
    click.option(
        "--test-people", metavar="3,7,10", callback=comma_list, help="Make one split with these."
    ),
)

running = group(
    click.option("--workers", type=POSITIVE, help="Processes.  [default: all cores]"),
    click.option("--ray", metavar="ADDRESS", help="Run on this Ray cluster, or on a `local` one."),
    click.option("--skip-bad", is_flag=True, help="Leave out unreadable tracklets, on record."),
    overwrite,
)

recording = group(
    click.option("--sensor-height", type=POSITIVE, help="For a recording that gives no size."),
    click.option("--sensor-width", type=POSITIVE),
    time_unit,
)

boxes = group(
    click.option("--boxes", type=PATH, help="A MOT or JSON file, or a folder of YOLO or JSON."),
    click.option("--fps", type=float, help="Box frames a second.  [default: one per 33.3 ms]"),
    click.option("--offset-ms", type=float, help="The first box frame's time on the recording."),
    click.option("--trim", is_flag=True, help="Drop boxes outside the recording's time span."),
)

conversion = group(
    click.argument("root", type=PATH),
    output("The store, a folder."),
    size,
    windows,
    simulation,
    store_contents,
    click.option("--seeded-splits", is_flag=True, help="Ten unofficial half splits by person."),
    running,
)


def take(values: Values, *names: str) -> Values:
    """Each `take` function removes its options from `values`."""
    return {name: values.pop(name) for name in names}


def take_recording(values: Values) -> Values:
    return take(values, "sensor_height", "sensor_width", "time_unit")


def refuse_given(names: Iterable[str], reason: str) -> None:
    """An option that would have no effect is an error, not a silent surprise."""
    context = click.get_current_context()
    for name in names:
        if context.get_parameter_source(name) == ParameterSource.COMMANDLINE:
            raise click.UsageError(f"--{name.replace('_', '-')} {reason}")


def take_sensor(values: Values, default_preset: str = "default") -> Sensor:
    changes = {each.name: values.pop(each.name) for each in fields(Sensor)}
    given = {name: value for name, value in changes.items() if value is not None}
    return Sensor.preset(values.pop("sensor") or default_preset, **given)


def take_windows(values: Values) -> "Windows":
    from eventreid_data.windows import Windows

    window_ms = values.pop("window_ms")
    window_us = window_ms and round(min(window_ms * 1000, 2**53))
    return Windows(window_us, values.pop("count"), values.pop("bins"), values.pop("voxel_bins"))


def take_run_options(values: Values) -> "RunOptions":
    from eventreid_data.pipeline.settings import RunOptions

    names = [each.name for each in fields(RunOptions) if each.name in values]
    return RunOptions(**{name: values.pop(name) for name in names}, progress=True)
