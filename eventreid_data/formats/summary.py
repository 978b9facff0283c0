"""What `eventreid info` says of a recording."""

from typing import Any

import numpy as np

from .readers import EventStream


def summarise(stream: EventStream) -> dict[str, Any]:
    """Count a recording's events and triggers, and find its first and last time."""
    events, on_events, firsts, lasts = 0, 0, [], []
    for part in stream:
        events, on_events = events + len(part), on_events + int(np.count_nonzero(part["p"]))
        firsts.append(int(part["t"].min()))
        lasts.append(int(part["t"].max()))
    return {
        "path": str(stream.path),
        "format": stream.format,
        "height": stream.height,
        "width": stream.width,
        "events": events,
        "on_events": on_events,
        "triggers": len(stream.triggers()),
        "first_us": min(firsts, default=None),
        "last_us": max(lasts, default=None),
    }


def summary_text(facts: dict[str, Any]) -> str:
    """The result of `summarise` as a few lines."""
    rows = {
        "recording": "{path} ({format})".format(**facts),
        "sensor": "{height} high and {width} wide".format(**facts),
        "events": f"{facts['events']:,}, of which {facts['on_events']:,} are ON",
    }
    if facts["events"]:
        first_s, last_s = facts["first_us"] / 1e6, facts["last_us"] / 1e6
        rows["time"] = f"{last_s - first_s:,.6f} s, from {first_s:.6f} s to {last_s:.6f} s"
    if facts["triggers"]:
        rows["triggers"] = f"{facts['triggers']:,}, counting both rising and falling edges"
    return "\n".join(f"{name:<13}{text}" for name, text in rows.items())
