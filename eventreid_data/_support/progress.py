"""Progress on stderr: a bar with the time left on a terminal, occasional lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

LOG_INTERVAL_S = 10


@contextmanager
def progress_bar(
    label: str, total: int | None, *, shown: bool = True
) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each amount of work done."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    hidden = not (shown and console.is_terminal)
    logged_at = time.monotonic()
    with Progress(*columns, console=console, disable=hidden, redirect_stdout=False) as bar:
        task_id = bar.add_task(label, total=total)

        def advance(amount: int) -> None:
            nonlocal logged_at
            bar.advance(task_id, amount)
            if shown and hidden and time.monotonic() - logged_at > LOG_INTERVAL_S:
                logged_at = time.monotonic()
                task = bar.tasks[0]
                line = f"{label}: {task.completed:,.0f}" + (f" of {total:,}" if total else "")
                if task.time_remaining is not None:
                    line += f", {timedelta(seconds=task.time_remaining)} left"
                print(line, file=sys.stderr, flush=True)

        yield advance
