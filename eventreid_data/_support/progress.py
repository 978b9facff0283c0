"""Progress on stderr: a bar with the time left on a terminal, occasional lines in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

LOG_INTERVAL_S = 10


class Advance:
    """Call it with each amount of work done."""

    def __init__(self, bar: Progress, label: str, total: int | None, logs_lines: bool):
        self._bar, self._task_id = bar, bar.add_task(label, total=total)
        self._logs_lines, self._logged_at = logs_lines, time.monotonic()

    def __call__(self, amount: int) -> None:
        self._bar.advance(self._task_id, amount)
        if self._logs_lines and time.monotonic() - self._logged_at > LOG_INTERVAL_S:
            self._logged_at = time.monotonic()
            task = self._bar.tasks[0]
            line = f"{task.description}: {task.completed:,.0f}"
            line += f" of {task.total:,}" if task.total else ""
            if task.time_remaining is not None:
                line += f", {timedelta(seconds=task.time_remaining)} left"
            print(line, file=sys.stderr, flush=True)

    def describe(self, label: str) -> None:
        """Change the words before the bar."""
        self._bar.update(self._task_id, description=label)


@contextmanager
def progress_bar(
    label: str, total: int | None, *, shown: bool = True, transient: bool = False
) -> Iterator[Advance]:
    """Show progress towards `total` while the block runs. A `transient` bar then disappears."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    has_bar = shown and console.is_terminal
    with Progress(
        *columns, console=console, disable=not has_bar, transient=transient, redirect_stdout=False
    ) as bar:
        yield Advance(bar, label, total, logs_lines=shown and not has_bar)
