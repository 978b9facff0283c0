"""Who is who among a recording's tracks."""

from collections import Counter
from typing import NamedTuple

from ..errors import InputError
from ..tracklets import JUNK, Id, Tracklet
from .placement import PlacedBoxes
from .tracks import Track


class NamedTrack(NamedTuple):
    """A track, the tracklet that it becomes, and whether we know whose it is."""

    track: Track
    tracklet: Tracklet
    is_labelled: bool


def name_tracks(
    name: str, placed: PlacedBoxes, tracks: list[Track], alone: bool, ids_are_people: bool
) -> list[NamedTrack]:
    """Give each track its key and its person.

    Args:
        name: The recording's name, which starts each key.
        placed: The recording, with the people that the user gave.
        tracks: Its tracks. The pieces of one id come in order.
        alone: Whether it is the store's only recording. If so, and nobody is named, a track's id
            stands in for its unknown person. Otherwise that is `name#id`.
        ids_are_people: Whether the user vouches that each track id is a person.
    """
    people = _people(placed, ids_are_people)
    _require_one_place_each(placed, tracks, people)
    named = []
    pieces: Counter[int] = Counter()
    for track in tracks:
        pieces[track.id] += 1
        key = f"{name}/{track.id}" + (f"-{pieces[track.id]}" if pieces[track.id] > 1 else "")
        stand_in = track.id if alone and not people else f"{name}#{track.id}"
        tracklet = Tracklet(key, people.get(track.id, stand_in), placed.labelled.camera)
        named.append(NamedTrack(track, tracklet, is_labelled=track.id in people))
    return named


def _people(placed: PlacedBoxes, ids_are_people: bool) -> dict[int, Id]:
    """The person of each track that has one."""
    given, path = placed.labelled.people, placed.file.path
    track_ids = {box.track or 0 for box in placed.file.boxes}
    if unknown := given.keys() - {None, *track_ids, *placed.trimmed_tracks}:
        raise InputError(f"{path}: has no track {min(map(str, unknown))}, which has a person")
    people: dict[int, Id] = {}
    for track in track_ids:
        person = given.get(track, given.get(None, track if ids_are_people else None))
        if person is not None:
            people[track] = person
    return people


def _require_one_place_each(
    placed: PlacedBoxes, tracks: list[Track], people: dict[int, Id]
) -> None:
    latest: dict[Id, Track] = {}
    for track in sorted(tracks, key=lambda track: track.start_us):
        person = people.get(track.id, JUNK)
        if person != JUNK and person in latest and track.start_us < latest[person].end_us:
            frame = placed.clock.frame_at(track.start_us) + placed.file.first_number
            raise InputError(
                f"{placed.labelled.recording}: tracks {latest[person].id} and {track.id} are both "
                f"in frame {frame} of {placed.file.path}, so they cannot both be {person}; give "
                "each track its own row and person"
            )
        latest[person] = track
