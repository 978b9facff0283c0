"""Writes docs/cli.md and docs/api.md from the code. With --check, it only says if they are stale.

They are plain Markdown, and not a plugin's directives, so that they can be read in the repository.
"""

import inspect
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

import eventreid_data
from eventreid_cli.main import SECTIONS, main
from eventreid_data import datasets

DOCS = Path(__file__).parents[1] / "docs"
NOTICE = (
    "<!-- Written by .ci/reference.py. Change the code, and run that again. -->\n"
    "<!-- fmt:off -->"  # or ruff would lay the examples out otherwise than their docstrings do
)
TOPICS = {
    "Events and event files": ("events", "formats"),
    "Simulation": ("simulation", "degrade", "pipeline.simulate"),
    "Making stores": ("pipeline", "sources", "boxes"),
    "Reading stores": ("store", "tracklets", "datasets"),
    "Networks and training": ("models", "training"),
    "Scoring": ("evaluation", "metrics"),
    "Finding people": ("identities",),
    "Pictures and exports": ("viz", "export"),
    "Errors": ("errors",),
}
"""The sections of the API page, and the modules whose names go in each. The first match counts."""


def prose(text: str) -> str:
    """One line of Markdown, with what looks like an HTML tag or emphasis escaped outside code."""
    parts = re.split(r"(`[^`]*`)", " ".join(text.split()))
    parts[::2] = [part.replace("<", "&lt;").replace("*", r"\*") for part in parts[::2]]
    return "".join(parts)


def table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    cells = [[prose(cell).replace("|", r"\|") for cell in row] for row in (header, *rows)]
    lines = ["| " + " | ".join(row) + " |" for row in cells]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def heading(name: str) -> str:
    """Anchors ignore letter case, so `Score` needs a word that `score` does not have."""
    return f"class {name}" if name[0].isupper() else name


def links(names: Iterable[str]) -> str:
    return ", ".join(f"[`{name}`](#{heading(name).lower().replace(' ', '-')})" for name in names)


def option_row(option: click.Option) -> tuple[str, str, str]:
    """The flags, the default and the meaning."""
    flags = ", ".join(f"`{flag}`" for flag in (*option.opts, *option.secondary_opts))
    meaning, _, default = (option.help or "").removesuffix("]").partition("[default: ")
    if isinstance(option.type, click.Choice):
        meaning += " One of " + ", ".join(f"`{each}`" for each in option.type.choices) + "."
    elif not option.is_flag:
        kind = option.type.name.removesuffix(" range").upper()
        flags += " " + (option.metavar or kind)
    if option.required:
        default = "required"
    elif not default and not option.is_flag and isinstance(option.default, str | int | float):
        default = str(option.default)
    return flags, default, meaning


def argument_name(argument: click.Argument) -> str:
    name = argument.metavar or str(argument.name).upper() + ("..." if argument.nargs < 0 else "")
    return name if argument.required else f"[{name}]"


def command_parts(name: str) -> Iterator[str]:
    command: Any = main.get_command(click.Context(main), name)
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    usage = " ".join(map(argument_name, arguments))
    yield f"### {name}"
    yield "```text\n" + f"eventreid {name} {usage}".rstrip() + " [OPTIONS]\n```"
    yield from docstring_parts(command.help)
    groups: dict[str, list[click.Option]] = {"Option": []}
    for option in command.params:
        if isinstance(option, click.Option) and not option.hidden:
            group = getattr(option, "group", None)
            groups.setdefault(group.title if group else "Option", []).append(option)
    for title, options in groups.items():
        if options:
            yield table((title, "Default", "Meaning"), map(option_row, options))


def cli_page() -> Iterator[str]:
    yield "# Commands"
    yield "This page lists every command and option. `eventreid COMMAND --help` prints the same."
    yield table(("To", "Use"), ((title, links(names)) for title, names in SECTIONS.items()))
    for title, names in SECTIONS.items():
        yield f"## {title}"
        for name in names:
            yield from command_parts(name)


