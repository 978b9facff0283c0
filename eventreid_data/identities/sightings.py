"""Who was seen when, and the CSV file that says so."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .._support.files import new_file
from .._support.tables import as_csv

COLUMNS = ("key", "person", "similarity", "start_us", "end_us")


@dataclass(frozen=True)
class Sighting:
    """One track, and who it is.

    Attributes:
        key: The track's name.
        person: A name from the gallery, or None if nobody there is alike enough.
        similarity: The cosine similarity to the most alike person, even if they were not named.
        start_us: When the track begins, on the clock of its recording.
        end_us: When it ends, or how far it has come.
        final: False while the track is still in view, so that its name may change.
    """

    key: str
    person: str | None
    similarity: float
    start_us: int
    end_us: int
    final: bool = True


def write_sightings(
    sightings: Iterable[Sighting], path: str | Path, overwrite: bool = False
) -> tuple[int, int]:
    """Write the final sightings as they come. The file appears once they have all come.

    Args:
        sightings: What `identify` yields.
        path: The CSV file. Its `person` is empty for someone unknown.
        overwrite: Replace that file if it exists.

    Returns:
        How many tracks were written, and how many of them have a name.
    """
    tracks = named = 0
    with (
        new_file(Path(path), overwrite) as partial,
        partial.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        file.write(as_csv([COLUMNS]))
        for each in sightings:
            if each.final:
                similarity = round(each.similarity, 4)
                row = [each.key, each.person or "", similarity, each.start_us, each.end_us]
                file.write(as_csv([row]))
                tracks, named = tracks + 1, named + (each.person is not None)
    return tracks, named
