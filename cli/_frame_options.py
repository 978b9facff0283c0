"""Options that shape frames: their size, their windows and the simulated camera."""

from collections.abc import Callable
from dataclasses import Field, fields
from typing import TYPE_CHECKING, Any

import click
import cloup

from eventreid_data.simulation.engines import ENGINES
from eventreid_data.simulation.sensor import PRESETS, Sensor

from ._options import PATH, POSITIVE, Command, Values, group, output
from ._store_options import running, store_contents

if TYPE_CHECKING:
    from eventreid_data.events.windows import Windows


def _upsample(ctx: click.Context, param: click.Parameter, text: str | None) -> int | str | None:
    if text is None or text.lower() == "auto":
        return text and "auto"
    if not text.isdecimal():
        raise click.BadParameter(f"{text!r} is neither a number of steps nor auto.")
    return int(text)


def _sensor_option(setting: Field[Any]) -> Callable[[Command], Command]:
    """Ours with hyphens, and v2e's own spelling beside it."""
    ours, theirs = setting.name.replace("_", "-"), setting.name.removesuffix("_s")
    meaning = f"{setting.metadata['help']}  [default: {setting.default:g}, or the preset's]"
    return cloup.option(f"--{ours}", f"--{theirs}", setting.name, type=float, help=meaning)


def _number(flag: str, meaning: str) -> Callable[[Command], Command]:
    return cloup.option(flag, type=POSITIVE, metavar="N", help=meaning)


size = cloup.option_group(
    "Frame size",
    cloup.option(
        "--height",
        "--output_height",
        type=POSITIVE,
        metavar="PX",
        help="Resize to this height; give --width too.  "
        "[default: the input's size, or 128 by 64 where that varies]",
    ),
    cloup.option(
        "--width", "--output_width", type=POSITIVE, metavar="PX", help="Resize to this width."
    ),
)


windows = cloup.option_group(
    "Cutting events into frames",
    cloup.option(
        "--window-ms",
        type=click.FloatRange(min=0.001),
        metavar="MS",
        help="Cut frames of this duration.  "
        "[default: a frame per image interval, or 33.3 for recordings]",
    ),
    _number("--count", "Cut frames of this many events."),
    _number("--bins", "Cut each tracklet into this many equal frames."),
    _number("--voxel-bins", "Make each frame a voxel grid of this many bins, in place of counts."),
)


_pictures = cloup.option_group(
    "The pictures",
    cloup.option(
        "--fps",
        "--input_frame_rate",
        type=float,
        help="Take the pictures to come at this rate.  [default: a video's or a dataset's own]",
    ),
    cloup.option(
        "--bit-depth",
        type=int,
        metavar="BITS",
        help="Use this many bits of 16-bit pictures.  [default: what the brightest pixel needs]",
    ),
    _number("--still-frames", "Move a single still picture this many times.  [default: 8]"),
    cloup.option(
        "--still-shift",
        type=float,
        metavar="FRACTION",
        help="Move it by this fraction of its height each time.  [default: 0.015]",
    ),
)


_camera = cloup.option_group(
    "The simulated camera",
    cloup.option(
        "--sensor",
        "--dvs_params",
        type=click.Choice(list(PRESETS)),
        help="Start from this preset of the settings below.  [default: default]",
    ),
    *map(_sensor_option, fields(Sensor)),
    cloup.option(
        "--upsample",
        metavar="N|auto",
        callback=_upsample,
        help="Split each image interval into this many steps along optical flow.  "
        "[default: auto where timing matters, otherwise 1]",
    ),
    cloup.option(
        "--engine",
        type=click.Choice(list(ENGINES)),
        default="native",
        help="Simulate with our own kernels, or with the upstream emulator.",
    ),
    cloup.option(
        "--seed",
        "--dvs_emulator_seed",
        type=int,
        default=0,
        help="Draw the noise and all other chance from this seed.",
    ),
)

simulation = group(_pictures, _camera)


conversion = group(
    click.argument("root", type=PATH),
    output("Write the store to this folder."),
    size,
    windows,
    simulation,
    store_contents,
    cloup.option("--keep-grey", is_flag=True, help="Store the grey pictures that the sensor saw."),
    cloup.option(
        "--seeded-splits", is_flag=True, help="Make ten unofficial half splits by person."
    ),
    running,
)


def take_sensor(values: Values, default_preset: str = "default") -> Sensor:
    changes = {each.name: values.pop(each.name) for each in fields(Sensor)}
    given = {name: value for name, value in changes.items() if value is not None}
    return Sensor.preset(values.pop("sensor") or default_preset, **given)


def take_windows(values: Values) -> "Windows":
    from eventreid_data.events.windows import Windows

    return Windows.of(
        window_ms=values.pop("window_ms"),
        count=values.pop("count"),
        bins=values.pop("bins"),
        voxel_bins=values.pop("voxel_bins"),
    )
