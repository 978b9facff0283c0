"""Options that shape frames: their size, their windows and the simulated camera."""

from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING

import click
import cloup

from eventreid_data.simulation.sensor import PRESETS, Sensor

from ._options import PATH, POSITIVE, Command, Values, group, output
from ._store_options import running, store_contents

if TYPE_CHECKING:
    from eventreid_data.events.windows import Windows


def _upsample(ctx: click.Context, param: click.Parameter, text: str | None) -> int | str | None:
    return text if text in (None, "auto") else POSITIVE(text, param, ctx)


def _sensor_option(name: str, meaning: str) -> Callable[[Command], Command]:
    """Ours with hyphens, and v2e's own spelling beside it."""
    v2e_name = name.removesuffix("_s")
    return cloup.option(
        f"--{name.replace('_', '-')}", f"--{v2e_name}", name, type=float, help=meaning
    )


size = cloup.option_group(
    "Frame size",
    cloup.option("--height", "--output_height", type=POSITIVE, help="Resize; give --width too."),
    cloup.option("--width", "--output_width", type=POSITIVE, help="Resize to this width."),
)


windows = cloup.option_group(
    "Cutting events into frames",
    cloup.option("--window-ms", type=click.FloatRange(min=0.001), help="Frames of this duration."),
    cloup.option("--count", type=POSITIVE, help="Frames of this many events."),
    cloup.option("--bins", type=POSITIVE, help="This many equal frames per tracklet."),
    cloup.option("--voxel-bins", type=POSITIVE, help="Make each frame a voxel grid of these bins."),
)


simulation = cloup.option_group(
    "The simulated camera",
    cloup.option("--fps", "--input_frame_rate", type=float, help="Frame rate of the images."),
    cloup.option(
        "--sensor",
        "--dvs_params",
        type=click.Choice(list(PRESETS)),
        help="Preset of the settings below.",
    ),
    *(_sensor_option(each.name, each.metadata["help"]) for each in fields(Sensor)),
    cloup.option(
        "--upsample",
        metavar="N|auto",
        callback=_upsample,
        help="Steps per image interval, along optical flow.  [default: auto where timing matters]",
    ),
    cloup.option("--engine", type=click.Choice(["native", "v2e"]), default="native"),
    cloup.option("--seed", "--dvs_emulator_seed", type=int, default=0),
)


conversion = group(
    click.argument("root", type=PATH),
    output("The store, a folder."),
    size,
    windows,
    simulation,
    store_contents,
    cloup.option("--keep-grey", is_flag=True, help="Store the grey pictures that the sensor saw."),
    cloup.option("--seeded-splits", is_flag=True, help="Ten unofficial half splits by person."),
    running,
)


def take_sensor(values: Values, default_preset: str = "default") -> Sensor:
    changes = {each.name: values.pop(each.name) for each in fields(Sensor)}
    given = {name: value for name, value in changes.items() if value is not None}
    return Sensor.preset(values.pop("sensor") or default_preset, **given)


def take_windows(values: Values) -> "Windows":
    from eventreid_data.events.windows import Windows

    window_ms = values.pop("window_ms")
    window_us = window_ms and round(min(window_ms * 1000, 2**53))
    return Windows(window_us, values.pop("count"), values.pop("bins"), values.pop("voxel_bins"))
