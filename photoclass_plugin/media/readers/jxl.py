"""JPEG XL, through the optional pillow-jxl-plugin."""

from io import BytesIO
from typing import BinaryIO

import numpy as np

from photoclass_plugin.errors import ImageError
from photoclass_plugin.media.containers.boxes import boxes
from photoclass_plugin.media.containers.parts import TruncatedError
from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.limits import ZERO_TAIL, read_whole, require_memory, require_not_zeros
from photoclass_plugin.media.readers import jpeg
from photoclass_plugin.media.shrink import Size, fitted, shrink

_BARE = b"\xff\x0a"
_BYTES_PER_PIXEL = 16
_SAMPLE_TYPES = {"I;16": np.uint16, "F": np.float32, "F;16": np.float32}
_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))


def read_jxl(file: BinaryIO, request: Request) -> Frame:
    try:
        from pillow_jxl import Decoder
    except ImportError:
        raise ImageError(
            'JPEG XL needs an extra decoder: run pip install ".[jxl]" in the photoclass checkout'
        ) from None
    data = read_whole(file)
    if data.startswith(_BARE):  # It states no length. If the zeros were needed, decoding fails.
        data = data[: len(data.rstrip(b"\0")) + ZERO_TAIL - 1]
    parts = _codestream(data)
    require_not_zeros(parts[-1])
    size, applied = _header(b"".join(part[:16] for part in parts[:16]))
    require_memory(size, _BYTES_PER_PIXEL, len(data))
    try:
        is_jpeg, info, samples, icc, _ = Decoder(num_threads=0)(data)
    except RuntimeError:  # Its text says only how to debug libjxl.
        raise ImageError("the JPEG XL data is truncated or damaged") from None
    if is_jpeg:  # a recompressed JPEG, given back byte for byte
        return jpeg.read_embedded(bytes(samples), request)
    size = info.width, info.height  # libjxl turns it upright
    image = np.frombuffer(samples, _SAMPLE_TYPES.get(info.mode, np.uint8))
    image = image.reshape(info.height, info.width, -1)
    pixels = shrink(image, fitted(size, request.side))
    return Frame(pixels, size, bytes(icc) if icc else None, applied=applied)


def _codestream(data: bytes) -> list[memoryview]:
    if data.startswith(_BARE):
        return [memoryview(data)]
    parts = []
    for kind, start, size in boxes(BytesIO(data)):
        body = memoryview(data)[start : start + size]
        if kind == b"jxlc":
            return [body]
        if kind == b"jxlp":  # one of several parts, after its number, whose top bit marks the last
            parts.append(body[4:])
            if body[0] & 0x80:
                return parts
    raise TruncatedError


def _header(header: bytes) -> tuple[Size, int]:
    """Size and orientation. The plugin tells the first only after decoding, the second never."""
    bits = int.from_bytes(header[len(_BARE) :], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def take_side() -> int:
        return 8 * (take(5) + 1) if small else take((9, 13, 18, 30)[take(2)]) + 1

    small = take(1)
    height = take_side()
    if ratio := take(3):
        across, down = _RATIOS[ratio - 1]
        width = height * across // down
    else:
        width = take_side()
    all_default = take(1)
    return (width, height), take(3) + 1 if not all_default and take(1) else 1
