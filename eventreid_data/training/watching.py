"""What a person sees of a run: its opening lines, its progress, and TensorBoard's curves."""

import logging
import time
from contextlib import ExitStack
from typing import Any, Self

import torch
from accelerate import PartialState
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from .._support.files import named_write_faults
from .._support.progress import progress_bar
from .._support.words import counted, duration
from ..datasets.clips import ClipDataset
from .devices import device_name
from .folders import TENSORBOARD
from .runs import Run

_WARM_UP_STEPS, _TIMED_STEPS = 5, 10
_PRECISIONS = {"no": "float32", "bf16": "bf16", "fp16": "fp16"}

_log = logging.getLogger(__name__)


class Watcher:
    """A context in which the epochs of `run` are trained. Only the first rank says or writes."""

    def __init__(
        self, run: Run, clips: ClipDataset, steps_per_epoch: int, ranks: PartialState, shown: bool
    ):
        self._run, self._clips, self._ranks, self._shown = run, clips, ranks, shown
        self._steps = (run.settings.epochs - len(run.history)) * steps_per_epoch
        self._done, self._timed_from, self._held = 0, time.perf_counter(), ExitStack()
        self._board: Any = None
        self._validation = ""

    def __enter__(self) -> Self:
        if self._ranks.is_main_process:
            _log.info(self._opening())
            self._open_board()
        self._bar = self._held.enter_context(progress_bar("Steps", self._steps, shown=self._shown))
        return self

    def __exit__(self, *failure: Any) -> None:
        with named_write_faults(self._run.path / TENSORBOARD):
            self._held.__exit__(*failure)

    def _opening(self) -> str:
        run, settings, ranks = self._run, self._run.settings, self._ranks.num_processes
        place = device_name(self._ranks.device) + (f" and {ranks - 1} more" if ranks > 1 else "")
        batch = counted(settings.people_per_batch * settings.clips_per_person, "clip")
        lines = [
            f"Training {settings.model} ({counted(run.parameters, 'weight')}) on {place}, "
            f"in {_PRECISIONS[settings.precision]}.",
            f"{counted(run.data.classes, 'person')} in {counted(len(self._clips), 'tracklet')}; "
            f"{counted(settings.epochs - len(run.history), 'epoch')}, "
            f"{counted(self._steps, 'step')} of {batch} of {settings.clip_len} frames at "
            f"{settings.height}×{settings.width}.",
        ]
        if run.history:
            lines.append(f"It carries on after epoch {len(run.history):,}.")
        if settings.virtual_motion:
            lines.append(
                f"{settings.virtual_motion:.0%} of clips are simulated afresh from pictures."
            )
        return "\n".join(lines)

    def advance(self, steps: int) -> None:
        """Count finished steps, and after the first few say how long the rest will take."""
        self._done += steps
        self._bar(steps)
        warm_up = min(_WARM_UP_STEPS, self._steps - 1)
        if self._shown and self._done == warm_up:
            self._timed_from = self._now()
        if self._shown and self._done == min(warm_up + _TIMED_STEPS, self._steps):
            step_s = (self._now() - self._timed_from) / (self._done - warm_up)
            _log.info(f"The expected time is about {duration(step_s * self._steps)}.")

    def _now(self) -> float:
        if self._ranks.device.type in ("cuda", "mps"):
            getattr(torch, self._ranks.device.type).synchronize()
        return time.perf_counter()

    def finish_epoch(self, row: dict[str, float]) -> None:
        """Show an epoch's figures, and add them to the curves."""
        if "validation_map" in row:
            self._validation = f", validation mAP {row['validation_map']:.1f}"
        epoch = f"Epoch {row['epoch']:,} of {self._run.settings.epochs:,}"
        self._bar.describe(f"{epoch}, loss {row['loss']:.3f}{self._validation}")
        values = [Summary.Value(tag=_tag(name), simple_value=each) for name, each in row.items()]
        self._write(step=int(row["epoch"]), summary=Summary(value=values))

    def _open_board(self) -> None:
        """TensorBoard's own writer would meet a full disk in another thread, unexplained."""
        folder = self._run.path / TENSORBOARD
        with named_write_faults(folder):
            folder.mkdir(exist_ok=True)
            path = folder / f"events.out.tfevents.{time.time():.6f}"
            self._board = RecordWriter(self._held.enter_context(path.open("xb")))
        self._write(file_version="brain.Event:2")
        # This tells TensorBoard to forget epochs that were logged but never saved.
        self._write(
            step=len(self._run.history) + 1, session_log=SessionLog(status=SessionLog.START)
        )

    def _write(self, **fields: Any) -> None:
        if self._board:
            with named_write_faults(self._run.path / TENSORBOARD):
                self._board.write(Event(wall_time=time.time(), **fields).SerializeToString())
                self._board.flush()


def _tag(name: str) -> str:
    return name.replace("_", "/", 1) if name.startswith("validation_") else f"train/{name}"
