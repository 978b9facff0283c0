"""A user's own tree of `PERSON/CAMERA/` folders, perhaps under `train/` and `test/`."""

import logging
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from .._support.listing import list_each, list_folder, with_suffix
from ..errors import InputError
from ..media.footage import VIDEO_SUFFIXES
from ..media.images import IMAGE_SUFFIXES
from ..tracklets import Split, Tracklet, parse_id
from .layout import report_left_out
from .source import SplitReader

Content = TypeVar("Content")

_LAYOUT = "the layout is ROOT/PERSON/CAMERA/, with the files in there"
_PARTS = {
    "train": r"train(ing)?(_?set)?|(bounding_box|bbox)_train",
    "test": r"test(ing)?(_?set)?|(bounding_box|bbox)_test|gallery",
    "query": r"query|queries|probe",
    "validation": r"val|valid|validation",
}


@dataclass(frozen=True)
class Place:
    """A camera's folder, or a sub-folder of one, with the files in it."""

    path: Path
    files: list[str]
    person: str
    camera: str


class Tree:
    """The folders that can hold tracklets.

    Attributes:
        folder: The dataset's own folder, which is `root` or the only dataset in it.
        places: Every folder of a camera, and sub-folder of one, that holds files.
    """

    def __init__(self, root: Path):
        if not root.is_dir():
            raise InputError(f"{root}: no such folder")
        self.folder = _only_dataset_in(root) or root
        self._strays: list[Path] = []
        names = self._folders_in(self.folder)
        self._parts = _parts_among(names)
        if self._parts:
            self._strays += [self.folder / name for name in names if name not in self._parts]
            parts = [self.folder / name for name in self._parts]
            people = [part / name for part in parts for name in self._folders_in(part)]
        else:
            people = [self.folder / name for name in names]
        self._listings = _listed_below(people)
        self.places = [place for person in people for place in self._places_of(person)]
        _require_one_spelling(self.folder, (place.person for place in self.places))
        _require_one_spelling(self.folder, (str(parse_id(each.camera)) for each in self.places))

    def holds(self, suffixes: tuple[str, ...]) -> bool:
        return any(with_suffix(place.files, suffixes) for place in self.places)

    def tracklets(
        self,
        suffixes: tuple[str, ...],
        what: str,
        read: Callable[[Place, list[str]], Iterable[tuple[Path, Content]]],
    ) -> dict[Tracklet, Content]:
        """Gather what `read` makes of each place, and report all that is left out.

        Args:
            suffixes: The endings of the files to use.
            what: What those files are, for messages.
            read: Takes a place and those of its files. It gives the path that names each tracklet,
                and its content.
        """
        if not self.holds(suffixes):
            examples = [place.path / place.files[0] for place in self.places] or self._strays
            found = f", only such as {examples[0]}" if examples else ""
            raise InputError(f"{self.folder}: no {what} found{found}; {_LAYOUT}")
        tracklets, others = {}, []
        for place in self.places:
            usable = with_suffix(place.files, suffixes)
            if len(usable) < len(place.files):
                others += [place.path / name for name in sorted({*place.files} - {*usable})]
            for path, content in read(place, usable) if usable else ():
                key = path.relative_to(self.folder).as_posix()
                tracklets[Tracklet(key, parse_id(place.person), parse_id(place.camera))] = content
        report_left_out(self.folder, others, f"as they are not {what}")
        report_left_out(self.folder, self._strays, "as they are empty or not in PERSON/CAMERA/")
        return tracklets

    def splits(self, tracklets: Iterable[Tracklet]) -> SplitReader | None:
        """The split that folders such as `train/` and `test/` give, if there are any."""
        if not self._parts:
            return None
        members: dict[str, list[Tracklet]] = {part: [] for part in _PARTS}
        for tracklet in tracklets:
            members[self._parts[tracklet.key.partition("/")[0]]].append(tracklet)
        gallery = members["test"] or members["validation"]
        query = members["query"] or gallery
        tested = {each.person for each in query + gallery}
        if both := [each.person for each in members["train"] if each.person in tested]:
            raise InputError(
                f"{self.folder}: person {both[0]} is among both the training and the test people. "
                "If each part numbers its own people, give those of one part other names"
            )
        if members["validation"] and members["test"]:
            logging.getLogger(__name__).warning(
                f"{self.folder}: the validation people are converted, but are in no split"
            )
        keys = ([each.key for each in part] for part in (members["train"], query, gallery))
        split = Split(next(keys), next(keys), next(keys), official=False)
        return lambda: [split]

    def _folders_in(self, folder: Path) -> list[str]:
        """For a folder whose files belong to no tracklet."""
        folders, files = _listed(folder)
        self._strays += [folder / name for name in files]
        return folders

    def _places_of(self, person: Path) -> Iterator[Place]:
        cameras, files = self._listings[person]
        if loose := with_suffix(files, IMAGE_SUFFIXES + VIDEO_SUFFIXES):
            raise InputError(f"{person / loose[0]}: not in a camera's folder; {_LAYOUT}")
        self._strays += [person / name for name in files] if cameras or files else [person]
        for camera in cameras:
            folders, files = self._listings[person / camera]
            if files:
                yield Place(person / camera, files, person.name, camera)
            elif not folders:
                self._strays.append(person / camera)
            for path in (person / camera / name for name in folders):
                too_deep, files = self._listings[path]
                self._strays += [path / name for name in too_deep] if too_deep or files else [path]
                if files:
                    yield Place(path, files, person.name, camera)


