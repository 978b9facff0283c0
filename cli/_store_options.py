"""Options of the commands that write a store."""

from dataclasses import fields
from typing import TYPE_CHECKING

import cloup

from ._options import POSITIVE, Values, comma_list, overwrite

if TYPE_CHECKING:
    from eventreid_data.pipeline.settings import WorkOptions

store_contents = cloup.option_group(
    "What the store holds",
    cloup.option("--keep-events", is_flag=True, help="Store the events beside the frames."),
    cloup.option(
        "--test-people", metavar="3,7,10", callback=comma_list, help="Make one split with these."
    ),
)

keep_grey = cloup.option(
    "--keep-grey",
    is_flag=True,
    help="Store the grey pictures too, which is all that training needs to simulate afresh.",
)

running = cloup.option_group(
    "How the work is done",
    cloup.option("--workers", type=POSITIVE, help="Processes.  [default: all cores]"),
    cloup.option("--ray", metavar="ADDRESS", help="Run on this Ray cluster, or on a `local` one."),
    cloup.option("--skip-bad", is_flag=True, help="Leave out unreadable tracklets, on record."),
    overwrite,
)


def take_work_options(values: Values) -> "WorkOptions":
    from eventreid_data.pipeline.settings import WorkOptions

    names = [each.name for each in fields(WorkOptions) if each.name in values]
    return WorkOptions(**{name: values.pop(name) for name in names}, progress=True)