def docstring_parts(docstring: str) -> Iterator[str]:
    """A docstring in Google's style, as paragraphs, tables and code."""
    titled = r"^(Args|Attributes|Returns|Yields|Raises|Example):\n((?:(?:    .*)?(?:\n|\Z))+)"
    pieces = re.split(titled, inspect.cleandoc(docstring), flags=re.MULTILINE)
    for place in range(0, len(pieces), 3):
        for paragraph in filter(str.strip, pieces[place].split("\n\n")):
            _, is_laid_out, lines = paragraph.partition("\b\n")  # Click's mark for such lines
            if is_laid_out:
                yield f"```text\n{textwrap.dedent(lines).rstrip()}\n```"
            else:
                yield prose(paragraph)
        if section := pieces[place + 1 : place + 3]:
            yield section_text(section[0], textwrap.dedent(section[1]).strip())


def section_text(title: str, body: str) -> str:
    if title == "Example" and not re.match(r"`\w", body):
        code = body.removeprefix("```python").removesuffix("```").strip()
        return f"```{'pycon' if code.startswith('>>>') else 'python'}\n{code}\n```"
    if title not in ("Args", "Attributes"):
        return f"**{title}:** {prose(body)}"
    entries = (entry.partition(": ") for entry in re.split(r"\n(?=\S)", body))
    rows = ((f"`{name}`", meaning) for name, _, meaning in entries)
    return table(("Argument" if title == "Args" else "Attribute", "Meaning"), rows)


class _Elided:
    def __repr__(self) -> str:
        return "..."


def signature(name: str, function: Any) -> str:
    """The call, without annotations. A default that is no plain value is shown as dots."""
    shown = []
    for parameter in inspect.signature(function).parameters.values():
        default = parameter.default
        if default is not parameter.empty and not isinstance(default, str | int | float | None):
            default = () if default == () else _Elided()
        if parameter.name != "self":
            shown.append(parameter.replace(annotation=parameter.empty, default=default))
    return f"{name}{inspect.Signature(shown)}"


def member_rows(owner: type) -> Iterator[tuple[str, str]]:
    for name, member in vars(owner).items():
        is_method = inspect.isfunction(member) or isinstance(member, classmethod | staticmethod)
        is_property = isinstance(member, property) or hasattr(member, "attrname")
        if name.startswith("_") or not (is_method or is_property) or not member.__doc__:
            continue
        call = signature(name, getattr(owner, name)) if is_method else name
        summary, *details = re.split(r"\n\n+", inspect.cleandoc(member.__doc__))
        for paragraph in details:
            if not paragraph.startswith("Example:"):
                paragraph = paragraph.removeprefix("Args:")
                summary += " " + re.sub(r"^    (\**\w+):", r"`\1`:", paragraph, flags=re.MULTILINE)
        yield f"`{call}`", summary


def name_parts(name: str, named: Any) -> Iterator[str]:
    yield f"### {heading(name)}"
    if name not in eventreid_data.__all__:
        yield "Import it from `eventreid_data.datasets`."
    is_class = inspect.isclass(named)
    if not is_class or "__init__" in vars(named):
        call = textwrap.fill(signature(name, named), 96, subsequent_indent="    ")
        yield f"```text\n{call}\n```"
    yield from docstring_parts(named.__doc__)
    if is_class and (members := list(member_rows(named))):
        yield table(("Member", "Meaning"), members)


def topic_of(named: Any) -> str:
    module = named.__module__.removeprefix("eventreid_data.")
    return next(title for title, starts in TOPICS.items() if module.startswith(starts))


def api_page() -> Iterator[str]:
    topics: dict[str, dict[str, Any]] = {title: {} for title in TOPICS}
    for package in (eventreid_data, datasets):
        for name in sorted(package.__all__, key=lambda name: (name[0].isupper(), name)):
            if callable(named := getattr(package, name)):
                topics[topic_of(named)][name] = named
    topics = {title: names for title, names in topics.items() if names}
    yield "# Python API"
    yield (
        "Import these names from `eventreid_data`. `help(NAME)` prints the same, with the types. "
        "[Using Python](python.md) shows them at work."
    )
    yield table(("Topic", "Names"), ((title, links(names)) for title, names in topics.items()))
    for title, names in topics.items():
        yield f"## {title}"
        for name, named in names.items():
            yield from name_parts(name, named)


if __name__ == "__main__":
    for path, parts in ((DOCS / "cli.md", cli_page()), (DOCS / "api.md", api_page())):
        title, *rest = parts
        text = "\n\n".join([title, NOTICE, *rest]) + "\n"
        if "--check" not in sys.argv:
            path.write_text(text, "utf-8", newline="\n")
        elif path.read_text("utf-8") != text:
            sys.exit(f"docs/{path.name} is out of date; run: python .ci/reference.py")
