"""Options of the commands that write a store."""

from dataclasses import fields
from typing import TYPE_CHECKING

import cloup

from ._options import POSITIVE, Values, comma_list, overwrite

if TYPE_CHECKING:
    from eventreid_data.pipeline.settings import WorkOptions

test_people = cloup.option(
    "--test-people",
    metavar="3,7,10",
    callback=comma_list,
    help="Make one split, which tests on these people and trains on the others.",
)
workers = cloup.option(
    "--workers", type=POSITIVE, help="Use this many processes.  [default: one for each core]"
)

store_contents = cloup.option_group(
    "What the store holds",
    cloup.option("--keep-events", is_flag=True, help="Store the events beside the frames."),
    test_people,
)

running = cloup.option_group(
    "How the work is done",
    workers,
    cloup.option(
        "--ray",
        metavar="ADDRESS",
        help="Run on the Ray cluster at this address. The word local starts one on this machine.",
    ),
    cloup.option(
        "--skip-bad",
        is_flag=True,
        help="Leave out tracklets that cannot be read. The store lists them, with the reasons.",
    ),
    overwrite,
)


def take_work_options(values: Values) -> "WorkOptions":
    """Remove the options of `running` from `values`, and return them as one object."""
    from eventreid_data.pipeline.settings import WorkOptions

    names = [each.name for each in fields(WorkOptions) if each.name in values]
    return WorkOptions(**{name: values.pop(name) for name in names}, progress=True)
