"""Print the tables of docs/benchmarks.md: python benchmarks/run.py WORK_FOLDER [SECTION ...]

Needs Linux, `../shared` and the `test` extra. v2e's rows appear if `v2ecore` can be imported.
"""

import os
import sys
from importlib import import_module
from pathlib import Path

from timing import header, on_cores

SECTIONS = (
    *("simulation", "conversion", "sources", "stores", "recordings"),
    *("scoring", "deployment", "scale"),
)

if __name__ == "__main__":
    os.environ |= {"RAYON_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}
    work = Path(sys.argv[1]).absolute()
    work.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[2:] or SECTIONS:
        print(f"\n## {name.title()}")
        header("Job", "Ours", "Against", "Theirs", "Ratio")
        with on_cores(1):
            import_module(name).run(work)
