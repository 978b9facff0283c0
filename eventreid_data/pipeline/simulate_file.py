"""Any video or folder of images to a file of events, in constant memory."""

from collections.abc import Iterator
from pathlib import Path

from .._support.arrays import Events
from .._support.files import require_outside
from .._support.progress import progress_bar
from .._support.tables import read_rows, to_number
from ..errors import InputError
from ..formats.writers import write_events
from ..media.footage import Footage, ImageFiles, Picture, footage_at
from ..media.images import resize
from ..simulation.engines import ENGINES
from ..simulation.interpolation import Interpolator
from .settings import ConvertSettings


def simulate_file(
    source: str | Path,
    output: str | Path,
    settings: ConvertSettings | None = None,
    times: Path | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> int:
    """Return the number of events. `upsample` defaults to `"auto"`.

    Images need `settings.fps`, or a `times` file of seconds. Either one also retimes a video.
    """
    footage, settings = footage_at(Path(source)), settings or ConvertSettings()
    require_outside(Path(output), footage.path)
    first = next(footage.play(1))[1]
    size = settings.size if settings.height else first.size()
    engine = ENGINES[settings.engine](*size, settings.sensor, settings.seed)
    interpolator = Interpolator(settings.upsample or "auto")
    pictures = _timed(footage, settings.fps, times)

    def parts() -> Iterator[Events]:
        with progress_bar("Images", footage.length() or None, shown=progress) as advance:
            for t_us, picture in pictures:
                if not settings.height and picture.size() != size:
                    raise InputError(
                        f"{source}: its images differ in size; pass --height and --width"
                    )
                yield engine.events(interpolator.steps(t_us, resize(picture.grey(), *size)))
                advance(1)

    write_events(output, parts(), *size, overwrite)
    return engine.event_count


def _timed(
    footage: Footage, fps: float | None, times: Path | None
) -> Iterator[tuple[int, Picture]]:
    if fps and times:
        raise InputError("give either --fps or --times")
    if not (fps or times):
        if isinstance(footage, ImageFiles):
            raise InputError(f"{footage.path}: images carry no times; pass --fps or --times")
        yield from footage.play(1)
        return
    listed, count = _read_times_us(times) if times else [], 0
    for count, (_, picture) in enumerate(footage.play(1), 1):
        if times and count > len(listed):
            break
        yield (round((count - 1) * 1e6 / fps) if fps else listed[count - 1]), picture
    if times and count != len(listed):
        raise InputError(f"{times}: its {len(listed):,} times do not match the images in number")


def _read_times_us(path: Path) -> list[int]:
    """One number of seconds per line, below any title."""
    times_us: list[int] = []
    for line, cells in read_rows(path):
        seconds = to_number(",".join(cells))
        if seconds is None and not times_us:
            continue
        if seconds is None or not (times_us[-1] if times_us else -1) < seconds * 1e6 < 2**62:
            raise InputError(f"{path}, line {line}: must hold one time in seconds, above the last")
        times_us.append(round(seconds * 1e6))
    return times_us
