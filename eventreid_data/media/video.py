"""Reading video frame by frame, with the times that the file gives, and writing it."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .._support.arrays import Image, Pixels, require_size
from ..errors import InputError
from .images import to_grey
from .pictures import Picture

# FFmpeg is imported only when a video is opened: it is slow to load, and pictures do not need it.
if TYPE_CHECKING:
    from av import Packet, VideoFrame, VideoStream
    from av.container import InputContainer

_ASSUMED_RATE = 25  # FFmpeg's own guess for a raw stream that states none
_TRANSPORT_PACKET_BYTES = (188, 192, 204)
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")


class VideoImage(Picture):
    """One decoded frame, turned and mirrored as a player would show it."""

    def __init__(self, frame: "VideoFrame", path: Path):
        self.path, self._frame = path, frame
        self._rgb: Pixels | None = None

    def size(self) -> tuple[int, int]:
        height, width = self._decoded(colour=True).shape[:2]
        return height, width

    def saved_bits(self) -> int:
        return min(16, max(8, self._frame.format.components[0].bits))

    def _decoded(self, colour: bool) -> Pixels:
        if self._rgb is None:
            layout = "rgb48le" if self.saved_bits() > 8 else "rgb24"
            self._rgb = _upright(np.asarray(self._frame.to_ndarray(format=layout)), self._frame)
        return self._rgb if colour else to_grey(self._rgb)


def _upright(pixels: Pixels, frame: "VideoFrame") -> Pixels:
    """Apply the display matrix, by which (x, y) is shown at (a·x + c·y, b·x + d·y)."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is not None:
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        across, down = a, d
        if abs(b) > abs(a):
            pixels, across, down = pixels.swapaxes(0, 1), c, b
        pixels = pixels[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]
    return np.ascontiguousarray(pixels)


@contextmanager
def _opened(path: Path) -> Iterator[tuple["InputContainer", "VideoStream"]]:
    import av

    try:
        # A playlist could otherwise make FFmpeg fetch from the network.
        with av.open(f"file:{path}", container_options={"protocol_whitelist": "file"}) as container:
            stream = container.streams.best("video")  # not the cover picture, for instance
            if not isinstance(stream, av.VideoStream):
                raise InputError(f"{path}: holds no video")
            if stream.codec_context is None:
                raise InputError(f"{path}: unreadable video (FFmpeg has no decoder for it)")
            yield container, stream
    except av.FFmpegError as error:
        raise InputError(f"{path}: unreadable video ({error.strerror})") from error


def declared_rate(path: Path) -> float:
    """The frames a second that the header states."""
    with _opened(path) as (_, stream):
        return float(stream.guessed_rate or _ASSUMED_RATE)


def frame_times_us(path: Path) -> list[int]:
    """Each frame's time since the first, found without decoding any."""
    with _opened(path) as (container, stream):
        stamps = [_stamp_s(each, container) for each in container.demux(stream) if _is_shown(each)]
        times_s = sorted({stamp for stamp in stamps if stamp is not None})
        if len(times_s) < len(stamps):  # a raw stream, or one whose clock starts again
            rate = float(stream.guessed_rate or _ASSUMED_RATE)
            times_s = [index / rate for index in range(len(stamps))]
    return [round((time_s - times_s[0]) * 1e6) for time_s in times_s]


def read_video(path: Path) -> Iterator[tuple[int, VideoImage]]:
    """Microseconds since the first frame, and the frame. Raises at the end if the file is cut."""
    with _opened(path) as (container, stream):
        require_size(stream.codec_context.height, stream.codec_context.width, path)
        interval_s = 1 / float(stream.guessed_rate or _ASSUMED_RATE)
        first_s, now_s = None, -interval_s
        for stamp_s, frame in _stamped_frames(container, stream, path):
            # Raw streams carry no times, and joined files may start theirs again.
            if stamp_s is not None and (first_s is None or stamp_s > now_s):
                now_s = stamp_s
            else:
                now_s += interval_s
            if first_s is None:
                first_s = now_s
            yield round((now_s - first_s) * 1e6), VideoImage(frame, path)
        if first_s is None:
            raise InputError(f"{path}: the video has no frames")


