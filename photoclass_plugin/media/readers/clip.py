"""Gets single frames from a video through FFmpeg, at a cost that its length does not raise."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, NoReturn

import av
import numpy as np

from photoclass_plugin.errors import ImageError
from photoclass_plugin.media.containers.matroska import next_cluster
from photoclass_plugin.media.containers.parts import TruncatedError, file_size
from photoclass_plugin.media.frame import Frame
from photoclass_plugin.media.limits import require_memory, require_written_end
from photoclass_plugin.media.shrink import fitted

MOST_PIXELS = 8192 * 4352
_BYTES_A_PIXEL = 20  # The decoder keeps several frames.
_FOR_HEADERS, _FOR_A_FRAME, _FOR_ALL_FRAMES = 64 << 20, 10 << 20, 30 << 20
_UNSPECIFIED = 2
# The signs of a display matrix's a, b, c and d, as an EXIF orientation.
_ORIENTATIONS: dict[tuple[int, ...], int] = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}
Timed = tuple[float, Frame]


class _Rationed:
    """A file that seems to end once its allowance has been read. It has no name to follow."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.size, self._position = file, file_size(file), 0
        self.allowance, self.total = _FOR_HEADERS, 0
        self.fault: OSError | None = None

    def read(self, size: int) -> bytes:
        if self.allowance <= 0 or not 0 <= self._position < self.size:
            return b""
        try:
            self.file.seek(self._position)
            data = self.file.read(size)
        except OSError as error:  # FFmpeg would take it for damage.
            self.fault, data = error, b""
        self._position += len(data)
        self.allowance, self.total = self.allowance - len(data), self.total + len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self.size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position

    def seekable(self) -> bool:
        return True


def _refuse(*_: object) -> NoReturn:
    raise ImageError("it refers to another file, which is never opened")


@contextmanager
def open_clip(file: BinaryIO, format: str, side: int) -> Iterator["Clip"]:
    """FFmpeg is told the format, so it can never take the file for a playlist."""
    source = _Rationed(file)
    options = {"protocol_whitelist": "none", "max_pixels": str(MOST_PIXELS), "threads": "1"}
    if format in ("mp4", "matroska"):  # Their headers say enough without a trial decode.
        options["skip_frame"] = "all"
    try:
        with av.open(source, "r", format, options, buffer_size=4096, io_open=_refuse) as container:
            yield Clip(container, format, source, side)
    except av.FFmpegError as error:
        raise ImageError(f"damaged or unsupported video: {error.strerror}") from error
    finally:
        if source.fault:
            raise source.fault


