"""Networks that a user wrote: loading `FILE.py:NAME`, knowing their code, and showing its faults.

Only a name that the caller gives is ever imported. A checkpoint's is only compared.
"""

import ast
import copy
import hashlib
import inspect
import json
import sys
import textwrap
import traceback
import types
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from torch import nn

from ..errors import InputError
from .options import is_plain, suggestion
from .registry import MODELS, OWN_MODULE, ModelSpec

OwnModel = nn.Module | str
"""A module that is ready built, or "FILE.py:NAME"."""

_LIBRARIES = ("torch", "timm", "torchvision", "eventreid_data", "builtins", "functools")
# Of a library's layers only these count, so that a newer torch strands no run.
_TELLING_ATTRIBUTES = (
    *("stride", "padding", "dilation", "kernel_size", "output_size"),
    *("dim", "negative_slope", "scale_factor", "mode"),
)


def own_spec(model: OwnModel) -> ModelSpec:
    """A model that is built afresh each time: from its file, or as a copy of the module."""
    if isinstance(model, str):
        return MODELS[model] if model in MODELS else _file_spec(model)

    def copied() -> nn.Module:
        return copy.deepcopy(model)

    vars(copied)["raw_counts"] = getattr(model, "raw_counts", False)
    return ModelSpec(OWN_MODULE, copied)


def _file_spec(reference: str) -> ModelSpec:
    file, _, name = reference.rpartition(":")
    if not name.isidentifier():
        raise InputError(f"{reference}: also name the class or function, as in FILE.py:NAME")
    path = Path(file).expanduser()
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    names = vars(_imported(path))
    if not callable(names.get(name)):
        hint = suggestion(name, [each for each in names if callable(names[each])])
        raise InputError(f"{path}: has no class or function {name}{hint}")
    label = f"{path.name}:{name}"
    registered = [spec for spec in MODELS.values() if spec.build is names[name]]
    return replace(registered[0], name=label) if registered else ModelSpec(label, names[name])


def _imported(path: Path) -> types.ModuleType:
    """Compiled from the text each time, since Python's cache can miss a quick edit."""
    module = types.ModuleType(f"_own_model_{path.stem}")
    module.__file__ = str(path.resolve())
    sys.modules[module.__name__] = module
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)  # so that it can import its neighbours
    with faults_shown_in(module.__file__):
        exec(compile(path.read_bytes(), module.__file__, "exec", dont_inherit=True), vars(module))
    return module


def file_of(spec: ModelSpec) -> str | None:
    """The file that a `FILE.py:NAME` model was loaded from."""
    stem = spec.name.rpartition(".py:")[0]
    return getattr(sys.modules.get(f"_own_model_{stem}"), "__file__", None)


@contextmanager
def faults_shown_in(file: str | None) -> Iterator[None]:
    """Turn an exception that passed through the user's `file` into one line that points at it."""
    try:
        yield
    except SyntaxError as error:
        raise InputError(f"{error.filename}, line {error.lineno}: {error.msg}") from error
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == file]
        if not lines or isinstance(error, InputError):
            raise
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{file}, line {lines[-1]}: {type(error).__name__}: {cause}") from error


def place_of(thing: Any) -> str:
    """Words such as "mine.py, line 12: " for where a user's function is defined."""
    code = getattr(inspect.unwrap(thing), "__code__", None)
    if code is None or _is_library(thing):
        return ""
    return f"{code.co_filename}, line {code.co_firstlineno}: "


def code_hash(spec: ModelSpec, network: nn.Module) -> str | None:
    """A hash that changes with a user's code, but not with its comments. None for our own models.

    It covers the model's file, the classes of all its layers, and the layers' settings.
    """
    builder = spec.build.func if isinstance(spec.build, partial) else spec.build
    if _is_library(builder) and spec.name != OWN_MODULE and not file_of(spec):
        return None
    classes = {each for layer in network.modules() for each in type(layer).__mro__}
    texts = {_code_of(each) for each in (builder, *classes) if not _is_library(each)}
    if file := file_of(spec):
        texts.add(_without_comments(Path(file).read_bytes()))
    layers = [(type(layer).__name__, _plain_attributes(layer)) for layer in network.modules()]
    return hashlib.sha256(json.dumps([sorted(texts), layers]).encode()).hexdigest()


def _is_library(thing: Any) -> bool:
    return str(getattr(thing, "__module__", "")).partition(".")[0] in _LIBRARIES


def _plain_attributes(layer: nn.Module) -> list[tuple[str, Any]]:
    """Such as a stride, which changes what a layer does but not the shapes of its weights."""
    is_users = not _is_library(type(layer))
    return sorted(
        (name, value)
        for name, value in vars(layer).items()
        if name in _TELLING_ATTRIBUTES or (is_users and name != "training" and name[0] != "_")
        if is_plain(value)
    )


def _code_of(thing: Any) -> str:
    """A class or function as text. One typed at a prompt has no source, and gives its bytecode."""
    with suppress(OSError, TypeError, SyntaxError):
        return _without_comments(textwrap.dedent(inspect.getsource(thing)))
    functions = [each for each in (thing, *vars(thing).values()) if inspect.isfunction(each)]
    return repr(
        [
            (code.co_code, code.co_names, [each for each in code.co_consts if is_plain(each)])
            for code in (function.__code__ for function in functions)
        ]
    )


def _without_comments(source: str | bytes) -> str:
    return ast.unparse(ast.parse(source))
