from pathlib import Path
from typing import Any

import click
import cloup

from . import _frame_options as frame_options
from . import _options as options
from . import _store_options as store_options
from ._summary import build_and_report


@cloup.command()
@click.argument("source", type=click.Choice(options.VIDEO_SOURCES))
@frame_options.conversion
@cloup.option("--kernel", type=float, help="Blur length in pixels; 0 for none.  [default: 9]")
@cloup.option("--average", type=options.POSITIVE, help="Blur by averaging this many frames.")
@cloup.option(
    "--occlusion",
    is_flag=False,
    flag_value=0.2,
    type=float,
    metavar="[SIDE]",
    help="A grey square, 0.2 of the height.",
)
@cloup.option(
    "--low-light",
    is_flag=False,
    flag_value=0.2,
    type=float,
    metavar="[GAIN]",
    help="Darken to 0.2; a noisy sensor.",
)
@cloup.option("--events-from", type=click.Choice(["blurred", "sharp"]), help="[default: blurred]")
@cloup.option("--preset", type=click.Choice(["sdcl"]), help="As fitted to the SDCL paper.")
@cloup.option("--keep-rgb", is_flag=True, hidden=True, expose_value=False)
def blur(source: str, root: Path, output: Path, preset: str | None, **values: Any) -> None:
    """Convert a dataset with motion blur, occlusion or low light.

    The store keeps the degraded RGB beside the event frames.
    """
    from eventreid_data.degrade import AverageBlur, Degradation, LineBlur, LowLight, Occlusion
    from eventreid_data.pipeline.convert import convert
    from eventreid_data.pipeline.settings import ConvertSettings

    kernel, average, side, gain = options.take(
        values, "kernel", "average", "occlusion", "low_light"
    ).values()
    sdcl = preset == "sdcl"
    degradations: list[Degradation] = []
    if kernel or (kernel is None and not average):
        degradations.append(LineBlur(kernel or LineBlur.length_px, per_image=sdcl, stretch=sdcl))
    for kind, value in ((AverageBlur, average), (Occlusion, side), (LowLight, gain)):
        if value is not None:
            degradations.append(kind(value))
    values["events_from"] = values["events_from"] or ("sharp" if sdcl else "blurred")
    run, windows = store_options.take_work_options(values), frame_options.take_windows(values)
    sensor = frame_options.take_sensor(values, "default" if gain is None else "noisy")
    settings = ConvertSettings(
        sensor=sensor, windows=windows, degradations=tuple(degradations), keep_rgb=True, **values
    )
    build_and_report(lambda: convert(source, root, output, settings, run))
