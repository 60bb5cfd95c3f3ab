"""One JPEG stream, be it a file or embedded in one: where it ends, and decoding all or part."""

import re
import threading
from collections.abc import Iterator
from io import BytesIO
from itertools import product
from typing import NamedTuple
from zlib import crc32

import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from photoclass_plugin.media.containers.parts import TruncatedError
from photoclass_plugin.media.limits import require_memory
from photoclass_plugin.media.shrink import Size, fitted, shrink

START, END, START_OF_SCAN = b"\xff\xd8", b"\xff\xd9", b"\xff\xda"
_LAST_SEGMENT = re.compile(rb"\xff+[\xd8\xd9]|\xff*$")
_EMPTY_SEGMENT = re.compile(rb"\xff[\xe0\xee](?=\0[\x06-\x0d](?:JFIF|Adobe))")
_NOISE = bytes(167 * n % 255 for n in range(1, 65))  # any bits that hold no marker
_READ_AHEAD = bytes(16)  # libjpeg fetches a few bytes more than it decodes
_CHUNK = 1 << 17
_PILLOW_LIMIT = threading.Lock()
_ALL_DETAIL = bytes([1, 63, 0])  # ends a scan's header: every bit of coefficients 1 to 63


class Scan(NamedTuple):
    start: int
    header: bytes
    end: int


class JpegStream:
    def __init__(self, data: bytes) -> None:
        try:
            self.header, self._start = _header(data)
        except (OSError, SyntaxError):  # Pillow trips on these, so they are made comments.
            data = _EMPTY_SEGMENT.sub(b"\xff\xfe", data, count=2)
            self.header, self._start = _header(data)
        self.data = data
        self.size: Size = self.header.size
        self._end = _next_marker(data, self._start)
        # The scan's header has two bytes for each component that the scan holds.
        holds_all = data.startswith(START_OF_SCAN, self._start - 8 - 2 * self.header.layers)
        self.single_scan = holds_all and not self.header.info.get("progressive")

    def is_closed(self) -> bool:
        """Do the scans run up to an end marker? Whatever follows that is not our business."""
        return self.data.startswith(END, self._scans()[1])

    def picture_data(self) -> tuple[object, ...]:
        """All that decides the pixels, and no metadata."""
        return self.size, self.header.quantization, self.data[self._start : self._scans()[1]]

    def _scans(self) -> tuple[list[Scan], int]:
        """Each scan, and where the last segment ends."""
        first = self.data.rfind(START_OF_SCAN, 0, self._start)
        scans, at = [Scan(first, self.data[first + 4 : self._start], self._end)], self._end
        while not self.single_scan and not _LAST_SEGMENT.match(self.data, at):
            body = at + 2 + int.from_bytes(self.data[at + 2 : at + 4])
            start, at = at, _next_marker(self.data, body)
            if self.data.startswith(START_OF_SCAN, start):
                scans.append(Scan(start, self.data[start + 4 : body], at))
        return scans, at

    def decode(self, side: int) -> np.ndarray:
        """Grey, RGB or CMYK, decoded at the smallest scale that still covers `side`."""
        size = fitted(self.size, side)
        scale = max(s for s in (1, 2, 4, 8) if s == 1 or max(self.size) >= s * side)
        require_memory(self.size, 4 / scale**2 + self._coefficient_bytes(), 2 * len(self.data))
        eighth = all(whole >= 8 * part for whole, part in zip(self.size, size, strict=True))
        return shrink(_decoded(self._checked_data(eighth), size), size)

    def top_rows(self) -> Iterator[tuple[np.ndarray, float, float]]:
        """Decodes a single RGB scan at an eighth of its size, a little further at each step.

        Yields the RGBX rows so far, their share of the height, and the share of the bytes used.
        """
        image = _Jpeg(BytesIO(self.data))
        image.draft(None, (1, 1))
        canvas = np.zeros((image.height, image.width, 4), np.uint8)
        target = Image.frombuffer("RGBX", image.size, canvas, "raw", "RGBX", 0, 1)
        # Pillow has no public way to pause a JPEG decode and carry on.
        decoder = Image._getdecoder("RGB", "jpeg", image.tile[0].args, image.decoderconfig)
        decoder.setimage(target.im, (0, 0, *image.size))
        length, used, share = self._end - self._start, 0, 1 / 20
        try:
            while share < 0.7:  # Past that, little is saved.
                consumed, _ = decoder.decode(self.data[used : self._start + int(share * length)])
                if consumed < 0:
                    return
                used += consumed
                rows = np.count_nonzero(canvas[:, 0, 3])  # The decoder sets X in each row it fills.
                yield canvas[:rows], int(rows) / image.height, share
                share *= 1.25
        finally:
            decoder.cleanup()

    def _coefficient_bytes(self) -> float:
        """A pixel's share of the coefficients, which libjpeg keeps between scans."""
        if self.single_scan:
            return 0
        samples = [across * down for _, across, down, _ in self.header.layer]
        return 2 * sum(samples) / max(samples)

    def _checked_data(self, eighth: bool) -> bytes:
        scans, end = self._scans()
        data: bytes | memoryview = memoryview(self.data)[:end]
        if not self.data.startswith(END, end):
            data = self._whole_without_end_marker(self.data[:end], scans)
        elif eighth and self.header.info.get("progressive"):
            data = b"".join(self._without_detail(scans, end))
        # At a marker libjpeg paints what is missing grey. Given none, it runs out of data unless
        # the whole picture is there.
        return b"".join((data, _READ_AHEAD if self.single_scan else END))

    def _without_detail(self, scans: list[Scan], end: int) -> Iterator[bytes]:
        """At an eighth, a block of full resolution is one pixel, so only its mean is needed.

        One empty scan stands for those left out, or libjpeg would smooth the blocks.
        """
        most = max(across * down for _, across, down, _ in self.header.layer)
        full = {name for name, across, down, _ in self.header.layer if across * down == most}
        kept, emptied = 0, set()
        for start, header, scan_end in scans:
            if len(header) == 6 and header[1] in full and header[3]:
                yield self.data[kept:start]
                if header[1] not in emptied:
                    yield self.data[start : start + 7] + _ALL_DETAIL
                kept = scan_end
                emptied.add(header[1])
        yield self.data[kept:end]

    def _whole_without_end_marker(self, data: bytes, scans: list[Scan]) -> bytes:
        """It is whole if no scan is missing, and if further bytes would change no pixel."""
        data = data[: len(data.rstrip(b"\0")) + 2]  # More zeros than that were never written.
        data += b"\0" * data.endswith(b"\xff")
        finished = set()
        for header in (scan.header for scan in scans if len(scan.header) > 5):
            first, last, bits = header[-3:] if self.header.info.get("progressive") else (0, 63, 0)
            if bits & 15 == 0:  # This scan holds the lowest bit of its coefficients.
                finished |= set(product(header[1:-3:2], range(first, last + 1)))
        if len(finished) < 64 * self.header.layers:
            raise TruncatedError
        require_memory(self.size, 8 + self._coefficient_bytes(), 2 * len(data))
        if len({crc32(_decoded(data + tail + END).tobytes()) for tail in (b"", _NOISE)}) > 1:
            raise TruncatedError
        return data


