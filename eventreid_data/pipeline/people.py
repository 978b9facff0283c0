"""Reading the CSV of who is who, as `link` and `label` write it and as spreadsheets save it."""

import logging
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .._support.tables import is_comment, read_rows
from .._support.words import listed
from ..boxes.manifest_rows import column_name, name_in
from ..errors import InputError, require_choice
from ..store.reader import Store
from ..tracklets import Id, parse_id

STATUSES = ("confirmed", "suggested", "discarded")
_COLUMNS = ("key", "person", "status")

# Taken as a name, any of these would make one person of everybody who is not known.
_NOT_A_NAME = re.compile(r"NA|NaN|nan|[-?]+|#[A-Z/0]+[!?]|(?i:#?n/a|null|none|unknown)")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Label:
    """What one row says of a tracklet.

    Args:
        person: Who it is, or None if that is not known.
        status: "confirmed", "suggested" for a guess that nobody has checked, or "discarded" for a
            tracklet to leave out.
    """

    person: Id | None
    status: str = "confirmed"

    def __post_init__(self) -> None:
        require_choice("a status", self.status, STATUSES)

    @classmethod
    def of(cls, person: "Id | Label | None") -> "Label":
        """A label as it is, or the confirmed label of a person."""
        if isinstance(person, Label):
            return person
        return cls(None if person in (None, "") else parse_id(str(person)))


def read_people(path: str | Path, store: Store) -> dict[str, Label]:
    """The label of each tracklet that has a row, by key.

    Args:
        path: A table with the columns key and person, and perhaps status.
        store: The store whose tracklets the keys name.
    """
    keys = _Keys(store)
    known = {str(each.person): each.person for each in store.tracklets if store.is_labelled(each)}
    labels: dict[str, Label] = {}
    for place, row in _rows(Path(path)):
        key = keys.find(row["key"])
        if key is None and is_comment(row["key"]):
            continue
        if key is None:
            raise InputError(f"{place}: {keys.why_not(row['key'])}")
        label = Label(_person(place, row["person"], known), _status(place, row["status"]))
        if labels.setdefault(key, label) != label:
            raise InputError(f"{place}: an earlier row says something else of {key}")
    if not labels:
        raise InputError(f"{path}: has no rows below its header")
    return labels


def _rows(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place, for messages, and its cells by column."""
    rows = read_rows(path, comments=False)
    headers = ([column_name(cell) for cell in cells] for _, cells in rows)
    header = next((names for names in headers if {"key", "person"} <= set(names)), None)
    if header is None:
        raise InputError(f"{path}: needs a header with the columns key and person")
    if repeated := [name for name in _COLUMNS if header.count(name) > 1]:
        raise InputError(f"{path}: has two columns named {repeated[0]}")
    if unused := [name for name in header if name and name not in _COLUMNS]:
        _log.info(f"{path}: only key, person and status are read, and not {listed(unused, 'or')}.")
    for line, cells in rows:
        place = f"{path}, line {line}"
        if len(cells) > len(header) and not is_comment(cells[0]):
            raise InputError(f"{place}: has more cells than the header; put quotes around the name")
        by_column = dict(zip(header, map(_unescaped, cells), strict=False))
        if list(map(column_name, cells)) != header:  # files that were joined repeat it
            yield place, {name: by_column.get(name, "") for name in _COLUMNS}


def _unescaped(cell: str) -> str:
    """We write an apostrophe before text that a spreadsheet would run as a formula."""
    return re.sub(r"^'(?=\s*[=+\-@])", "", cell).strip()


class _Keys:
    """Finds a store's keys, even where an editor has changed their case or Unicode form."""

    def __init__(self, store: Store):
        self._store = store
        self._exact = {each.key for each in store.tracklets}
        self._loose: dict[str, str | None] = {}
        for key in self._exact:
            is_ambiguous = self._plain(key) in self._loose
            self._loose[self._plain(key)] = None if is_ambiguous else key

    def find(self, cell: str) -> str | None:
        return cell if cell in self._exact else self._loose.get(self._plain(cell))

    def why_not(self, cell: str) -> str:
        if not cell:
            return "names no key"
        example = self._store.tracklets[0].key
        mangled = re.match(r"[\d/.-]+$|\d+-[A-Za-z]{3}|[A-Za-z]{3}-\d+$", cell)
        hint = "; a spreadsheet may have turned it into a date" if mangled else ""
        return f"{self._store.path} has no tracklet {cell}, and its keys look like {example}{hint}"

    @staticmethod
    def _plain(key: str) -> str:
        return unicodedata.normalize("NFKC", key).casefold().replace("\\", "/").strip()


def _person(place: str, cell: str, known: dict[str, Id]) -> Id | None:
    if not cell or cell in known:
        return known.get(cell)
    if _NOT_A_NAME.fullmatch(cell):
        raise InputError(f"{place}: {cell} is no name; leave the cell empty for an unknown person")
    return parse_id(name_in(" ".join(cell.split())))


def _status(place: str, cell: str) -> str:
    status = cell.lower() or "confirmed"
    if status not in STATUSES:
        raise InputError(f"{place}: the status must be {listed(STATUSES, 'or')}, not {cell}")
    return status
