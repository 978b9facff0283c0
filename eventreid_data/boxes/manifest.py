"""Manifests: which recordings make a store, and who is who in them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..formats.options import READ_COLUMNS
from ..tracklets import Id, parse_id
from .labelled import TRIGGERS, LabelledRecording
from .manifest_rows import PATH_COLUMNS, manifest_rows

Recordings = str | Path | LabelledRecording | Mapping[str, LabelledRecording]

_SUFFIXES = (".csv", ".tsv", ".txt")
_TOP_BYTES = 1 << 14
_EVENT_ROW = re.compile(rb"([-+.\deE]+[,;\s]+){3}\w+\W*")


def given_recordings(source: Recordings, keywords: dict[str, Any]) -> dict[str, LabelledRecording]:
    """The recordings that a caller means, by name.

    Args:
        source: A recording's path, a manifest's path, one `LabelledRecording`, or several by name.
        keywords: Those that are fields of `LabelledRecording` or `ReadOptions` are taken out. They
            describe the recording, or fill a manifest's empty cells.
    """
    how_to_read = {name: keywords.pop(name) for name in READ_COLUMNS if name in keywords}
    names = [each.name for each in fields(LabelledRecording)]
    facts = {name: keywords.pop(name) for name in names if name in keywords}

    def described(labelled: LabelledRecording) -> LabelledRecording:
        labelled = replace(labelled, **facts)
        return replace(labelled, read_options=replace(labelled.read_options, **how_to_read))

    if isinstance(source, Mapping):
        return {name: described(labelled) for name, labelled in source.items()}
    if isinstance(source, LabelledRecording):
        return {Path(source.recording).stem: described(source)}
    if is_manifest(source):
        if own := [name for name in ("boxes", "people", "video") if facts.get(name)]:
            raise InputError(f"{source}: a manifest gives these in its rows; leave out `{own[0]}`")
        return read_manifest(source, described(LabelledRecording(source)))
    return {Path(source).stem: described(LabelledRecording(source))}


def is_manifest(source: Recordings) -> bool:
    """Whether this is a table that speaks of recordings and cameras, and not a table of events."""
    if not isinstance(source, str | Path) or Path(source).suffix.lower() not in _SUFFIXES:
        return False
    with suppress(OSError), Path(source).open("rb") as file:
        top = file.read(_TOP_BYTES).replace(b"\0", b"")  # so that UTF-16 gets its own message
        rows = [line for line in top.splitlines() if line.strip(b' ,;\t"')]
        has_events = any(_EVENT_ROW.fullmatch(line) for line in rows[-2:])
        return not has_events and bool(re.search(rb"(?i)recording|boxes", top))
    return False


def read_manifest(
    path: str | Path, defaults: LabelledRecording | None = None
) -> dict[str, LabelledRecording]:
    """Read a table with a row for each recording, or for each of its tracks.

    Args:
        path: The table. Paths in it are relative to its folder.
        defaults: Gives the values of empty cells.

    Returns:
        The recordings, by their names as the manifest spells them.
    """
    path = Path(path)
    facts: dict[str, dict[str, Any]] = defaultdict(dict)
    people: dict[str, dict[int | None, Id]] = defaultdict(dict)
    names: dict[Path, str] = {}
    spellings: dict[str, list[str]] = {"person": [], "camera": []}
    for place, row in manifest_rows(path):
        if "recording" not in row:
            raise InputError(f"{place}: names no recording")
        spelled = row.pop("recording").replace("\\", "/")
        name = names.setdefault((path.parent / spelled).resolve(), spelled)
        for column in spellings.keys() & row.keys():
            spellings[column].append(row[column])
            row[column] = parse_id(row[column])
        track, person = row.pop("track", None), row.pop("person", None)
        if person is not None and people[name].setdefault(track, person) != person:
            raise InputError(f"{place}: that track is already person {people[name][track]}")
        for column, value in row.items():
            if facts[name].setdefault(column, value) != value:
                raise InputError(f"{place}: {name} already has {column} {facts[name][column]}")
    if not names:
        raise InputError(f"{path}: lists no recordings")
    for typed in spellings.values():
        require_one_spelling(typed, path)
    defaults = defaults or LabelledRecording(path)
    return {
        name: _recording(path, name, facts[name], replace(defaults, people=people[name]))
        for name in names.values()
    }


def _recording(
    path: Path, name: str, facts: dict[str, Any], defaults: LabelledRecording
) -> LabelledRecording:
    for column in facts.keys() & PATH_COLUMNS:
        if facts[column] != TRIGGERS:
            facts[column] = path.parent / facts[column].replace("\\", "/")
    how_to_read = {column: facts.pop(column) for column in facts.keys() & READ_COLUMNS}
    if "camera" not in facts:
        raise InputError(f"{path}: gives no camera for {name}")
    if facts.keys() & {"fps", "frame_times"}:
        facts = {"fps": None, "frame_times": None} | facts  # a row's timing replaces the default
    try:
        facts["read_options"] = replace(defaults.read_options, **how_to_read)
        return replace(defaults, recording=path.parent / name, **facts)
    except InputError as error:
        raise InputError(f"{path}, {name}: {str(error).replace('`', '')}") from error


def require_one_spelling(names: list[str], path: Path) -> None:
    """`Ann` and `ann` as two people would put one person on both sides of a split."""
    spellings: dict[str, str] = {}
    for name in names:
        plain = unicodedata.normalize("NFKC", name).casefold()
        if (other := spellings.setdefault(plain, name)) != name:
            raise InputError(
                f"{path}: {other} and {name} differ only in case or form; use one spelling"
            )
