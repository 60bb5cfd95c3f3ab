"""Pictures and files made for the tests."""

import struct
import subprocess
from io import BytesIO

import cv2
import numpy as np
from PIL import Image

from photoclass_plugin.media.containers.boxes import box
from photoclass_plugin.media.containers.heif import Items


def scene(seed=0, size=(1200, 800), sky=0.0):
    """Coloured blotches at two scales, under a share of plain sky."""
    random = np.random.default_rng(seed)
    layers = [random.integers(0, 128, (n, n * 3 // 2, 3), np.uint8) for n in (6, 30)]
    pixels = sum(cv2.resize(layer, size, interpolation=cv2.INTER_CUBIC) for layer in layers)
    pixels[: int(sky * size[1])] = (110, 160, 230)
    return Image.fromarray(pixels)


def encoded(image, format, **options):
    image.save(stream := BytesIO(), format, **options)
    return stream.getvalue()


def exif_of(first=None, shot=None):
    exif = Image.Exif()
    exif.update(first or {})
    if shot:
        exif.get_ifd(0x8769).update(shot)
    return exif


def distance(pixels, image):
    """Mean difference in levels from an image of any size."""
    expected = image.convert("RGB").resize(pixels.shape[1::-1], Image.Resampling.BOX)
    return np.abs(pixels.astype(int) - np.asarray(expected)).mean()


def heic(encoder, folder, image, *options):
    image.save(folder / "in.png", compress_level=1)
    command = [encoder, "-p", "preset=ultrafast", "-q", "70", *options, "-o", "out.heic", "in.png"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return (folder / "out.heic").read_bytes()


def hevc_item(encoder, folder, image):
    primary = Items(BytesIO(heic(encoder, folder, image))).primary
    return primary.links.get(b"dimg", [primary])[0]


def prop(kind, body):
    return kind, body


def phone_heic(size, columns, tiles, thumbnail, properties=()):
    """A grid of HEVC items with a thumbnail, as phones write it."""
    full = bytes(4)
    layout = struct.pack(">4B2H", 0, 0, len(tiles) // columns - 1, columns - 1, *size)
    items = [(b"grid", layout, [prop(b"ispe", full + struct.pack(">II", *size)), *properties])]
    items += [(b"hvc1", item.data, item.properties) for item in (thumbnail, *tiles)]
    infe, iloc, ipma, ipco, idat = [], [], [], [], b""
    for number, (kind, data, own) in enumerate(items, 1):
        infe.append(box(b"infe", struct.pack(">B3xHH4sx", 2, number, 0, kind)))
        iloc.append(struct.pack(">4H2I", number, 1, 0, 1, len(idat), len(data)))
        places = range(len(ipco) + 1, len(ipco) + 1 + len(own))
        ipma.append(struct.pack(">HB", number, len(own)) + bytes(0x80 | n for n in places))
        ipco += [box(*each) for each in own]
        idat += data
    count = struct.pack(">H", len(items))
    tile_links = struct.pack(f">{len(tiles) + 2}H", 1, len(tiles), *range(3, len(items) + 1))
    return box(b"ftyp", b"heic", full, b"mif1heic") + box(
        b"meta",
        full,
        box(b"hdlr", full, full, b"pict", bytes(13)),
        box(b"pitm", full, b"\0\1"),
        box(b"iinf", full, count, *infe),
        box(b"iloc", b"\1\0\0\0\x44\0", count, *iloc),
        box(b"iref", full, box(b"dimg", tile_links), box(b"thmb", struct.pack(">3H", 2, 1, 1))),
        box(b"iprp", box(b"ipco", *ipco), box(b"ipma", full, b"\0\0", count, *ipma)),
        box(b"idat", idat),
    )


def dng(sensor, preview=None, orientation=1):
    """An uncompressed DNG whose sensor saw `sensor`, after an optional JPEG preview."""
    linear = (np.asarray(sensor) / 255) ** 2.2 * 60_000
    mosaic = linear[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = linear[::2, ::2, 0], linear[1::2, 1::2, 2]
    samples, jpeg = mosaic.astype("<u2").tobytes(), encoded(preview, "JPEG") if preview else b""

    def directory(tags):
        entries = (
            struct.pack("<HHI4s", tag, 1, 4, value)
            if isinstance(value, bytes)
            else struct.pack("<HHII", tag, 4, 1, value)
            for tag, value in sorted(tags.items())
        )
        data = struct.pack("<H", len(tags)) + b"".join(entries) + bytes(4)
        return data.replace(
            struct.pack("<HHI", 33421, 1, 4), struct.pack("<HHI", 33421, 3, 2)
        ).ljust(300, b"\0")

    raw = {254: 0, 256: sensor.width, 257: sensor.height, 258: 16, 259: 1, 262: 32803, 277: 1}
    raw |= {273: 608 + len(jpeg), 278: sensor.height, 279: len(samples)}
    raw |= {33421: b"\2\0\2\0", 33422: b"\0\1\1\2"}
    about = {274: orientation, 50706: b"\1\4\0\0"}
    first = raw | about
    if preview:
        first = {254: 1, 256: preview.width, 257: preview.height, 258: 8, 259: 7, 262: 6, 277: 3}
        first |= about | {273: 608, 278: preview.height, 279: len(jpeg), 330: 308}
    return b"II*\0\x08\0\0\0" + directory(first) + directory(raw) + jpeg + samples
