"""What each protocol compares with what."""

from dataclasses import dataclass, replace

import numpy as np

from .._support.arrays import Array
from .._support.seeds import derive_seed
from .._support.words import counted
from ..datasets.clip_frames import one_of_each_part
from ..errors import InputError
from ..store.reader import Store
from ..store.schema import StoredTracklet
from ..training.runs import Run
from .settings import ScoreSettings
from .unseen import validation_tracklets

FRAME_STRIDE = 5
EVREID_PARTS = 8

Labels = tuple[Array, Array, Array, Array]


@dataclass(frozen=True)
class Sample:
    """What gets one embedding: a whole tracklet, or only the `frames` named."""

    tracklet: StoredTracklet
    frames: tuple[int, ...] | None = None


@dataclass(frozen=True)
class Trial:
    """The queries and the gallery of one score.

    Attributes:
        settings: The settings that chose them, with nothing left as None.
        official: Whether the score can stand beside those published for the dataset.
        people: Words for who is scored, such as "mars, official split".
        departures: Words for each way in which the trial is not a plain ranking of tracklets.
        across_cameras: Whether a match counts only if it comes from another camera.
    """

    settings: ScoreSettings
    split: int
    query: list[Sample]
    gallery: list[Sample]
    official: bool
    people: str
    departures: tuple[str, ...] = ()
    across_cameras: bool = True

    @property
    def description(self) -> str:
        """The protocol in one line."""
        return ", ".join([f"{self.people} {self.split}", *self.departures])

    @property
    def samples(self) -> list[Sample]:
        """The queries, and then the rest of the gallery."""
        return list(dict.fromkeys(self.query + self.gallery))

    def labels(self) -> Labels:
        """People, then cameras, in the order that `score` takes them."""

        def named(samples: list[Sample], field: str) -> Array:
            return np.array([str(getattr(each.tracklet, field)) for each in samples])

        # With a camera to each tracklet, a query ignores only its own tracklet.
        camera = "camera" if self.across_cameras else "key"
        return (
            named(self.query, "person"),
            named(self.gallery, "person"),
            named(self.query, camera),
            named(self.gallery, camera),
        )

    def departing(self, words: str, official: bool = False) -> "Trial":
        """This trial with one more remark in its description."""
        departures = (*self.departures, words)
        return replace(self, departures=departures, official=self.official and official)


def resolved(settings: ScoreSettings, run: Run, store: Store) -> ScoreSettings:
    """The settings with each None replaced by what suits this run and store."""
    own_split = run.settings.split if store.split_count > 1 else 0
    protocol = settings.protocol or ("evreid" if store.source == "evreid" else "tracklets")
    validates = settings.split in (None, own_split) and validation_tracklets(run, store)
    return replace(
        settings,
        split=own_split if settings.split is None else settings.split,
        people=settings.people or ("validation" if validates else "test"),
        protocol=protocol,
        ap=settings.ap or ("trapezoid" if protocol == "frames" else "step"),
    )


def make_trial(run: Run, store: Store, settings: ScoreSettings) -> Trial:
    """Choose the queries and the gallery that `settings` ask for."""
    settings = resolved(settings, run, store)
    trial = _whole_tracklets(run, store, settings)
    if settings.protocol == "frames":
        trial = _single_frames(trial)
    elif settings.protocol == "evreid":
        trial = _spread_clips(trial, official=store.source == "evreid")

    queries = set(trial.query)
    others = [sample for sample in trial.gallery if sample not in queries]
    if settings.gallery == "no-queries" and others != trial.gallery:
        trial = replace(trial, gallery=others).departing("queries taken out of the gallery")
    if not trial.query or not trial.gallery:
        lacking = "gallery" if trial.query else "queries"
        raise InputError(f"{store.path}: split {trial.split} leaves no {lacking}")

    trial = _with_camera_rule(trial, store)
    if settings.camera_norm:
        trial = trial.departing("camera means removed")
    if settings.rerank:
        trial = trial.departing("re-ranked")
    return trial


def _whole_tracklets(run: Run, store: Store, settings: ScoreSettings) -> Trial:
    number = settings.split or 0
    if settings.people == "validation":
        held_out = [Sample(each) for each in validation_tracklets(run, store)]
        if not held_out:
            raise InputError(
                f"{store.path}: holds no validation people of {run.path}; train with "
                '`validation_people`, or pass `people="test"`'
            )
        people = f"{store.source}, validation people from the training half of split"
        return Trial(settings, number, held_out, held_out, False, people)

    split = store.split(number)
    query = [Sample(each) for each in split.query]
    gallery = [Sample(each) for each in split.gallery]
    people = f"{store.source}, {'official' if split.official else 'unofficial'} split"
    return Trial(settings, number, query, gallery, split.official, people)


def _single_frames(trial: Trial) -> Trial:
    """Frames 0, 5, 10 and so on. One of each person and camera, by a fixed draw, is a query."""
    trial = trial.departing("single frames", official=True)
    if all(sample.tracklet.frame_count == 1 for sample in trial.samples):
        return trial  # the authors' own lists of frames

    def every_fifth(samples: list[Sample]) -> list[Sample]:
        return [
            Sample(sample.tracklet, (frame,))
            for sample in samples
            for frame in range(0, sample.tracklet.frame_count, FRAME_STRIDE)
        ]

    def lot(sample: Sample) -> int:
        return derive_seed(0, sample.tracklet.key, *sample.frames or ())

    drawn = {}
    for sample in sorted(every_fifth(trial.query), key=lot):
        drawn[sample.tracklet.person, sample.tracklet.camera] = sample
    queries = set(drawn.values())
    gallery = [sample for sample in every_fifth(trial.gallery) if sample not in queries]
    return replace(trial, query=list(drawn.values()), gallery=gallery)


def _spread_clips(trial: Trial, official: bool) -> Trial:
    """EvReID's test clip: the first frame of each of eight equal parts of a tracklet."""

    def clip(sample: Sample) -> Sample:
        frames = one_of_each_part(max(1, sample.tracklet.frame_count), EVREID_PARTS)
        return Sample(sample.tracklet, tuple(frames))

    trial = trial.departing(f"one clip of {EVREID_PARTS} spread frames", official)
    return replace(trial, query=[*map(clip, trial.query)], gallery=[*map(clip, trial.gallery)])


def _with_camera_rule(trial: Trial, store: Store) -> Trial:
    """Matches must come from another camera, unless there is none or the user says otherwise."""
    cameras = {sample.tracklet.camera for sample in trial.samples}
    if len(cameras) == 1 or trial.settings.protocol == "same-camera":
        words = "one camera" if len(cameras) == 1 else "matches within a camera count"
        trial = replace(trial, across_cameras=False).departing(words)
    if _has_a_match(trial):
        return trial
    if _has_a_match(replace(trial, across_cameras=False)):
        raise InputError(
            f"{store.path}: none of the {trial.settings.people} people appears in two cameras; "
            'pass `protocol="same-camera"` to count matches within a camera'
        )
    people = counted(len({sample.tracklet.person for sample in trial.query}), "person")
    raise InputError(
        f"{store.path}: cannot be scored, since none of the queries ({people}) has a second "
        "tracklet to be matched with"
    )


def _has_a_match(trial: Trial) -> bool:
    people, gallery_people, cameras, gallery_cameras = trial.labels()
    cameras_of: dict[str, set[str]] = {}
    for person, camera in zip(gallery_people, gallery_cameras, strict=True):
        cameras_of.setdefault(person, set()).add(camera)
    return any(
        cameras_of.get(person, set()) - {camera}
        for person, camera in zip(people, cameras, strict=True)
    )
