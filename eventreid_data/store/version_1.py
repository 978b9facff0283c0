"""What version 1 of the format left unsaid, worked out from what it did record."""

from collections.abc import Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")

_CROPPED = "recordings"  # the source of every store that was cropped from recordings
_TIMED_SAMPLE = 256


def missing_fields(manifest: dict[str, Any]) -> dict[str, Any]:
    """The fields that later manifests have."""
    # It knew two origins, and recorded a sensor for every simulated store.
    origin = "simulated" if "sensor" in manifest["settings"] else "real"
    tracklets = (each for shard in manifest["shards"] for each in shard)
    cropped = tracklets if manifest["source"] == _CROPPED else ()
    unlabelled = [each["key"] for each in cropped if each["person"] == _made_up_name(each["key"])]
    return {"origin": origin, "unlabelled": unlabelled}


def recording_of(key: str, source: str) -> str | None:
    """The tracklet "hall/3" was cropped from the recording "hall"."""
    return key.rpartition("/")[0] if source == _CROPPED else None


def timed_sample(tracklets: Sequence[Item]) -> list[Item]:
    """An even sample, since each tracklet must be opened to learn how long its frames last."""
    return list(tracklets[:: len(tracklets) // _TIMED_SAMPLE + 1])


def _made_up_name(key: str) -> str:
    """The unknown person of "hall/3", or of its second piece "hall/3-2", was named "hall#3"."""
    recording, _, track = key.rpartition("/")
    return f"{recording}#{track.partition('-')[0]}"
