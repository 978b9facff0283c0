"""Filling in the HTML templates. Whatever goes into one is escaped, and so stays text."""

from pathlib import Path
from typing import Any

import jinja2

from .._support.files import new_file


def write_page(package: str, template: str, path: Path, overwrite: bool, **values: Any) -> None:
    """Render a template that lies in `package`, piece by piece, into the file `path`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package, "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    with new_file(path, overwrite) as partial:
        pieces = environment.get_template(template).stream(**values)
        pieces.dump(str(partial), "utf-8", errors="replace")
