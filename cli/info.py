import json
from pathlib import Path
from typing import Any

import click
import cloup

from . import _options as options
from . import _recording_options as recording_options


@cloup.command()
@cloup.argument("path", metavar="STORE_RUN_OR_RECORDING", type=options.PATH)
@recording_options.reading
@options.as_json
def info(path: Path, as_json: bool, **values: Any) -> None:
    """Describe a store, a run or a recording."""
    from eventreid_data.training.folders import is_run

    if is_run(path):
        facts, text = _of_runs(path)
    elif path.is_file():
        from eventreid_data.formats import readers, summary

        facts = summary.summarise(
            readers.open_recording(path, recording_options.take_reading(values))
        )
        text = summary.summary_text(facts)
    else:
        from eventreid_data.store.reader import Store
        from eventreid_data.store.summary import summarise, summary_text

        store = Store(path, allow_unfinished=True)
        facts, text = summarise(store), summary_text(store)
    click.echo(json.dumps(facts, indent=2) if as_json else text)


def _of_runs(path: Path) -> tuple[dict[str, Any], str]:
    from eventreid_data.training.folders import is_run, member_folders
    from eventreid_data.training.runs import Run
    from eventreid_data.training.summary import outcome, run_text, summarise_run

    if not (members := member_folders(path)):
        run = Run.read(path)
        return summarise_run(run), run_text(run)
    facts, lines = [], []
    for member in members:
        if is_run(member):
            facts.append(summarise_run(run := Run.read(member)))
            lines.append(f"{member}: {run.settings.model}, {outcome(run)}")
        else:
            lines.append(f"{member}: not begun")
    return {"runs": facts}, "\n".join(lines)
