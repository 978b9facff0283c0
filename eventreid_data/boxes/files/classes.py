"""Telling people from the cars and bags that share their box file."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import yaml

from ..._support.listing import find
from ..._support.text import read_lines, read_text
from ..._support.words import counted, listed
from ...errors import InputError
from ...tracklets import parse_id
from ..box import Box

Class = int | str
"""A class as a row gives it: a number, or a name."""

CLASS_LISTS = ("classes.txt", "labels.txt", "obj.names", "data.yaml", "dataset.yaml")
_PERSON = re.compile(r"(?i)(person|people|pedestrian|human|ped)s?|static[ _]person|(wo)?m[ae]n")

_log = logging.getLogger(__name__)


def class_names(folders: Iterable[Path], first: int) -> dict[int, str]:
    """The names in the first list of classes in these folders. Its top line is class `first`."""
    found = (find(folder, name) for folder in folders for name in CLASS_LISTS)
    path = next((path for path in found if path and path.is_file()), None)
    if path is None:
        return {}
    if path.suffix.lower() == ".yaml":
        return _names_in_yaml(path)
    names = [line.strip() for line in read_lines(path) if line.strip()]
    if any(re.match(r"[-\d.]+([\s,;]+[-\d.]+){3}", name) for name in names):
        return {}  # a file of boxes that happens to be called labels.txt
    return dict(enumerate(names, first))


def _names_in_yaml(path: Path) -> dict[int, str]:
    try:
        names = yaml.safe_load(read_text(path))["names"]
        numbered = names.items() if isinstance(names, dict) else enumerate(names)
        return {int(number): str(name) for number, name in numbered}
    except (yaml.YAMLError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: gives no list of class names ({error})") from error


def person_classes(names: dict[int, str]) -> list[int]:
    """The numbers of the classes whose names mean a person. A lone class is one, by any name."""
    if len(names) == 1:
        return list(names)
    return [number for number, name in names.items() if _PERSON.fullmatch(name)]


def only_people(
    path: Path,
    rows: Sequence[tuple[Class, Box]],
    names: dict[int, str],
    usual: int | None,
    chosen: Class | None,
) -> list[Box]:
    """Keep the boxes of people, and say which others there were.

    Args:
        path: The file, for messages.
        rows: Each box with its class.
        names: The name of each class number, where a list gives them.
        usual: The class of people in this format, if there is no such list.
        chosen: The class that the user named, if any.
    """
    counts = Counter(kind for kind, _ in rows)

    def name_of(kind: Class) -> str:
        return kind if isinstance(kind, str) else names.get(kind, "")

    def described(kinds: Iterable[Class]) -> str:
        return listed(f"{k} ({names[k]})" if k in names else k for k in sorted(kinds, key=str))

    if chosen is not None:
        wanted = str(chosen).casefold()
        people = {k for k in counts if k == parse_id(wanted) or name_of(k).casefold() == wanted}
    else:
        numbers = person_classes(names) if names else [usual]
        people = {kind for kind in counts if kind in numbers or _PERSON.fullmatch(name_of(kind))}
    if rows and not people:
        raise InputError(
            f"{path}: its classes are {described(counts)}; say which marks people with "
            "`person_class`"
        )
    if others := counts.keys() - people:
        left_out = counted(sum(counts[kind] for kind in others), "box")
        _log.info(
            f"{path}: took class {described(people)} for people, and left out {left_out} of "
            f"class {described(others)}. To choose another, pass `person_class`."
        )
    return [box for kind, box in rows if kind in people]
