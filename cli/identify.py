from pathlib import Path
from typing import Any

import click
import cloup
from click.core import ParameterSource

from eventreid_data._support.words import counted
from eventreid_data.formats.options import ReadOptions

from . import _box_options as box_options
from . import _options as options
from . import _people_options as people_options
from . import _recording_options as recording_options
from . import _scores as scores


@cloup.command()
@click.argument("run", type=options.PATH)
@click.argument("source", metavar="STORE_OR_RECORDING", type=options.PATH)
@cloup.option_group(
    "The known people",
    cloup.option(
        "--gallery",
        metavar="STORE_OR_EMBEDDINGS",
        type=options.PATH,
        required=True,
        help="Take the names from this labelled store, or from what embed saved of it.",
    ),
    people_options.threshold,
)
@cloup.option_group(
    "Output",
    options.output("Write the sightings to this CSV file."),
    cloup.option("--overlay", type=options.PATH, help="Draw boxes and names into this MP4 file."),
    options.overwrite,
)
@box_options.boxes
@box_options.detection
@recording_options.reading
@scores.network
def identify(run: Path, source: Path, output: Path, **values: Any) -> None:
    """Name the people in a store or a recording.

    Each track gets the name of a person in the gallery, or stays unknown. A recording needs
    --boxes or --detect. With --detect, --fps is the number of detections a second, by default 10.
    """
    from eventreid_data._support.files import require_new

    require_new(output, values["overwrite"])
    if not values["detect"]:
        options.refuse_given(["confidence"], "needs --detect")
    if not values["boxes"]:
        options.refuse_given(["trim"], "needs --boxes")
    context = click.get_current_context()
    labelling = box_options.take_labelling(values)
    values |= {
        name: value
        for name, value in labelling.items()
        if context.get_parameter_source(name) != ParameterSource.DEFAULT
    }
    if (reading := recording_options.take_reading(values)) != ReadOptions():
        values["reading"] = reading

    from eventreid_data.identities.identifying import identify
    from eventreid_data.identities.sightings import write_sightings

    sightings = identify(run, source, progress=True, **values)
    tracks, named = write_sightings(sightings, output, values["overwrite"])
    scores.say(f"{output}: {counted(tracks, 'track')}, {named:,} named, {tracks - named:,} unknown")
