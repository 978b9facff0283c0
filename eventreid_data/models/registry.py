"""Which models there are, with their settings and recipes. Nothing here loads torch."""

import pkgutil
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from importlib import import_module
from importlib.util import find_spec
from inspect import Parameter
from pathlib import Path
from typing import Any, TypeVar, overload

from .._support.words import listed
from ..errors import InputError
from . import bundled
from .options import Option, Within, is_plain, options_of, suggestion
from .recipes import GENERAL_RECIPES, Recipe, Rule

Builder = TypeVar("Builder", bound=Callable[..., Any])

FACTS = ("channels", "height", "width", "clip_len", "num_classes", "modality", "pretrained")
"""A builder is given whichever of these it names. Its other arguments are its settings."""

OWN_MODULE = "custom"
"""What a run calls a module that was passed to `train` ready built."""

SHARED_OPTIONS = {
    option.name: option
    for option in (
        Option(
            "scaling",
            str,
            "rms",
            "Give the network log(1 + count), that at one strength in every frame, or raw counts.",
            choices=("log", "rms", "raw"),
        ),
        Option("neck", bool, True, "Put batch normalisation on the embedding."),
        Option("mirror", bool, True, "At test time, average each clip with its mirror image."),
        Option(
            "whitening",
            int,
            256,
            "After training, damp this many directions in which one person's embeddings vary.",
            within=Within(0),
        ),
        Option("normalise_rgb", bool, True, "Normalise colours as the backbone expects them."),
    )
}
"""The settings of the wrapper that goes around every model."""


@dataclass(frozen=True)
class ModelSpec:
    """A model as `register_model` records it; the fields are that function's arguments."""

    name: str
    build: Callable[..., Any]
    recipes: Mapping[str, Recipe] = field(default_factory=dict)
    check: Callable[[Mapping[str, Any]], None] | None = None
    replayable: bool = False

    @cached_property
    def own_options(self) -> dict[str, Option]:
        """The builder's arguments, but for the facts and those with defaults such as a class."""
        return {
            name: option
            for name, option in options_of(self.build).items()
            if name not in FACTS and (is_plain(option.default) or option.default is Parameter.empty)
        }

    @property
    def options(self) -> dict[str, Option]:
        """Every setting of the network: the wrapper's, then the builder's."""
        return SHARED_OPTIONS | self.own_options

    def recipe(self, name: str) -> dict[str, Any]:
        """The general recipe of that name, with this model's changes to it."""
        wishes = {"scaling": "raw"} if getattr(self.build, "raw_counts", False) else {}
        return {**GENERAL_RECIPES[name], **wishes, **self.recipes.get(name, {})}

    def settings(self, given: Mapping[str, Any], recipe: str = "tuned") -> dict[str, Any]:
        """The network's settings: those `given`, checked, or else the recipe's or the defaults."""
        options, from_recipe = self.options, self.recipe(recipe)
        for name in sorted(given.keys() - options.keys()):
            hint = suggestion(name, options)
            raise InputError(f"the model {self.name} has no setting {name}{hint}")
        settings = {}
        for name, option in options.items():
            value = given.get(name, from_recipe.get(name, option.default))
            if value is Parameter.empty:
                raise InputError(
                    f"the model {self.name} needs a value for its argument {name}; give it a "
                    f"default, or set it. Only {listed(FACTS)} are filled in"
                )
            if isinstance(value, Rule):  # training applies it, once it knows the data
                value = option.default
            settings[name] = option.checked(value) if name in given else value
        return settings


class _Models(Mapping[str, ModelSpec]):
    """Finds the bundled models on first use, so that adding one needs no entry in a list."""

    def __getitem__(self, name: str) -> ModelSpec:
        _import_bundled()
        return _registered[name]

    def __iter__(self) -> Iterator[str]:
        _import_bundled()
        return iter(_registered)

    def __len__(self) -> int:
        return len(list(iter(self)))


_registered: dict[str, ModelSpec] = {}
MODELS: Mapping[str, ModelSpec] = _Models()
"""The bundled and the registered models, by name."""


@cache
def _import_bundled() -> None:
    for module in pkgutil.iter_modules(bundled.__path__):
        import_module(f"{bundled.__name__}.{module.name}")


@overload
def register_model(name: str, **facts: Any) -> Callable[[Builder], Builder]: ...
@overload
def register_model(name: str, build: Builder, **facts: Any) -> Builder: ...
@overload
def register_model(name: Builder) -> Builder: ...
def register_model(
    name: Any,
    build: Any = None,
    *,
    recipes: Mapping[str, Recipe] | None = None,
    check: Callable[[Mapping[str, Any]], None] | None = None,
    replayable: bool = False,
    **unknown: Any,
) -> Any:
    """Make a network of your own known to `train` and `create_model`. It is also a decorator.

    Args:
        name: What to call the model. A bare `@register_model` uses the builder's own name.
        build: A class or function that gives a module from clips `(B, T, C, H, W)` to embeddings
            `(B, D)`, or to an `Output`. It is given whichever of `channels`, `height`, `width`,
            `clip_len`, `num_classes`, `modality` and `pretrained` it names. Its other arguments
            become settings.
        recipes: Defaults that suit this model, as `{"tuned": {"lr": 0.01}}`.
        check: Is given every setting, and raises `InputError` if they do not go together.
        replayable: Promises that every training step runs the same operations and never reads a
            value back from the device. A GPU then replays the step as one graph, which is faster.
        **unknown: Refused.

    Example:
        >>> @register_model("tiny")
        ... def tiny(channels, features=32):
        ...     return nn.Sequential(nn.Flatten(), nn.LazyLinear(features))
        >>> train("store", "run", model="tiny", features=64)
    """
    if unknown:
        raise TypeError(f"register_model has no argument {min(unknown)}")
    if callable(name):
        name, build = name.__name__, name
    if build is None:
        return partial(register_model, name, recipes=recipes, check=check, replayable=replayable)
    if not _is_bundled(build) and name in MODELS and _is_bundled(MODELS[name].build):
        raise InputError(f"{name} is a bundled model; choose another name")
    _registered[name] = ModelSpec(name, build, recipes or {}, check, replayable)
    return build


def _is_bundled(build: Callable[..., Any]) -> bool:
    function = build.func if isinstance(build, partial) else build
    return function.__module__.startswith(bundled.__name__)


def is_own_model(name: str) -> bool:
    """Whether a run's model is code that only its user can supply: a file, or a module."""
    return name == OWN_MODULE or re.search(r"\.py(:|$)", name, re.IGNORECASE) is not None


def model_spec(name: str) -> ModelSpec:
    """The registered model of that name, or else timm's. It never imports a user's file."""
    if name in MODELS:
        return MODELS[name]
    timm_name = name.removeprefix("hf-hub:").removeprefix("timm/")
    if not _timm_may_have(timm_name):
        raise InputError(
            f"no model {name}; choose {', '.join(MODELS)}, a name from timm, or FILE.py:NAME"
            + suggestion(name, MODELS)
        )
    from .bundled.baselines import timm_model

    return ModelSpec(name, partial(timm_model, timm_name))


@cache
def _timm_may_have(name: str) -> bool:
    """Importing timm takes seconds, and reading its source finds a mistyped name at once."""
    if "timm" in sys.modules and sys.modules["timm"].is_model(name):
        return True
    timm = find_spec("timm")
    assert timm and timm.origin  # noqa: PT018
    definition = f"def {name.partition('.')[0]}(".encode()
    sources = Path(timm.origin).parent.glob("models/*.py")
    return any(definition in source.read_bytes() for source in sources)
