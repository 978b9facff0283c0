"""Options of the commands that decide whether two tracks show one person."""

import click
import cloup

from . import _options as options

threshold = cloup.option(
    "--threshold",
    type=click.FloatRange(-1, 1),
    help="Take tracks for one person above this cosine similarity.  "
    "[default: learned from people that the run was not trained on]",
)

linking = cloup.option_group(
    "Linking",
    threshold,
    cloup.option(
        "--gallery",
        metavar="STORE_OR_EMBEDDINGS",
        type=options.PATH,
        help="Learn the threshold from these labelled people.  [default: the validation people]",
    ),
    cloup.option(
        "--embeddings", type=options.PATH, help="Reuse what the embed command saved of STORE."
    ),
)
