"""What every dataset reader returns, and the parts that several of them share."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from .._support.arrays import Array
from .._support.listing import find, list_folder
from ..errors import InputError
from ..media.footage import Footage
from ..tracklets import Id, Split, Tracklet


@dataclass(frozen=True)
class Source:
    folder: Path
    """The dataset's own folder."""
    footage: dict[Tracklet, Footage]
    official_splits: Callable[[], list[Split[str]]] | None = None
    """Read only when wanted, since a user may have no split file and ask for other splits."""
    query_camera: Id | None = None
    """Where set, this camera gives the queries and the others the gallery."""
    fps: float = 25
    one_size: bool = False
    """The makers gave all images one size, so one image per tracklet is enough to learn it."""


def locate(root: Path, marker: str, dataset: str) -> Path:
    """The folder, at most two levels below `root`, that holds `marker`."""
    if not root.is_dir():
        raise InputError(f"{root}: no such folder")
    level = [root]
    for depth in range(3):
        found = [folder for folder in level if find(folder, marker)]
        if len(found) > 1:
            raise InputError(
                f"{root}: both {found[0]} and {found[1]} look like {dataset}; name one"
            )
        if found:
            return found[0]
        if depth < 2:
            level = [folder / name for folder in level for name in _readable_folders(folder)]
    raise InputError(f"{root}: not {dataset}, which has a folder {marker}")


def _readable_folders(folder: Path) -> list[str]:
    try:
        return list_folder(folder)[0]
    except InputError:
        return []  # such as lost+found beside the dataset


def require(folder: Path, relative: str, origin: str = "") -> Path:
    if path := find(folder, relative):
        return path
    raise InputError(f"{folder / relative}: missing" + (f"; {origin}" if origin else ""))


def find_nearby(folder: Path, names: Iterable[str]) -> Path | None:
    """The first of `names` in the dataset's folder or in the one above it."""
    places = (folder, folder.absolute().parent)
    return next(filter(None, (find(place, name) for name in names for place in places)), None)


def read_mat(path: Path, name: str) -> Array:
    """One whole-numbered table of a MATLAB file, of either the old kind or the HDF5 kind."""
    import h5py
    from scipy.io import loadmat

    try:
        if h5py.is_hdf5(path):
            with h5py.File(path) as file:
                table = file[name][()].T
        else:
            table = loadmat(path, variable_names=[name])[name]
        whole: Array = table.astype(int)
    except Exception as error:  # SciPy raises a dozen kinds on damaged files
        raise InputError(f"{path}: holds no readable table {name} ({error})") from error
    return whole


def read_half_splits(path: Path, people: list[int]) -> list[list[int]]:
    """Test people from an `ls_set` table: rows of 1-based positions, the test half first."""
    rows = read_mat(path, "ls_set")
    if any(sorted(row) != list(range(1, len(people) + 1)) for row in rows.tolist()):
        raise InputError(f"{path}: splits {rows.shape[1]} people, but there are {len(people)}")
    return [[people[position - 1] for position in row[: len(row) // 2]] for row in rows]


def pick(keys: list[str], positions: Array, path: Path) -> list[str]:
    """The keys at 1-based positions that `path` gave."""
    if positions.size and not 1 <= positions.min() <= positions.max() <= len(keys):
        raise InputError(f"{path}: points past the {len(keys):,} test tracklets")
    return [keys[position - 1] for position in positions.ravel()]


def split_by_person(
    tracklets: Collection[Tracklet], test_people: Iterable[Id], query_camera: Id | None
) -> Split[str]:
    test = set(test_people)
    tested = [tracklet for tracklet in tracklets if tracklet.person in test]
    return Split(
        train=[tracklet.key for tracklet in tracklets if tracklet.person not in test],
        query=[each.key for each in tested if query_camera in (None, each.camera)],
        gallery=[each.key for each in tested if each.camera != query_camera],
    )
