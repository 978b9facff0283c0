"""What `eventreid info` says of a store."""

from typing import Any

from ..events.windows import Windows
from .reader import Store


def summarise(store: Store) -> dict[str, Any]:
    splits = [store.split(number) for number in range(store.split_count)]
    return {
        "path": str(store.path),
        "format_version": store.manifest.version,
        "source": store.source,
        "finished": store.finished,
        "shards": len(store.receipts),
        "finished_shards": sum(map(bool, store.receipts)),
        "tracklets": len(store.tracklets),
        "people": len({tracklet.person for tracklet in store.tracklets}),
        "cameras": len({tracklet.camera for tracklet in store.tracklets}),
        "frames": sum(tracklet.frame_count for tracklet in store.tracklets),
        "events": sum(tracklet.event_count for tracklet in store.tracklets),
        "empty_tracklets": sum(not tracklet.frame_count for tracklet in store.tracklets),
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
        "skipped": [vars(skipped) for skipped in store.skipped],
    }


def summary_text(store: Store) -> str:
    facts, settings = summarise(store), store.settings
    windows = Windows(**settings["windows"])
    kept = ["frames", *["events"] * store.has_events]
    if store.has_rgb:
        kept.append("degraded RGB" if settings.get("degradations") else "RGB")
    rows = {
        "store": f"{store.path} ({store.source}, {facts['bytes'] / 1e6:,.1f} MB)",
        "tracklets": "{tracklets:,} of {people:,} people in {cameras:,} cameras".format(**facts),
        "frames": f"{facts['frames']:,}, {store.height} high and {store.width} wide, {windows}",
        "events": f"{facts['events']:,}",
        "holds": ", ".join(kept),
    }
    if windows.per_image and "fps" not in settings:
        rows["frames"] = rows["frames"].replace("image interval", "chunk")
    if splits := facts["splits"]:
        kind = "official" if all(split["official"] for split in splits) else "unofficial"
        sizes = "{train:,} train, {query:,} query, {gallery:,} gallery".format(**splits[0])
        rows["splits"] = f"{len(splits)} {kind}; split 0 has {sizes}"
    for name in ("sensor", "degradations"):
        if settings.get(name):
            rows[name] = _spelled(settings[name])
    shown = {"windows", "sensor", "degradations", "height", "width", "keep_events", "keep_rgb"}
    shown |= {"recordings"} if len(settings.get("recordings", ())) > 1 else set()
    rows["settings"] = _spelled({name: settings[name] for name in settings if name not in shown})
    if facts["empty_tracklets"]:
        rows["empty"] = f"{facts['empty_tracklets']:,} tracklets are too short to give a frame"
    if not store.finished:
        rows["UNFINISHED"] = "{finished_shards} of {shards} shards are done".format(**facts)
    lines = [f"{name:<13}{text}" for name, text in rows.items()]
    lines += [f"{'left out':<13}{each.key}: {each.reason}" for each in store.skipped[:10]]
    if len(store.skipped) > 10:
        lines.append(f"{'left out':<13}{len(store.skipped) - 10:,} more; `info --json` lists all")
    return "\n".join(lines)


def _spelled(settings: dict[str, Any]) -> str:
    return ", ".join(
        f"{name} ({_spelled(value)})" if isinstance(value, dict) else f"{name}={value}"
        for name, value in settings.items()
        if value not in (None, {}, [])
    )
