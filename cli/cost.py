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
@click.argument("models", metavar="RUN_OR_MODEL...", nargs=-1, required=True)
@cloup.option("--store", type=options.PATH, help="Measure firing on this; by default a run's own.")
@cloup.option("--height", type=options.POSITIVE, default=128, help="For a model given by name.")
@cloup.option("--width", type=options.POSITIVE, default=64)
@cloup.option("--clip-len", type=options.POSITIVE, default=8)
@options.device
@options.as_json
def cost(
    models: tuple[str, ...], store: Path | None, device: str, as_json: bool, **size: int
) -> None:
    """Tabulate what networks cost per clip. Firing is measured only for trained runs."""
    from eventreid_data._support.tables import as_markdown
    from eventreid_data.evaluation.cost import cost_of_model, cost_of_run

    costs = {
        name: vars(
            cost_of_run(name, store, device)
            if Path(name).is_dir()
            else cost_of_model(name, device, **size)
        )
        for name in models
    }
    rows = [["", *(title for title, _ in _COLUMNS.values())]]
    for name, facts in costs.items():
        values = ((facts[column], scale) for column, (_, scale) in _COLUMNS.items())
        rows.append(
            [name, *("" if each is None else f"{each * scale:.2f}" for each, scale in values)]
        )
    click.echo(json.dumps(costs, indent=2) if as_json else as_markdown(rows, escape=False).rstrip())
