"""What `eventreid info` says of a run."""

import textwrap
from typing import Any

from .._support.words import counted, duration, listed
from ..store.summary import spelled, summary_line
from .runs import Run


def summarise_run(run: Run) -> dict[str, Any]:
    """The facts of a run as plain values. It need not be finished."""
    return {
        "path": str(run.path),
        "model": run.settings.model,
        "parameters": run.parameters,
        "finished": run.finished,
        "epochs_done": len(run.history),
        "seconds": sum(row["seconds"] for row in run.history),
        "last_epoch": run.history[-1] if run.history else None,
        "best_epoch": run.best_epoch,
        "stores": run.data.stores,
        "source": run.data.source,
        "frames": run.data.kind.record(),
        "people": run.data.classes,
        "used_pictures": run.used_pictures,
        "code": run.code,
        "settings": run.settings.record(),
    }


def outcome(run: Run) -> str:
    """Words such as "200 epochs in 3.5 min, last loss 0.712"."""
    if not run.history:
        return "untrained" if run.finished else f"0 of {counted(run.settings.epochs, 'epoch')}"
    done = "" if run.finished else f"{len(run.history):,} of "
    seconds = sum(row["seconds"] for row in run.history)
    words = f"{done}{counted(run.settings.epochs, 'epoch')} in {duration(seconds)}"
    words += f", last loss {run.history[-1]['loss']:.3f}"
    scored = run.best_epoch if run.settings.keep_best else run.history[-1]
    if scored and "validation_map" in scored:
        words += f", validation mAP {scored['validation_map']:.1f}"
        words += f" in epoch {scored['epoch']:,}, which is kept" if run.settings.keep_best else ""
    return words


def run_text(run: Run) -> str:
    """The same facts as lines for a person."""
    settings, data = run.settings, run.data
    people = f"{counted(data.classes, 'person')} of split {settings.split}"
    if settings.validation_people:
        people += f", with {settings.validation_people} more held out"
    if settings.from_run:
        people += f", after those of {settings.from_run}"
    size = f"{counted(settings.clip_len, 'frame')} of {settings.height}×{settings.width}"
    stated = {name: value for name, value in settings.record().items() if value != ""}
    lines = {
        "run": str(run.path),
        "model": f"{settings.model}, with {counted(run.parameters, 'weight')}",
        "training": outcome(run),
        "store": f"{listed(data.stores) or 'not named'} ({data.source})",
        "people": people + ("; pictures helped in training" if run.used_pictures else ""),
        "input": f"{size}; {data.kind}",
        "settings": _wrapped([f"{name} {spelled(value)}" for name, value in stated.items()]),
    }
    return "\n".join(summary_line(label, text) for label, text in lines.items())


def _wrapped(items: list[str]) -> str:
    """A list over several lines, indented to follow a label. No item is broken."""
    unbroken = ", ".join(item.replace(" ", "\0") for item in items)
    lines = textwrap.wrap(unbroken, 85, break_long_words=False, break_on_hyphens=False)
    return f"\n{summary_line('', '')}".join(lines).replace("\0", " ")