def _stamped_frames(
    container: "InputContainer", stream: "VideoStream", path: Path
) -> Iterator[tuple[float | None, "VideoFrame"]]:
    """The frames in the order of showing, each with its time in seconds if it has one."""
    # AVI stamps packets in the order of decoding, so each frame shown takes the earliest one left.
    stamps_by_packet = container.format.name == "avi"
    unused_stamps_s: list[float] = []
    frames, packets, reached_s = 0, 0, 0.0
    for packet in container.demux():
        if (stamp_s := _stamp_s(packet, container)) is not None:
            length_s = float((packet.duration or 0) * (packet.time_base or 0))
            reached_s = max(reached_s, stamp_s + length_s)
        if packet.stream is not stream:
            continue
        packets += packet.size > 0
        if stamps_by_packet and stamp_s is not None:
            heapq.heappush(unused_stamps_s, stamp_s)
        for frame in stream.decode(packet):
            frames += 1
            if frame.is_corrupt or packet.is_corrupt:
                raise InputError(f"{path}: the video is damaged or cut at frame {frames:,}")
            yield heapq.heappop(unused_stamps_s) if unused_stamps_s else frame.time, frame
    if frames and packets != stream.frames:
        _require_whole(container, stream, path, reached_s)


def _require_whole(
    container: "InputContainer", stream: "VideoStream", path: Path, reached_s: float
) -> None:
    """Refuse a file in which no stream, the sound included, lasts as long as the header says."""
    if container.format.name == "mpegts":  # it has no header, but packets of one size
        if all(path.stat().st_size % size for size in _TRANSPORT_PACKET_BYTES):
            raise InputError(f"{path}: the video is cut short, in the middle of a packet")
        return
    if container.format.name == "asf" and path.stat().st_size < _asf_size(path):
        raise InputError(f"{path}: the video is shorter than its header promises")
    promised_s = (container.duration or 0) / 1e6
    if container.format.name == "avi" and stream.time_base:
        # Once its index is gone, FFmpeg shortens an AVI's duration to fit what is left.
        promised_s = float(stream.frames * stream.time_base)
    slack_s = max(0.1, 2 / float(stream.guessed_rate or _ASSUMED_RATE))
    if reached_s < promised_s - slack_s:
        raise InputError(
            f"{path}: the video ends early, after {reached_s:.1f} s of the {promised_s:.1f} s "
            "that its header promises"
        )


def _asf_size(path: Path) -> int:
    """The bytes that a WMV's header promises. FFmpeg hides the duration of one that has fewer."""
    with path.open("rb") as file:
        properties = file.read(1 << 16).partition(_ASF_FILE_PROPERTIES)[2]
    return int.from_bytes(properties[24:32], "little")  # after the object's size and the file's id


def _is_shown(packet: "Packet[Any]") -> bool:
    return packet.size > 0 and not packet.is_discard


def _stamp_s(packet: "Packet[Any]", container: "InputContainer") -> float | None:
    in_avi = container.format.name == "avi"  # where only `dts` is from the file
    stamp = packet.dts if in_avi or packet.pts is None else packet.pts
    return None if stamp is None or not packet.time_base else float(stamp * packet.time_base)


@contextmanager
def video_writer(path: Path, fps: float) -> Iterator[Callable[[Image], None]]:
    """Yield a function that adds an RGB image to an MP4 file.

    The codec is H.264, which wants even sides, so an odd one gains a row or a column.
    """
    import av

    with av.open(f"file:{path}", "w", "mp4") as container:
        rate = Fraction(fps).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, options={"preset": "veryfast"})

        def write(image: Image) -> None:
            height, width = image.shape[:2]
            image = np.pad(image, [(0, height % 2), (0, width % 2), (0, 0)], "edge")
            if not stream.codec_context.is_open:
                stream.codec_context.height, stream.codec_context.width = image.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))

        yield write
        container.mux(stream.encode())


def write_video(path: Path, images: Iterable[Image], fps: float) -> None:
    """Write RGB images as an MP4 file."""
    with video_writer(path, fps) as write:
        for image in images:
            write(image)
