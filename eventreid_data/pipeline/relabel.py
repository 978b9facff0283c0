"""A store with other people for its tracklets. The arrays are copied, and not made again."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .._support.files import require_outside
from .._support.words import counted
from ..boxes.manifest import require_one_spelling
from ..errors import InputError
from ..store.reader import Store, open_store
from ..store.shards import REPAIR
from ..store.verify import verify
from ..store.writer import ShardWriter
from ..tracklets import JUNK, Id, Tracklet, id_order
from .people import Label, read_people
from .resplit import new_splits
from .runner import Advance, build_store
from .settings import WorkOptions

_log = logging.getLogger(__name__)


def relabel(
    store: str | Path | Store,
    people: str | Path | Mapping[str, Id | Label | None],
    output: str | Path,
    test_people: Sequence[Id] = (),
    overwrite: bool = False,
    progress: bool = False,
) -> Store:
    """Copy a store, with the people that a table gives its tracklets.

    A tracklet without a row keeps its label. One with an empty person is unlabelled, and in no
    split. Two tracklets that one camera saw at once cannot be one person.

    Args:
        store: The store. It is not changed.
        people: A CSV with the columns key and person, and perhaps status, as `link` and `label`
            write it. Or a dictionary from keys to people.
        output: The folder of the new store.
        test_people: Make one split that tests on these people. By default, seeded splits are
            drawn again from the new names, and official or chosen ones are followed.
        overwrite: Replace a store that is already in `output`.
        progress: Show progress on stderr.

    Example:
        >>> named = relabel("hall", {"hall/1": "Ann", "hall/4": "Ann"}, "hall-named")
    """
    store, output = open_store(store), Path(output)
    require_outside(output, store.path)
    require_outside(store.path, output)
    labels = _labels(store, people)
    table = "`people`" if isinstance(people, Mapping) else str(people)
    if not labels:
        raise InputError(f"{table}: discards every tracklet")
    names = [str(label.person) for label in labels.values() if label.person is not None]
    require_one_spelling(names, Path(table))
    _require_apart(table, store, labels)

    tracklets = _tracklets(store, labels)
    labelled = [each for each in tracklets if labels[each.key].person is not None]
    splits = new_splits(store, labelled, test_people)
    settings = store.settings
    if test_people or settings.get("test_people"):
        tested = {labels[key].person for key in (*splits[0].query, *splits[0].gallery)}
        known = [person for person in tested if person is not None and person != JUNK]
        settings = settings | {"test_people": sorted(known, key=id_order)}
    plan = replace(
        store.manifest,
        settings=settings,
        shards=[],
        splits=splits,
        unlabelled=[key for key, label in labels.items() if label.person is None],
        suggested=[each.key for each in labelled if labels[each.key].status == "suggested"],
    )
    # A copy gets a checksum of its own, which would vouch for any damage that came along.
    if faults := verify(store.path, progress):
        raise InputError(f"{faults[0]}; {REPAIR}")
    tasks = [_CopyTask(store, [each]) for each in tracklets]
    return build_store(output, plan, tasks, WorkOptions(overwrite=overwrite, progress=progress))


def _labels(store: Store, people: str | Path | Mapping[str, Id | Label | None]) -> dict[str, Label]:
    """The label of every tracklet that stays, in the store's order."""
    if isinstance(people, Mapping):
        given = {store.tracklet(key).key: Label.of(person) for key, person in people.items()}
    else:
        given = read_people(people, store)
    if missing := len(store.tracklets) - len(given):
        _log.info(f"No row names {counted(missing, 'tracklet')}, whose label stays as it was.")
    labels = {each.key: given.get(each.key) or _label_in(store, each) for each in store.tracklets}
    kept = {key: label for key, label in labels.items() if label.status != "discarded"}
    if discarded := len(labels) - len(kept):
        _log.info(f"Left out {counted(discarded, 'discarded tracklet')}.")
    return kept


def _label_in(store: Store, tracklet: Tracklet) -> Label:
    person = tracklet.person if store.is_labelled(tracklet) else None
    return Label(person, "suggested" if store.is_suggested(tracklet) else "confirmed")


def _require_apart(table: str, store: Store, labels: Mapping[str, Label]) -> None:
    people = {key: label.person for key, label in labels.items() if label.person != JUNK}
    clashes = [
        (first, second)
        for first, second in store.seen_together()
        if people.get(first) is not None and people[first] == people.get(second)
    ]
    if clashes:
        first, second = clashes[0]
        moment = f"{store.timing(second).start_us / 1e6:.2f} s"
        more = f" ({counted(len(clashes), 'pair')} in all)" if clashes[1:] else ""
        raise InputError(
            f"{table}: {first} and {second} are both {people[first]}, but one camera sees both at "
            f"{moment}{more}; rename one, or discard it if it is a double detection"
        )


def _tracklets(store: Store, labels: Mapping[str, Label]) -> list[Tracklet]:
    """An unlabelled tracklet gets a made-up name that no real person has."""
    taken = {label.person for label in labels.values()}
    tracklets = []
    for key, label in labels.items():
        old, person = store.tracklet(key), label.person
        if person is None:
            person = f"{key}#" if store.is_labelled(old) else old.person
            while person in taken:
                person = f"{person}#"
        tracklets.append(Tracklet(key, person, old.camera))
    return tracklets


@dataclass(frozen=True)
class _CopyTask:
    store: Store
    tracklets: list[Tracklet]

    @property
    def work(self) -> int:
        return sum(max(1, self.store.tracklet(each.key).frame_count) for each in self.tracklets)

    def fingerprints(self) -> dict[str, str]:
        return {each.key: self.store.tracklet(each.key).fingerprint for each in self.tracklets}

    def write(self, shard: ShardWriter, advance: Advance) -> None:
        for tracklet in self.tracklets:
            shard.copy(self.store, tracklet)
        advance(self.work)
