"""People who are held out of the training half, to watch a run and to choose settings by."""

import warnings

from accelerate import PartialState

from .._support.seeds import derive_seed
from .._support.words import counted
from ..datasets.clips import ClipDataset
from ..errors import InputError
from ..metrics import cosine_distances, score
from ..models.reid import ReidModel
from ..store.reader import Store
from ..store.schema import StoredTracklet
from .embedding import embed_tracklets
from .settings import TrainSettings


def held_out(store: Store, split: int, count: int) -> list[StoredTracklet]:
    """The tracklets of `count` training people. The choice depends only on their names."""
    tracklets = store.split(split).train
    people = {tracklet.person for tracklet in tracklets}
    if count > len(people) - 2 and count:
        raise InputError(
            f"{store.path}: split {split} trains on {counted(len(people), 'person')}, and two must "
            "remain; lower `validation_people`"
        )
    chosen = sorted(people, key=lambda person: derive_seed(0, "validation", person))[:count]
    return [tracklet for tracklet in tracklets if tracklet.person in chosen]


class Validation:
    """Scores a network on the validation people of `store`, as `evaluate` would."""

    def __init__(self, store: Store, settings: TrainSettings):
        tracklets = held_out(store, settings.split, settings.validation_people)
        self._precision = settings.precision
        self._clips = ClipDataset(
            store,
            tracklets,
            clip_len=settings.clip_len,
            sampling="all",
            modality=settings.modality,
            height=settings.height,
            width=settings.width,
        )
        self._people = [str(each.person) for each in tracklets]
        self._cameras = [str(each.camera) for each in tracklets]
        if len(set(self._cameras)) == 1:  # then a match is any other tracklet of the person
            self._cameras = [each.key for each in tracklets]
        if len(set(zip(self._people, self._cameras, strict=True))) == len(set(self._people)):
            raise InputError(
                f"{store.path}: no validation person was seen twice, in different cameras, so they "
                "cannot be scored; raise `validation_people`, or leave it out"
            )

    def scores(self, model: ReidModel, ranks: PartialState) -> dict[str, float]:
        """mAP and Rank-1 in percent, for a model in eval mode."""
        precision = self._precision if ranks.device.type == "cuda" else "no"
        embeddings = embed_tracklets(model, self._clips, ranks, precision)
        distances = cosine_distances(embeddings, embeddings)
        with warnings.catch_warnings(action="ignore"):  # early on, a network may well be silent
            result = score(distances, self._people, self._people, self._cameras, self._cameras)
        return {"validation_map": 100 * result.map, "validation_rank1": 100 * result.rank(1)}
