"""What `eventreid info` says of a store."""

import textwrap
from collections.abc import Mapping
from typing import Any

from .._support.files import successor_of
from .._support.words import counted, listed
from .kind import ORIGINS
from .reader import Store

_LABEL_WIDTH = 13
_LINE_WIDTH = 100
_SKIPPED_SHOWN = 10
_SHOWN_IN_OTHER_ROWS = {
    *("height", "width", "windows", "sensor", "degradations", "recordings"),
    *("keep_events", "keep_rgb", "keep_grey"),
}


def summarise(store: Store) -> dict[str, Any]:
    """The facts about a store, as plain values for JSON."""
    tracklets = store.tracklets
    splits = [store.split(number) for number in range(store.split_count)]
    return {
        "path": str(store.path),
        "format_version": store.manifest.version,
        "source": store.source,
        "kind": store.kind.record(),
        "finished": store.finished,
        "shards": len(store.receipts),
        "finished_shards": sum(map(bool, store.receipts)),
        "tracklets": len(tracklets),
        "people": len({each.person for each in tracklets}),
        "cameras": len({each.camera for each in tracklets}),
        "frames": sum(each.frame_count for each in tracklets),
        "events": sum(each.event_count for each in tracklets),
        "empty_tracklets": sum(not each.frame_count for each in tracklets),
        "unlabelled_tracklets": sum(not store.is_labelled(each) for each in tracklets),
        "suggested_tracklets": sum(store.is_suggested(each) for each in tracklets),
        "height": store.height,
        "width": store.width,
        "channels": store.channels,
        "bytes": sum(receipt.size for receipt in store.receipts if receipt),
        "splits": [
            {
                "train": len(split.train),
                "query": len(split.query),
                "gallery": len(split.gallery),
                "official": split.official,
            }
            for split in splits
        ],
        "settings": store.settings,
        "notes": store.notes,
        "skipped": [vars(skipped) for skipped in store.skipped],
    }


def summary_text(store: Store) -> str:
    """The facts about a store, as labelled lines for a person to read."""
    facts = summarise(store)
    size = f"{store.height} high and {store.width} wide"
    rows = [
        ("store", f"{store.path} ({store.source}, {facts['bytes'] / 1e6:,.1f} MB)"),
        ("contents", store.census()),
        ("frames", f"{facts['frames']:,}, {size}, {_cut(store)}"),
        ("events", _events(store, facts["events"])),
        ("holds", _holdings(store)),
        ("splits", _splits(facts["splits"])),
        *((label, _wrapped(text)) for label, text in _settings(store).items() if text),
        *_cautions(store, facts),
    ]
    return "\n".join(summary_line(label, text) for label, text in rows)


def summary_line(label: str, text: str) -> str:
    """One line in the layout of `summary_text`."""
    return f"{label:<{_LABEL_WIDTH - 1}} {text}"


def spelled(value: object) -> str:
    """A setting's value in words. Of a group of settings, those that are off are left out."""
    if isinstance(value, Mapping):
        named = (_named(name, each) for name, each in value.items() if not _is_off(each))
        return ", ".join(named) or "none"
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list | tuple):
        return listed(map(spelled, value)) or "none"
    if isinstance(value, float):
        return f"{value:.8g}"
    return "not set" if value is None else str(value)


def _is_off(value: object) -> bool:
    return value is None or value is False or value == []


def _named(name: str, value: object) -> str:
    if value is True or value == {}:
        return name
    return f"{name} ({spelled(value)})" if isinstance(value, dict) else f"{name} {spelled(value)}"


def _cut(store: Store) -> str:
    windows, frame_us = store.kind.windows, store.kind.frame_us
    if not windows.per_image:
        return str(windows)
    has_images = any(each.image_count for each in store.tracklets)
    cut = str(windows) if has_images else str(windows).replace("image interval", "chunk")
    return f"{cut} ({frame_us / 1000:.4g} ms)" if frame_us else cut


def _events(store: Store, count: int) -> str:
    origin = store.kind.origin
    if origin == "pictures":
        return f"{count:,} marked pixels in {ORIGINS[origin]}, which hold no true counts"
    return f"{count:,}, {origin}"


def _holdings(store: Store) -> str:
    degraded = "degraded " if store.settings.get("degradations") else ""
    held = {
        "frames": True,
        "events": store.has_events,
        "grey pictures": store.has_grey,
        f"{degraded}RGB": store.has_rgb,
    }
    return listed(name for name, is_held in held.items() if is_held)


def _splits(splits: list[dict[str, Any]]) -> str:
    if not splits:
        return "none"
    standing = "official" if all(split["official"] for split in splits) else "unofficial"
    sizes = "{train:,} train, {query:,} query, {gallery:,} gallery".format(**splits[0])
    return f"{len(splits)} {standing}; split 0 has {sizes}"


def _settings(store: Store) -> dict[str, str]:
    settings = store.settings
    others = {name: settings[name] for name in settings if name not in _SHOWN_IN_OTHER_ROWS}
    groups = {name: settings.get(name) for name in ("sensor", "degradations")}
    rows = {name: spelled(group) for name, group in groups.items() if group}
    recordings = settings.get("recordings") or {}
    if recordings:
        rows["recordings"] = spelled(recordings) if len(recordings) == 1 else f"{len(recordings):,}"
    if not all(map(_is_off, others.values())):
        rows["settings"] = spelled(others)
    return rows


def _wrapped(text: str) -> str:
    lines = textwrap.wrap(
        text, _LINE_WIDTH - _LABEL_WIDTH, break_long_words=False, break_on_hyphens=False
    )
    return ("\n" + " " * _LABEL_WIDTH).join(lines)


def _cautions(store: Store, facts: dict[str, Any]) -> list[tuple[str, str]]:
    rows = []
    if suggested := facts["suggested_tracklets"]:
        rows.append(("suggested", f"{counted(suggested, 'label')} that nobody has confirmed"))
    if empty := facts["empty_tracklets"]:
        rows.append(("empty", f"{counted(empty, 'tracklet')} too short to give a frame"))
    if not store.finished:
        shards = counted(facts["shards"], "shard")
        rows.append(("UNFINISHED", f"{facts['finished_shards']:,} of {shards} done"))
    if (successor := successor_of(store.path)).exists():
        rows.append(("successor", f"unfinished, in {successor}; run its command again to go on"))
    rows += [("left out", f"{each.key}: {each.reason}") for each in store.skipped[:_SKIPPED_SHOWN]]
    if (more := len(store.skipped) - _SKIPPED_SHOWN) > 0:
        rows.append(("left out", f"{more:,} more, which the JSON summary lists"))
    return rows
