"""How a run is to be scored. This module is light, so that the command line can import it."""

from dataclasses import dataclass

from ..errors import require_choice, require_range

PROTOCOLS = ("tracklets", "frames", "evreid", "same-camera")
PEOPLE = ("test", "validation")
GALLERIES = ("official", "no-queries")
AP_RULES = ("step", "trapezoid")


@dataclass(frozen=True)
class ScoreSettings:
    """How a run is scored. `evaluate` and `compare` also take each of these as a keyword.

    Args:
        split: The store's split. By default it is the one that the run was trained on.
        people: "test" or "validation". By default a run is scored on its validation people if the
            store holds them, and on the test people otherwise.
        protocol: "tracklets" ranks whole tracklets across cameras, and is the default. "frames"
            is Event-ReID's protocol of single frames. "evreid" takes one clip of eight spread
            frames, and is the default on that dataset. "same-camera" also counts matches within
            a camera.
        ap: The rule for average precision: "step", or "trapezoid", the default for single frames.
        gallery: "no-queries" takes the queries out of the gallery, as torchreid does on MARS.
        rerank: Apply k-reciprocal re-ranking.
        camera_norm: Subtract each camera's mean embedding, which needs no labels.
        other_people: Vouch that a name shared with the run's training data means somebody else
            in this store.
    """

    split: int | None = None
    people: str | None = None
    protocol: str | None = None
    ap: str | None = None
    gallery: str = "official"
    rerank: bool = False
    camera_norm: bool = False
    other_people: bool = False

    def __post_init__(self) -> None:
        require_choice("gallery", self.gallery, GALLERIES)
        for name, choices in (("people", PEOPLE), ("protocol", PROTOCOLS), ("ap", AP_RULES)):
            if getattr(self, name) is not None:
                require_choice(name, getattr(self, name), choices)
        if self.split is not None:
            require_range("split", self.split, 0)
