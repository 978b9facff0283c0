from pathlib import Path
from typing import Any

import click
import cloup
from click.core import ParameterSource

from eventreid_data.sources.registry import SOURCES, read_source, source_names

from . import _frame_options as frame_options
from . import _options as options
from . import _recording_options as recording_options
from . import _store_options as store_options
from ._choices import RegistryChoice
from ._summary import build_and_report

_COLOURS = ("on_colour", "off_colour", "background_colour")


def _colour(ctx: click.Context, param: click.Parameter, text: str) -> tuple[int, ...]:
    values = options.comma_list(ctx, param, text)
    if len(values) != 3:
        raise click.BadParameter("give red, green and blue, as in 220,30,30")
    return tuple(click.IntRange(0, 255)(value, param, ctx) for value in values)


def _colour_option(flag: str, default: str, meaning: str) -> Any:
    return cloup.option(flag, metavar="R,G,B", default=default, callback=_colour, help=meaning)


_HELP = """Turn a Re-ID dataset into a store of event frames.

Run the same command again to resume it, or to mend a damaged store. SOURCE is one of these:

\b
""" + "\n".join(f"{name:<16}{entry.summary}" for name, entry in SOURCES.items())


@cloup.command(help=_HELP)
@click.argument("source", metavar="SOURCE", type=RegistryChoice(source_names))
@frame_options.conversion
@cloup.option("--keep-rgb", is_flag=True, help="Store the colour pictures too.")
@recording_options.reading
@cloup.option_group(
    "Pictures of events",
    _colour_option("--on-colour", "220,30,30", "The colour of an ON event."),
    _colour_option("--off-colour", "30,30,200", "The colour of an OFF event."),
    _colour_option("--background-colour", "255,255,255", "The colour of a pixel without events."),
)
@cloup.option_group(
    "The spellings of Event-ReID's own script",
    cloup.option("--event_time", type=bool, default=True, help="False cuts frames by count."),
    cloup.option(
        "--event_count",
        type=options.POSITIVE,
        default=5000,
        help="The events in each frame, with --event_time=False.",
    ),
)
def convert(source: str, root: Path, output: Path, **values: Any) -> None:
    from eventreid_data.pipeline.convert import convert_footage
    from eventreid_data.pipeline.ready_made import convert_events
    from eventreid_data.pipeline.settings import ConvertSettings
    from eventreid_data.sources.source import Source

    by_time, count = values.pop("event_time"), values.pop("event_count")
    if not by_time:
        values["count"] = values["count"] or count
    elif _was_typed("event_count"):
        raise click.UsageError("--event_count needs --event_time=False")
    work, windows = store_options.take_work_options(values), frame_options.take_windows(values)

    dataset = read_source(source, root, recording_options.take_reading(values))
    if isinstance(dataset, Source):
        options.refuse_given(options.take(values, *_COLOURS), "applies only to pictures of events")
        sensor = frame_options.take_sensor(values)
        settings = ConvertSettings(sensor=sensor, windows=windows, **values)
        build_and_report(lambda: convert_footage(dataset, source, output, settings, work))
    else:
        # The library refuses, by name, whatever was typed and would have no effect.
        typed = {name: value for name, value in values.items() if _was_typed(name)}
        typed["windows"] = windows
        build_and_report(lambda: convert_events(dataset, source, output, options=work, **typed))


def _was_typed(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) == ParameterSource.COMMANDLINE
