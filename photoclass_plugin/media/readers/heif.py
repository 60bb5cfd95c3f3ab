"""HEIC and other HEIF files, with their thumbnails."""

import contextlib
import itertools
import math
import struct
from collections.abc import Iterator
from io import BytesIO
from typing import BinaryIO

import numpy as np
import pillow_heif
from PIL import Image

from photoclass_plugin.media.containers.boxes import box
from photoclass_plugin.media.containers.heif import IN_IDAT, Item, Items
from photoclass_plugin.media.exif import Exif
from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.jpeg_stream import JpegStream
from photoclass_plugin.media.limits import read_whole, require_heif_items, require_memory
from photoclass_plugin.media.previews import SMALLEST_PREVIEW, Preview, Region, worth_trying
from photoclass_plugin.media.shrink import Size, fitted, shrink

pillow_heif.options.DECODE_THREADS = 0

_DECODER_BYTES = 8  # a pixel, and twice that beyond 8 bits
_MOST_TILES_TRIED = 6


def read_heif(file: BinaryIO, request: Request) -> Frame:
    data = read_whole(file)
    require_heif_items(items := Items(stream := BytesIO(data)), stream)
    image = items.primary
    tiles = image.links.get(b"dimg", [])
    profile = image.profile or (tiles[0].profile if tiles else None)
    tiled = image.kind == b"grid" and {tile.kind for tile in tiles} == {b"hvc1"}
    if not tiled or items.has_alpha or image.bodies(b"clap"):
        return Frame(*_decode(data, request.side), profile, applied=image.orientation)

    grid = _Grid(image)
    if request.allow_preview and worth_trying(image.size, request.exif):
        with contextlib.suppress(Exception):  # A broken thumbnail is no fault of the picture.
            for thumbnail in _thumbnails(items, request.exif, max(request.side, SMALLEST_PREVIEW)):
                preview = Preview.shaped_like(image.size, thumbnail, request.smallest_preview)
                if preview and grid.agrees_with(preview):
                    pixels = preview.within(request.side)
                    return Frame(pixels, image.size, profile, image.orientation, "preview")
    return Frame(grid.decode(request.side), image.size, profile, image.orientation)


class _Grid:
    """The tiles in which phones store a picture. One at a time, they take little memory."""

    def __init__(self, image: Item) -> None:
        self._size = image.size
        self._tiles = image.links[b"dimg"]
        self._tile_size = self._tiles[0].size
        self._columns = image.data[3] + 1
        if len(self._tiles) != self._columns * (image.data[2] + 1):
            raise ValueError("tiles are missing from the grid")
        for tile in self._tiles:
            if not tile.bodies(b"colr"):
                tile.properties += [(b"colr", body) for body in image.bodies(b"colr")]

    def decode(self, side: int) -> np.ndarray:
        require_memory(self._size, 1)  # in effect, a limit on the time
        scale = self._scale(2 * side)
        require_memory(self._size, 6 / scale**2)
        tiles = [self._pixels(place, scale) for place in range(len(self._tiles))]
        starts = range(0, len(tiles), self._columns)
        rows = [np.hstack(tiles[start : start + self._columns]) for start in starts]
        return shrink(np.vstack(rows), fitted(self._size, side))

    def agrees_with(self, preview: Preview) -> bool:
        # Decoding time grows with a tile's bytes, so the lightest that can tell come first.
        lengths = [sum(part.size for part in tile.extents) for tile in self._tiles]
        places = sorted(range(len(lengths)), key=lengths.__getitem__)
        telling = (place for place in places if preview.can_tell(self._region(place)))
        for place in itertools.islice(telling, _MOST_TILES_TRIED):
            pixels = self._pixels(place, self._scale(2 * SMALLEST_PREVIEW))
            if (agrees := preview.agrees(pixels, self._region(place))) is not None:
                return agrees
        return False

    def _scale(self, side: int) -> int:
        """The largest divisor of the tiles' sides that leaves the picture `side` pixels long."""
        common = math.gcd(*self._tile_size)
        return max(n for n in range(1, max(1, max(self._size) // side) + 1) if common % n == 0)

    def _edges(self, place: int) -> tuple[int, int, int, int]:
        (row, column), (width, height) = divmod(place, self._columns), self._tile_size
        left, top = column * width, row * height
        return left, top, min(left + width, self._size[0]), min(top + height, self._size[1])

    def _region(self, place: int) -> Region:
        (left, top, right, bottom), (width, height) = self._edges(place), self._size
        return left / width, top / height, right / width, bottom / height

    def _pixels(self, place: int, scale: int) -> np.ndarray:
        """One tile at a fraction of its size, without the padding that those at the edge have."""
        left, top, right, bottom = self._edges(place)
        pixels, _ = _decode(_as_file(self._tiles[place]), max(self._tile_size) // scale)
        return pixels[: max(0, bottom - top) // scale, : max(0, right - left) // scale]


def _thumbnails(items: Items, exif: Exif, side: int) -> Iterator[np.ndarray]:
    for item in sorted(items.about_primary(b"thmb", b"hvc1"), key=lambda item: item.size):
        yield _decode(_as_file(item), side)[0]
    if exif.blocks.thumbnail:
        yield JpegStream(exif.blocks.thumbnail).decode(side)


def _as_file(image: Item) -> bytes:
    """A HEIC file of one HEVC image, unturned, since pillow-heif opens only whole files."""
    kept = [box(*found) for found in image.properties if found[0] not in (b"irot", b"imir")]
    data, version, places = image.data, bytes(4), bytes(range(1, len(kept) + 1))
    return box(b"ftyp", b"heic", version, b"mif1heic") + box(
        b"meta",
        version,
        box(b"hdlr", version, bytes(4), b"pict", bytes(13)),
        box(b"pitm", version, b"\0\1"),
        box(b"iinf", version, b"\0\1", box(b"infe", b"\2\0\0\0", b"\0\1\0\0hvc1\0")),
        box(b"iloc", b"\1\0\0\0\x44\0", struct.pack(">5H2I", 1, 1, IN_IDAT, 0, 1, 0, len(data))),
        box(
            b"iprp",
            box(b"ipco", *kept),
            box(b"ipma", version, struct.pack(">IHB", 1, 1, len(kept)), places),
        ),
        box(b"idat", data),
    )


def _decode(data: bytes, side: int) -> tuple[np.ndarray, Size]:
    """A file's primary image, turned upright by libheif and shrunk, and its full size."""
    file = pillow_heif.open_heif(data, remove_stride=False)
    image = file[file.primary_index]
    deep = image.info["bit_depth"] > 8
    require_memory(image.size, _DECODER_BYTES * (2 if deep else 1), 2 * len(data))
    # This views memory that is freed with `image`, so it must not leave the function.
    rows = np.frombuffer(image.data, np.uint8).reshape(-1, image.stride)
    (width, height), channels = image.size, Image.getmodebands(image.mode)
    pixels = rows[:height, : width * channels].reshape(height, width, channels)
    if image.premultiplied_alpha:  # Over white, what the alpha lets through is simply added.
        pixels = pixels[..., :-1] + np.minimum(~pixels[..., -1:], ~pixels[..., :-1])
    return shrink(pixels, fitted(image.size, side)), image.size
