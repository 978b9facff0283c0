"""What a run was trained on, so that it is never scored on those people or on other frames."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from ..datasets.clips import ClipDataset
from ..events.windows import RECORDING_WINDOW_US
from ..store.kind import FrameKind
from ..store.schema import StoredTracklet
from ..tracklets import Id, id_order


@dataclass(frozen=True)
class TrainingData:
    """Who and what a run has seen. People and footage include those of the runs it came from.

    Attributes:
        stores: Where its stores were. The first is its own. A shared run has none.
        source: The dataset of its own store.
        channels: The channels of its input, colours included.
        kind: What its own store's frames are.
        classes: The people of its classifier.
        names: The people that it was trained on, by the dataset that names them.
        fingerprints: Hashes of the footage that it was trained on.
        validation_people: The people that it held out.
        validation_fingerprints: Hashes of their footage.
        used_pictures: Whether a store's pictures helped to train a network of events.
        digest: A hash of the stores' settings and training tracklets. It resumes only on the same.
    """

    stores: list[str]
    source: str
    channels: int
    kind: FrameKind
    classes: int
    names: dict[str, list[Id]]
    fingerprints: list[str]
    digest: str
    validation_people: list[Id] = field(default_factory=list)
    validation_fingerprints: list[str] = field(default_factory=list)
    used_pictures: bool = False

    @property
    def store(self) -> str | None:
        """Where its own store was."""
        return self.stores[0] if self.stores else None

    @property
    def people(self) -> list[Id]:
        """Everyone that it was trained on."""
        return [person for people in self.names.values() for person in people]

    @property
    def windows(self) -> dict[str, Any]:
        """The arguments of `accumulate` that cut raw events as the store's were cut."""
        windows = self.kind.windows
        if windows.per_image:
            windows = replace(windows, window_us=self.kind.frame_us or RECORDING_WINDOW_US)
        return asdict(windows)

    def record(self) -> dict[str, Any]:
        """The fields as plain values, for a checkpoint."""
        return vars(self) | {"kind": self.kind.record()}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "TrainingData":
        """The data whose `record()` this is."""
        return replace(cls(**record), kind=FrameKind.from_record(record["kind"]))

    @classmethod
    def of(cls, clips: ClipDataset, validation: list[StoredTracklet]) -> "TrainingData":
        """The data of a run that trains on `clips` and holds the `validation` tracklets out."""
        names: dict[str, set[Id]] = {}
        for store, tracklet in zip(clips.selection.stores, clips.tracklets, strict=True):
            names.setdefault(store.source, set()).add(tracklet.person)
        listing = [(each.key, each.person, each.fingerprint) for each in clips.tracklets]
        contents = json.dumps([*(each.settings for each in clips.stores), listing], sort_keys=True)
        return cls(
            stores=[str(store.path.resolve()) for store in clips.stores],
            source=clips.store.source,
            channels=clips.channels,
            kind=clips.store.kind,
            classes=clips.num_people,
            names={source: sorted(people, key=id_order) for source, people in names.items()},
            fingerprints=sorted({each.fingerprint for each in clips.tracklets}),
            digest=hashlib.sha256(contents.encode()).hexdigest(),
            validation_people=sorted({each.person for each in validation}, key=id_order),
            validation_fingerprints=sorted({each.fingerprint for each in validation}),
        )

    def after(self, parent: "TrainingData") -> "TrainingData":
        """This data, with all that the run which is being fine-tuned had seen."""
        names = {
            source: sorted(
                {*self.names.get(source, ()), *parent.names.get(source, ())}, key=id_order
            )
            for source in self.names | parent.names
        }
        return replace(
            self,
            names=names,
            fingerprints=sorted({*self.fingerprints, *parent.fingerprints}),
            used_pictures=self.used_pictures or parent.used_pictures,
        )
