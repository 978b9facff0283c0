from pathlib import Path
from typing import Any

import click
import cloup

from . import _frame_options as frame_options
from . import _options as options
from . import _recording_options as recording_options
from . import _store_options as store_options
from ._summary import build_and_report


@cloup.command()
@click.argument("source", type=click.Choice([*options.VIDEO_SOURCES, "event-reid"]))
@frame_options.conversion
@cloup.option("--keep-rgb", is_flag=True, help="Store the colour images too.")
@recording_options.time_unit
@cloup.option("--event_time", type=bool, default=True, help="False cuts frames by --event_count.")
@cloup.option("--event_count", type=options.POSITIVE, default=5000)
def convert(source: str, root: Path, output: Path, **values: Any) -> None:
    """Turn a Re-ID dataset into a store of event frames.

    Run the same command again to resume it, or to mend a damaged store.
    """
    from eventreid_data.pipeline.settings import ConvertSettings, StoreSettings

    by_time, count, time_unit = options.take(
        values, "event_time", "event_count", "time_unit"
    ).values()
    if by_time:
        options.refuse_given(["event_count"], "needs --event_time=False")
    else:
        values["count"] = values["count"] or count
    run, windows = store_options.take_work_options(values), frame_options.take_windows(values)
    if source == "event-reid":
        from eventreid_data.pipeline.event_reid import convert_event_reid

        shared = options.take(values, "height", "width", "keep_events", "test_people")
        options.refuse_given(values, "does not apply to real events")
        real = StoreSettings(windows=windows, **shared)
        build_and_report(lambda: convert_event_reid(root, output, real, run, time_unit))
        return
    from eventreid_data.pipeline.convert import convert

    options.refuse_given(["time_unit"], "applies only to event-reid")
    settings = ConvertSettings(sensor=frame_options.take_sensor(values), windows=windows, **values)
    build_and_report(lambda: convert(source, root, output, settings, run))
