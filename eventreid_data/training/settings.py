"""The settings of a training run. Nothing here loads torch, so a wrong one is refused at once."""

import inspect
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from ..datasets.choices import AUGMENTATIONS, MODALITIES
from ..errors import InputError, require_choice
from ..models.options import Option, Within, suggestion
from ..models.recipes import GENERAL_RECIPES, DataFacts, Rule
from ..models.registry import FACTS, MODELS, SHARED_OPTIONS, ModelSpec, is_own_model, model_spec

Value = TypeVar("Value")

OPTIONS: dict[str, Option] = {}
"""The settings of training itself. Those of the network come from its model."""


class _Setting(Generic[Value]):
    """Declares a setting, and reads it as an attribute."""

    def __init__(
        self,
        default: Value,
        meaning: str,
        *,
        kind: type | None = None,
        choices: tuple[str, ...] = (),
        low: float | None = None,
        high: float = math.inf,
    ):
        within = None if low is None else Within(low, high)
        self._option = Option("", kind or type(default), default, meaning, choices, within)
        self.__doc__ = meaning

    def __set_name__(self, owner: type, name: str) -> None:
        self._option = OPTIONS[name] = replace(self._option, name=name)

    def __get__(self, settings: "TrainSettings | None", owner: type) -> Value:
        value: Any = self if settings is None else settings.value_of(self._option)
        return value  # type: ignore[no-any-return]


def _whole(default: int | None, meaning: str, low: int) -> _Setting[int]:
    """A default of None stands for a value that the data decides."""
    return _Setting[Any](default, meaning, kind=int, low=low)


