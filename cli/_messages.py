"""The library's messages name Python arguments. Here they become the flags that users typed."""

import re

_ARGUMENT = re.compile(r"`(?P<name>[a-z][a-z0-9_]*)(?:=(?P<value>[^`]+))?`")


def with_flags(message: str) -> str:
    """Turn `fps=30` into --fps 30, `trim=True` into --trim, and `mc=False` into --no-mc."""
    return _ARGUMENT.sub(_as_flag, message)


def _as_flag(argument: re.Match[str]) -> str:
    name, value = argument["name"].replace("_", "-"), argument["value"]
    if value in (None, "True"):
        return f"--{name}"
    if value == "False":
        return f"--no-{name}"
    return "--" + name + " " + value.strip("\"'")
