"""Text files as users save them."""

from pathlib import Path

from ..errors import InputError


def read_text(path: Path) -> str:
    """A UTF-8 file's text, with any kind of line end as "\\n"."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it again as UTF-8") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; save it again as UTF-8")
    return text


def read_lines(path: Path) -> list[str]:
    """A UTF-8 file's lines, without their ends."""
    return read_text(path).split("\n")
