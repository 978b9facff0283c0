from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import cloup

from eventreid_data.sources.registry import source_names

from . import _frame_options as frame_options
from . import _options as options
from . import _store_options as store_options
from ._choices import RegistryChoice
from ._summary import build_and_report

if TYPE_CHECKING:
    from eventreid_data.degrade import Degradation


def _degradation_names() -> tuple[str, ...]:
    from eventreid_data.degrade import DEGRADATIONS

    return tuple(DEGRADATIONS)


def _strength(flag: str, metavar: str, meaning: str) -> Any:
    """An option whose number may be left out."""
    meaning += " Given alone, it means 0.2."
    return cloup.option(
        flag, is_flag=False, flag_value=0.2, type=float, metavar=f"[{metavar}]", help=meaning
    )


@cloup.command()
@click.argument(
    "source", metavar="SOURCE", type=RegistryChoice(lambda: source_names(footage_only=True))
)
@cloup.option_group(
    "Degradations",
    cloup.option(
        "--kernel",
        type=float,
        metavar="PX",
        help="Blur along a line of this length; 0 turns it off.  [default: 9]",
    ),
    cloup.option(
        "--average",
        type=options.POSITIVE,
        metavar="N",
        help="Blur by averaging this many images, in place of the default line.",
    ),
    _strength("--occlusion", "SIDE", "Add a grey square of this fraction of the height."),
    _strength("--low-light", "GAIN", "Multiply the levels by this, and use the noisy sensor."),
    cloup.option(
        "--degrade",
        type=RegistryChoice(_degradation_names),
        metavar="NAME",
        multiple=True,
        help="Apply a registered degradation as it comes, in place of the default line.",
    ),
    cloup.option(
        "--events-from",
        type=click.Choice(["blurred", "sharp"]),
        help="Simulate from the degraded pictures, or from the originals.  [default: blurred]",
    ),
    cloup.option(
        "--preset", type=click.Choice(["sdcl"]), help="Blur as the figures of the SDCL paper show."
    ),
)
@frame_options.conversion
@cloup.option(
    "--keep-rgb/--no-keep-rgb",
    default=True,
    help="Store the degraded colour pictures too. They take most of the time and the space.",
)
def blur(source: str, root: Path, output: Path, preset: str | None, **values: Any) -> None:
    """Convert a dataset with blur, occlusion or low light.

    SOURCE is any of the sources of `eventreid convert` that hold pictures or video.
    """
    from eventreid_data.pipeline.convert import convert

    sdcl = preset == "sdcl"
    chosen = options.take(values, "kernel", "average", "occlusion", "low_light", "degrade")
    values["degradations"] = _degradations(sdcl, **chosen)
    values["events_from"] = values["events_from"] or ("sharp" if sdcl else "blurred")
    dark = any(each.name == "low_light" for each in values["degradations"])
    sensor = frame_options.take_sensor(values, "noisy" if dark else "default")
    work = store_options.take_work_options(values)
    build_and_report(lambda: convert(source, root, output, None, work, sensor=sensor, **values))


def _degradations(
    sdcl: bool,
    kernel: float | None,
    average: int | None,
    occlusion: float | None,
    low_light: float | None,
    degrade: tuple[str, ...],
) -> list["Degradation"]:
    from eventreid_data.degrade import (
        AverageBlur,
        LineBlur,
        LowLight,
        Occlusion,
        create_degradation,
    )

    degradations = [create_degradation(name) for name in degrade]
    if kernel is None and not (average or degrade):
        kernel = LineBlur.length_px
    if kernel:
        degradations.append(LineBlur(kernel, per_image=sdcl, stretch=sdcl))
    if average is not None:
        degradations.append(AverageBlur(average))
    if occlusion is not None:
        degradations.append(Occlusion(occlusion))
    if low_light is not None:
        degradations.append(LowLight(low_light))
    return degradations