class _Jpeg(JpegImageFile):
    def __init__(self, stream: BytesIO) -> None:
        """Pillow refuses a 200 MP phone photo by its size, though it is decoded far smaller."""
        with _PILLOW_LIMIT:
            limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
            try:
                super().__init__(stream)
            finally:
                Image.MAX_IMAGE_PIXELS = limit

    def getexif(self) -> Image.Exif:
        """Opening reads this for the resolution, and fails on some broken EXIF."""
        return Image.Exif()


def _header(data: bytes) -> tuple[JpegImageFile, int]:
    """The header, and where the first scan's data starts."""
    stream = BytesIO(data)
    try:
        header = _Jpeg(stream)
    except (OSError, SyntaxError):
        if stream.tell() >= len(data):
            raise TruncatedError from None
        raise
    return header, stream.tell()


def _decoded(data: bytes, size: Size | None = None) -> JpegImageFile:
    image = _Jpeg(BytesIO(data))
    image.draft(None, size)
    image.decodermaxblock = len(data)  # Arithmetic decoding can't pause for more.
    try:
        image.load()
    except OSError as error:
        raise TruncatedError if "truncated" in str(error) else error from None
    return image


def _next_marker(data: bytes, start: int) -> int:
    """Where compressed data ends: at the first marker other than a restart, or with the bytes."""
    everything = np.frombuffer(data, np.uint8)
    for offset in range(start, len(data), _CHUNK):  # ten times as fast as `find` or `re`
        chunk = everything[offset : offset + _CHUNK + 1]
        places = np.flatnonzero((chunk[:-1] == 0xFF) & (chunk[1:] != 0))
        if len(places):
            codes = chunk[places + 1]
            ends = places[(codes != 0xFF) & (codes & 0xF8 != 0xD0)]
            if len(ends):
                return offset + int(ends[0])
    return len(data)
