"""What all benchmarks share: the data, a fair clock and one table layout."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
CORES = sorted(os.sched_getaffinity(0))
EVENTREID = Path(sys.executable).with_name("eventreid")
# A small process starts the command: a child's peak would include that of a large parent.
_PEAK = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


@contextmanager
def on_cores(count):
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, CORES[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def race(*contenders, rounds=5, warm_up=True):
    """Best seconds of each. They take turns, so that drift hits all alike."""
    seconds = [[] for _ in contenders]
    for _ in range(rounds + warm_up):
        for times, run in zip(seconds, contenders, strict=True):
            start = time.perf_counter()
            run()
            times.append(time.perf_counter() - start)
    return [min(times[warm_up:]) for times in seconds]


def command(*arguments):
    """A call that runs `eventreid` as users do."""
    line = [EVENTREID, *map(str, arguments)]
    return lambda: subprocess.run(line, check=True, capture_output=True)


def peak(*line):
    """Seconds, and the peak bytes of the largest process."""
    start = time.perf_counter()
    said = subprocess.check_output([sys.executable, "-c", _PEAK, *map(str, line)])
    return time.perf_counter() - start, 1024 * int(said)


def standin(work, name, *flags):
    """A dataset's true layout and lengths, filled with WARD's pixels."""
    path = work / "-".join(map(str, (name, *flags)))
    if not path.exists():
        line = [sys.executable, SHARED / "tools/standin.py", name, path, *map(str, flags)]
        subprocess.run(line, check=True, stdout=subprocess.DEVNULL)
    return path


def duration(seconds):
    scale, unit = next(
        each for each in ((1, "s"), (1e3, "ms"), (1e6, "µs")) if seconds * each[0] >= 1
    )
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def size(count):
    return f"{count / 1e6:,.0f} MB"


def compare(job, ours, peer, theirs, spelled=duration):
    """The ratio is above 1 where we are faster or smaller."""
    row(job, spelled(ours), peer, spelled(theirs), f"{theirs / ours:.2f}")


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