def _listed_below(people: list[Path]) -> dict[Path, tuple[list[str], list[str]]]:
    """The listings of people's folders, of their cameras, and of the cameras' sub-folders."""
    listings, level = {}, people
    for _ in range(3):
        listings.update(list_each(_listed, level))
        level = [folder / name for folder in level for name in listings[folder][0]]
    return listings


def _listed(folder: Path) -> tuple[list[str], list[str]]:
    folders, files = list_folder(folder)
    # A link that has lost its folder is listed as a file, and would drop a whole person or camera.
    for name in files:
        if (
            not name.lower().endswith(IMAGE_SUFFIXES + VIDEO_SUFFIXES)
            and not (folder / name).exists()
        ):
            raise InputError(f"{folder / name}: is a link that leads nowhere; mend or remove it")
    return folders, files


def _parts_among(names: list[str]) -> dict[str, str]:
    """By folder, the part of a split that it holds. Empty if these folders are people."""
    parts = {
        name: part
        for name in names
        for part, pattern in _PARTS.items()
        if re.fullmatch(pattern, name, re.IGNORECASE)
    }
    return parts if len(set(parts.values())) > 1 else {}


def _require_one_spelling(folder: Path, names: Iterable[str]) -> None:
    """`Ann` and `ann` may be one person or two, and so may `01` and `1`."""
    spellings: dict[object, str] = {}
    for name in names:
        plain = parse_id(unicodedata.normalize("NFKC", name).casefold())
        if (other := spellings.setdefault(plain, name)) != name:
            raise InputError(
                f"{folder}: the folders {other} and {name} differ only in case, form or leading "
                "zeros; use one spelling if they are the same, and other names if they are not"
            )


def _only_dataset_in(root: Path) -> Path | None:
    """Its parent would otherwise be read as one person, with the people taken for cameras."""
    children = [root / name for name in list_folder(root)[0]]
    children = [child for child in children if not (child / "manifest.json").exists()]
    if len(children) != 1:
        return None
    people = list_folder(children[0])[0]
    if len(people) < 2 or all(re.match(r"cam|c\d", name, re.IGNORECASE) for name in people):
        return None
    listings = [list_folder(children[0] / person) for person in people]
    has_media = any(with_suffix(files, IMAGE_SUFFIXES + VIDEO_SUFFIXES) for _, files in listings)
    return None if has_media or not any(folders for folders, _ in listings) else children[0]
