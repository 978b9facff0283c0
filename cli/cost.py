import json
from pathlib import Path

import click
import cloup

from . import _options as options

_COLUMNS = {
    "parameters": ("Parameters (M)", 1e-6),
    "macs": ("MACs (G)", 1e-9),
    "firing_rate": ("Firing (%)", 100),
    "synaptic_operations": ("SynOps (G)", 1e-9),
    "remaining_macs": ("Other MACs (G)", 1e-9),
    "clip_ms": ("Clip (ms)", 1),
    "frame_ms": ("Streamed frame (ms)", 1),
}


@cloup.command()
@cloup.argument("models", metavar="RUN_OR_MODEL...", nargs=-1, required=True)
@cloup.option_group(
    "For a run",
    cloup.option("--store", type=options.PATH, help="Measure firing on this store, not its own."),
    cloup.option("--model", "module", metavar="FILE.py:NAME", help="Name your own network again."),
)
@cloup.option_group(
    "For a model that is given by name",
    cloup.option("--height", type=options.POSITIVE, default=128, help="The frames' height."),
    cloup.option("--width", type=options.POSITIVE, default=64, help="The frames' width."),
    cloup.option("--clip-len", type=options.POSITIVE, default=8, help="The frames in a clip."),
)
@options.device
@options.as_json
def cost(
    models: tuple[str, ...],
    store: Path | None,
    module: str | None,
    device: str,
    as_json: bool,
    **size: int,
) -> None:
    """Tabulate what networks cost for each clip.

    Firing and synaptic operations are measured only for trained runs.
    """
    from eventreid_data._support.tables import as_markdown
    from eventreid_data.evaluation.cost import cost_of_model, cost_of_run
    from eventreid_data.training.runs import load_run

    costs = {}
    for name in models:
        if Path(name).exists():
            own = module if load_run(name).needs_module else None
            costs[name] = vars(cost_of_run(name, store, device, own))
        else:
            costs[name] = vars(cost_of_model(name, device, **size))
    rows = [["", *(title for title, _ in _COLUMNS.values())]]
    for name, facts in costs.items():
        values = ((facts[column], scale) for column, (_, scale) in _COLUMNS.items())
        rows.append(
            [name, *("" if each is None else f"{each * scale:.3g}" for each, scale in values)]
        )
    click.echo(json.dumps(costs, indent=2) if as_json else as_markdown(rows, escape=False).rstrip())
