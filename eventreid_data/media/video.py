"""Reading video frame by frame, with the times that the file gives, and writing it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .._support.arrays import Image, require_size
from ..errors import InputError
from .images import to_grey

# FFmpeg is imported only when a video is opened: it is slow to load, and pictures do not need it.
if TYPE_CHECKING:
    from av import VideoFrame
    from av.container import InputContainer


class VideoImage:
    """One decoded frame, turned upright as a player would show it."""

    def __init__(self, frame: "VideoFrame"):
        upright = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
        self._rgb: Image = np.ascontiguousarray(upright, np.uint8)

    def size(self) -> tuple[int, int]:
        return self._rgb.shape[0], self._rgb.shape[1]

    def grey(self) -> Image:
        return to_grey(self._rgb)

    def rgb(self) -> Image:
        return self._rgb


@contextmanager
def _opened(path: Path) -> Iterator["InputContainer"]:
    import av

    try:
        # A playlist could otherwise make FFmpeg fetch from the network.
        with av.open(f"file:{path}", options={"protocol_whitelist": "file"}) as container:
            if not container.streams.video:
                raise InputError(f"{path}: holds no video")
            yield container
    except av.FFmpegError as error:
        raise InputError(f"{path}: unreadable video ({error.strerror})") from error


def declared_length(path: Path) -> int:
    """The number of frames that the header promises, or 0."""
    with _opened(path) as container:
        return container.streams.video[0].frames


def declared_rate(path: Path) -> float:
    with _opened(path) as container:
        return float(container.streams.video[0].guessed_rate or 25)


def write_video(path: Path, images: Iterable[Image], fps: float) -> None:
    """RGB images as H.264, which wants even sides."""
    import av

    with av.open(f"file:{path}", "w", "mp4") as container:
        rate = Fraction(fps).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, options={"preset": "veryfast"})
        for index, image in enumerate(images):
            image = np.pad(image, [(0, side % 2) for side in (*image.shape[:2], 0)], "edge")
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = image.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        container.mux(stream.encode())


def read_video(path: Path) -> Iterator[tuple[int, VideoImage]]:
    """Microseconds since the first frame, and the frame. Raises at the end if the file is cut."""
    with _opened(path) as container:
        stream = container.streams.video[0]
        require_size(stream.codec_context.height, stream.codec_context.width, path)
        interval_s = 1 / float(stream.guessed_rate or 25)
        first_s, now_s, count, packets = None, -interval_s, 0, 0
        for packet in container.demux(stream):
            packets += packet.size > 0
            for frame in packet.decode():
                if frame.is_corrupt or packet.is_corrupt:
                    raise InputError(f"{path}: the video is damaged or cut at frame {count + 1}")
                # Raw streams carry no times, and AVI stamps reordered frames out of order.
                if frame.time is not None and (first_s is None or frame.time > now_s):
                    now_s = frame.time
                else:
                    now_s += interval_s
                first_s = now_s if first_s is None else first_s
                count += 1
                yield round((now_s - first_s) * 1e6), VideoImage(frame)
        if first_s is None:
            raise InputError(f"{path}: the video has no frames")
        promised_s = _declared_seconds(container)
        seen_s = now_s - first_s + interval_s
        if packets != stream.frames and seen_s < promised_s - max(0.1, 2 * interval_s):
            raise InputError(
                f"{path}: the video ends early, after {count} frames ({seen_s:.1f} s "
                f"of the {promised_s:.1f} s that its header promises)"
            )


def _declared_seconds(container: "InputContainer") -> float:
    stream = container.streams.video[0]
    if stream.frames and stream.average_rate:
        return float(stream.frames / stream.average_rate)
    # The container's own duration is that of its longest stream, which may be the sound.
    return (container.duration or 0) / 1e6 if len(container.streams) == 1 else 0.0