@dataclass(frozen=True, init=False, repr=False, eq=False)
class TrainSettings:
    """What to train, and how. Whatever is not stated comes from the model's recipe.

    It takes the settings below by keyword, and also those of the model, such as `ssam="deep"`. A
    setting that the recipe works out from the data reads as None until training starts.
    `dataclasses.replace` keeps what was stated, and looks the rest up again.

    Example:
        >>> TrainSettings(model="spike-lite", epochs=20).lr
        >>> TrainSettings(recipe="paper", ssam="deep").epochs
    """

    stated: Mapping[str, Any]
    """The settings that were given."""

    model = _Setting("s3ce", "The network: a bundled one, a name from timm, or FILE.py:NAME.")
    recipe = _Setting("tuned", "Where all other defaults come from.", choices=("tuned", "paper"))
    from_run = _Setting("", "Fine-tune this run, with a new classifier.")
    pretrained = _Setting(False, "Start from the backbone's ImageNet weights.")
    weights = _Setting("", "Start from this file or hub repository of backbone weights.")
    seed = _Setting(0, "Seeds the weights, the batches and the augmentation.")

    split = _whole(0, "The store's split to train on.", low=0)
    validation_people = _whole(0, "Hold this many training people out, and score them.", low=0)
    eval_every = _whole(0, "Score the validation people every so many epochs.", low=0)
    keep_best = _Setting(False, "Keep the epoch that scored best on the validation people.")

    modality = _Setting("event", "What the network sees.", choices=MODALITIES)
    height = _whole(None, "The height that frames are resized to.", low=1)
    width = _whole(None, "The width that frames are resized to.", low=1)
    clip_len = _whole(4, "The frames in a clip.", low=1)
    people_per_batch = _whole(8, "The people in a batch, over all devices.", low=2)
    clips_per_person = _whole(2, "The clips of each person in a batch.", low=2)
    augment = _Setting("flip,zoom,erase,reverse", f"Any of {','.join(AUGMENTATIONS)}; or none.")
    virtual_motion = _Setting(
        0.0, "The share of clips to simulate afresh from the store's pictures.", low=0, high=1
    )

    epochs = _whole(None, "The epochs to train. With 0, the untrained network is saved.", low=0)
    epoch_steps = _whole(1, "An epoch passes over the data until it has this many steps.", low=1)
    optimiser = _Setting("adamw", "Adam, or Adam with decoupled decay.", choices=("adam", "adamw"))
    lr = _Setting(1e-3, "The highest learning rate.", low=0)
    schedule = _Setting(
        "cosine", "Warm up and decay, or drop in steps.", choices=("step", "cosine")
    )
    lr_step = _whole(30, "The epochs between drops of the rate.", low=1)
    lr_factor = _Setting(1 / 3, "What each drop multiplies the rate by.", low=0)
    weight_decay = _Setting(0.1, "How strongly weights are pulled towards zero.", low=0)
    precision = _Setting(
        "auto",
        "Mixed precision. With auto it is bf16 where the hardware has it.",
        choices=("auto", "no", "bf16", "fp16"),
    )

    triplet = _Setting("hard", "How triplets are mined.", choices=("hard", "all", "weighted"))
    unit_triplet = _Setting(False, "Take the triplet loss on vectors of length 1.")
    margin = _Setting(0.3, "The margin of the triplet loss.", low=0)
    triplet_weight = _Setting(1.0, "The weight of the triplet loss.", low=0)
    ce_weight = _Setting(1.0, "The weight of the cross-entropy loss.", low=0)
    label_smoothing = _Setting(0.1, "The smoothing of its labels.", low=0, high=1)

    def __init__(
        self, model: str | None = None, *, stated: Mapping[str, Any] | None = None, **settings: Any
    ):
        given = {**(stated or {}), **settings, **({"model": model} if model else {})}
        given = {name: value for name, value in given.items() if value is not None}
        known = OPTIONS | SHARED_OPTIONS
        checked = {
            name: known[name].checked(value) if name in known else value
            for name, value in given.items()
        }
        object.__setattr__(self, "stated", checked)
        self._check()

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "TrainSettings":
        """A run's own settings, which are all stated. Its model need not be known here."""
        settings = object.__new__(cls)
        object.__setattr__(settings, "stated", dict(record))
        return settings

    def _check(self) -> None:
        if ("height" in self.stated) != ("width" in self.stated):
            raise InputError("give both `height` and `width`, or neither")
        for name in self.augmentations:
            require_choice("augment", name, AUGMENTATIONS)
        if self.validation_people == 1:
            raise InputError(
                "`validation_people` must be at least 2, or there is nobody to confuse"
            )
        # Without a model, these may yet go with the one of a run that is resumed or fine-tuned.
        if "model" in self.stated and (spec := self._known_spec()):
            self.check_model(spec)
        elif not is_own_model(self.model):
            self._check_for_any_model()

    def _check_for_any_model(self) -> None:

        options = {name: each for spec in MODELS.values() for name, each in spec.options.items()}
        for name, value in self.of_model().items():
            if name not in options:
                raise InputError(f"no setting {name}{suggestion(name, OPTIONS | options)}")
            options[name].checked(value)

    def check_model(self, spec: ModelSpec) -> None:
        """Refuse settings that this model does not have, or that do not go together."""
        if clash := spec.own_options.keys() & OPTIONS.keys():
            raise InputError(
                f"the model {spec.name} has an argument {min(clash)}, which is also a setting of "
                "training; give it another name"
            )
        for name in self.of_model().keys() - spec.options.keys():
            hint = suggestion(name, OPTIONS | spec.options)
            raise InputError(f"the model {spec.name} has no setting {name}{hint}")
        settings = spec.settings(self.of_model(), self.recipe)
        if spec.check:
            spec.check(settings | {name: getattr(self, name) for name in FACTS if name in OPTIONS})

    def _known_spec(self) -> ModelSpec | None:
        return None if is_own_model(self.model) else model_spec(self.model)

    def value_of(self, option: Option) -> Any:
        """A setting's value: as stated, or the recipe's, or its default."""
        if option.name in self.stated or option.name in ("model", "recipe"):
            return self.stated.get(option.name, option.default)
        spec = self._known_spec()
        recipe = spec.recipe(self.recipe) if spec else GENERAL_RECIPES[self.recipe]
        value = recipe.get(option.name, option.default)
        return None if isinstance(value, Rule) else value

    def __getattr__(self, name: str) -> Any:
        if name == "stated" or name.startswith("_"):
            raise AttributeError(name)
        if name in self.stated:
            return self.stated[name]
        spec = self._known_spec()
        options = spec.options if spec else SHARED_OPTIONS
        if name not in options:
            raise AttributeError(f"the model {self.model} has no setting {name}")
        return self.value_of(options[name])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TrainSettings) and self.record() == other.record()

    def __hash__(self) -> int:
        return hash(repr(sorted(self.record().items())))

    def __repr__(self) -> str:
        stated = ", ".join(f"{name}={value!r}" for name, value in self.stated.items())
        return f"TrainSettings({stated})"

    @property
    def augmentations(self) -> list[str]:
        """The names in `augment`."""
        names = (name.strip() for name in self.augment.split(","))
        return [name for name in names if name not in ("", "none")]

    def of_model(self) -> dict[str, Any]:
        """The stated settings of the network. In a run's settings, that is all of them."""
        return {name: value for name, value in self.stated.items() if name not in OPTIONS}

    def record(self) -> dict[str, Any]:
        """Every setting by name, as `settings.json` holds them."""
        is_complete = OPTIONS.keys() <= self.stated.keys()
        spec = None if is_complete else self._known_spec()
        names = [*OPTIONS, *(spec.options if spec else SHARED_OPTIONS), *self.stated]
        return {name: getattr(self, name) for name in names}

    def completed(self, spec: ModelSpec, data: DataFacts) -> dict[str, Any]:
        """Every setting for this model and data. A rule for `epochs` is left to the caller."""
        defaults = {name: option.default for name, option in OPTIONS.items()}
        values = defaults | spec.settings(self.of_model(), self.recipe)
        recipe = spec.recipe(self.recipe)
        for name in recipe.keys() - self.stated.keys():
            is_rule = isinstance(recipe[name], Rule) and name != "epochs"
            values[name] = recipe[name].apply(data) if is_rule else recipe[name]
        return values | {name: self.stated[name] for name in OPTIONS if name in self.stated}


def _signature() -> inspect.Signature:
    """So that `help` and editors show each setting with its default."""
    keyword, parameter = inspect.Parameter.KEYWORD_ONLY, inspect.Parameter
    named = [parameter(name, keyword, default=each.default) for name, each in OPTIONS.items()]
    return inspect.Signature([*named, parameter("model_settings", parameter.VAR_KEYWORD)])


TrainSettings.__signature__ = _signature()  # type: ignore[attr-defined]
TrainSettings.__doc__ = f"{inspect.getdoc(TrainSettings)}\n\nArgs:\n" + "".join(
    f"    {name}: {option.meaning}\n" for name, option in OPTIONS.items()
)