class Clip:
    """Frames come with their time in seconds, and at most `side` pixels a side."""

    def __init__(self, container: Any, format: str, source: _Rationed, side: int) -> None:
        self._container, self._source, self._side = container, source, side
        self._format = format
        self._stream = stream = _picture_stream(container)
        self._decoder = stream.codec_context
        self._decoder.thread_count = 1
        self._decoder.options = {"max_pixels": str(MOST_PIXELS)}
        size = self._decoder.width, self._decoder.height
        require_memory(size, _BYTES_A_PIXEL)
        self._raw_frame_bytes = 4 * size[0] * size[1]
        own = float((stream.duration or 0) * stream.time_base)
        self.duration = round(max(0, own or (container.duration or 0) / av.time_base), 3)
        self.pixels_a_second = size[0] * size[1] * float(stream.guessed_rate or 30)
        self.decoded, self._tried, source.total = 0, set[int | None](), 0
        if format == "mp4" and len(stream.index_entries):
            last = stream.index_entries[-1]
            if last.pos + last.size > source.size:
                raise TruncatedError
            if self._decoder.name != "rawvideo" and last.size > 4:  # A frame starts with a header.
                head = min(last.size, 64)
                require_written_end(source.file, last.pos + head, head)

    def key_frame(self, place: float) -> Timed | None:
        """Near that share of the clip's length. None if it is broken, or was given before."""
        if self._source.total > _FOR_ALL_FRAMES:
            return None
        self._source.allowance = _FOR_A_FRAME + self._raw_frame_bytes
        with suppress(av.FFmpegError):
            self._seek(place)
            packets = self._container.demux(self._stream)
            key = next((each for each in packets if each.is_keyframe and each.size), None)
            if key is None or key.pos in self._tried or key.is_corrupt:
                return None
            self._tried.add(key.pos)
            self._decoder.flush_buffers()
            # An edit list hides the frames before a trimmed clip's start.
            for packet in [] if key.is_discard else [key, *self._second_field(packets), None]:
                for frame in self._decoder.decode(packet):
                    return self._convert(frame)
        return None

    def frames_from_start(self, count: int, budget: float) -> Iterator[Timed]:
        """Evenly spaced, as far as `budget` decoded pixels reach."""
        self._source.allowance = _FOR_A_FRAME + self._raw_frame_bytes
        step, due = (self.duration or count) / count, None
        with suppress(av.FFmpegError):
            self._seek(0)
        self._decoder.flush_buffers()
        for frame in self._decoded():
            self.decoded += frame.width * frame.height
            due = frame.time if due is None else due
            if frame.time is None or frame.time >= due or self.decoded > budget:
                due = (frame.time or 0) + step
                yield self._convert(frame)
            if self.decoded > budget:
                return

    def failure(self) -> ImageError:
        return ImageError(f"none of its {self._decoder.name} frames can be decoded")

    def _decoded(self) -> Iterator[Any]:
        with suppress(av.FFmpegError):
            for packet in self._container.demux(self._stream):
                with suppress(av.InvalidDataError):
                    yield from self._decoder.decode(packet)

    def _second_field(self, packets: Iterator[Any]) -> list[Any]:
        """An interlaced H.264 frame may come as two packets."""
        interlaced = self._decoder.name == "h264" and self._decoder.field_order > 1
        following = next(packets, None) if interlaced else None
        return [following] if following and following.size else []

    def _seek(self, place: float) -> None:
        """By time where there is an index. Without one, FFmpeg would read up to that time."""
        container, stream, source = self._container, self._stream, self._source
        start, position = stream.start_time or 0, int(place * source.size)
        if self._format in ("mpegts", "mpeg", "mpegvideo"):
            container.seek(position, unsupported_byte_offset=True)
            return
        if self._format == "matroska":
            container.seek(start, stream=stream)  # Has any index read, and resets the parser.
            last = stream.index_entries[-1].pos if len(stream.index_entries) else 0
            if not self.duration or position > last + _FOR_A_FRAME / 2:
                reach = min(source.size - position, _FOR_A_FRAME // 2) if place else 0
                cluster = next_cluster(source.file, position, reach)
                source.total += cluster - position if cluster else reach
                if cluster:
                    container.seek(cluster, unsupported_byte_offset=True)
                return
        container.seek(start + int(place * self.duration / stream.time_base), stream=stream)

    def _convert(self, frame: Any) -> Timed:
        stretch = float(self._stream.sample_aspect_ratio or 1)
        size = max(1, round(frame.width * (stretch if 0.2 < stretch < 5 else 1))), frame.height
        width, height = fitted(size, self._side)
        # Players take untagged HD for BT.709, and FFmpeg takes it for BT.601.
        untagged_hd = frame.colorspace == _UNSPECIFIED and min(size) >= 720
        pixels = frame.to_ndarray(
            width=width,
            height=height,
            format="rgb24",
            interpolation="AREA",
            src_colorspace="ITU709" if untagged_hd else None,
            threads=1,
        )
        profile = frame.color_primaries, frame.color_trc
        time = frame.time if frame.time is not None else self.decoded + self._source.total
        return time, Frame(np.ascontiguousarray(pixels), size, profile, _orientation(frame))


def _picture_stream(container: Any) -> Any:
    cover = av.stream.Disposition.attached_pic
    streams = [each for each in container.streams.video if not each.disposition & cover]
    if not streams:
        raise ImageError("it has sound only" if container.streams.audio else "it has no picture")
    if not (streams := [each for each in streams if each.codec_context]):
        raise ImageError("its video codec is not one that photoclass can decode")
    chosen = max(streams, key=lambda each: each.codec_context.width * each.codec_context.height)
    for other in container.streams:
        if other is not chosen:
            other.discard = av.stream.Discard.all
    return chosen


def _orientation(frame: Any) -> int:
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return 1
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    scale = math.hypot(a, b) or 1
    return _ORIENTATIONS.get(tuple(round(each / scale) for each in (a, b, c, d)), 1)
