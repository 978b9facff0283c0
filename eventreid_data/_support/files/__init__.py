"""How every output is written.

Two rules hold throughout: an output is replaced only once its successor is whole, and we delete
only files that we wrote.

| To write | Use |
|---|---|
| One file that the user named | `new_file` |
| A folder, in one go | `new_folder` |
| A folder whose work can resume | `sole_writer`, `successor_of` and `take_over` |
| A file inside such a folder | `written_atomically` or `write_text` |
"""

from .folders import folder_record, foreign_entries, new_folder
from .locks import LOCK_NAME
from .single import (
    PARTIAL_PREFIX,
    checksum,
    named_write_faults,
    new_file,
    remove_partial_files,
    require_new,
    require_outside,
    write_text,
    written_atomically,
)
from .succession import discard_successor, settle, sole_writer, successor_of, take_over

__all__ = [
    "LOCK_NAME",
    "PARTIAL_PREFIX",
    "checksum",
    "discard_successor",
    "folder_record",
    "foreign_entries",
    "named_write_faults",
    "new_file",
    "new_folder",
    "remove_partial_files",
    "require_new",
    "require_outside",
    "settle",
    "sole_writer",
    "successor_of",
    "take_over",
    "write_text",
    "written_atomically",
]
