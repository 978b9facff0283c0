"""What each protocol compares with what."""

from dataclasses import dataclass, replace

from .._support.seeds import derive_seed
from ..errors import InputError, require_choice
from ..store.reader import Store
from ..store.schema import StoredTracklet
from ..training.runs import Run

UNITS = ("tracklets", "frames")
FRAME_STRIDE = 5


@dataclass(frozen=True)
class ScoreSettings:
    split: int | None = None
    """The run's own by default."""
    ap: str | None = None
    """By steps for tracklets, and by trapezoids for frames."""
    gallery: str = "official"
    """`no-queries` takes the queries out of the gallery, as torchreid does on MARS."""
    unit: str = "tracklets"
    """`frames` is the single-frame protocol of Event-ReID's authors."""
    rerank: bool = False
    other_people: bool = False
    """Vouches that a name shared with the run's training data means somebody else here."""

    def __post_init__(self) -> None:
        require_choice("gallery", self.gallery, ("official", "no-queries"))
        require_choice("unit", self.unit, UNITS)


@dataclass(frozen=True)
class Sample:
    """A tracklet, or one frame of it."""

    tracklet: StoredTracklet
    frame: int | None = None


@dataclass(frozen=True)
class Trial:
    split: int
    query: list[Sample]
    gallery: list[Sample]
    official: bool
    description: str


def make_trial(run: Run, store: Store, protocol: ScoreSettings) -> Trial:
    number = protocol.split
    if number is None:
        number = run.settings.split if store.split_count > 1 else 0
    split = store.split(number)
    query, gallery = ([Sample(each) for each in part] for part in (split.query, split.gallery))
    kind = "official" if split.official else "unofficial"
    trial = Trial(number, query, gallery, split.official, f"{store.source}, {kind} split {number}")
    if run.data.validation_people and store.source == run.data.source:
        held = [Sample(each) for each in split.train if each.person in run.data.validation_people]
        words = f"{store.source}, validation people from the training half of split {number}"
        trial = Trial(number, held, held, False, words)
    if protocol.unit == "frames":
        trial = _single_frames(trial)
    queries = set(trial.query)
    others = [sample for sample in trial.gallery if sample not in queries]
    if protocol.gallery == "no-queries" and others != trial.gallery:
        words = f"{trial.description}, queries taken out of the gallery"
        trial = replace(trial, gallery=others, official=False, description=words)
    if protocol.rerank:
        trial = replace(trial, official=False, description=f"{trial.description}, re-ranked")
    if not trial.query or not trial.gallery:
        lacking = "gallery" if trial.query else "queries"
        raise InputError(f"{store.path}: split {number} leaves no {lacking}")
    return trial


def _single_frames(trial: Trial) -> Trial:
    """Every fifth frame; one of each person and camera, by a fixed draw, is a query."""
    description = f"{trial.description}, single frames"
    if all(sample.tracklet.frame_count == 1 for sample in (*trial.query, *trial.gallery)):
        return replace(trial, description=description)  # the authors' own lists of frames

    def frames(samples: list[Sample]) -> list[Sample]:
        return [
            Sample(sample.tracklet, frame)
            for sample in samples
            for frame in range(FRAME_STRIDE - 1, sample.tracklet.frame_count, FRAME_STRIDE)
        ]

    drawn = sorted(frames(trial.query), key=lambda s: derive_seed(0, s.tracklet.key, s.frame))
    query = list({(s.tracklet.person, s.tracklet.camera): s for s in drawn}.values())
    queries = set(query)
    gallery = [sample for sample in frames(trial.gallery) if sample not in queries]
    return replace(trial, query=query, gallery=gallery, description=description)
