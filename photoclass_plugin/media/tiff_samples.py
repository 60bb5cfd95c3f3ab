"""Decodes a TIFF image of any layout: any depth, integer or float, planar, with extra channels."""

from typing import BinaryIO

import cv2
import numpy as np
import tifffile
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffPage

from photoclass_plugin.errors import ImageError
from photoclass_plugin.media.limits import require_memory
from photoclass_plugin.media.shrink import BAND_PIXELS

_COLOUR_CHANNELS = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.ICCLAB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}

tifffile.logger().disabled = True  # It logs every odd tag, without the file's name.


def decode(file: BinaryIO) -> Image.Image:
    """The first image as 8-bit grey, RGB or CMYK, on white and not yet upright."""
    file.seek(0)
    with tifffile.TiffFile(file, name="picture.tif") as tiff:
        page = tiff.pages.first
        if page.compression == COMPRESSION.JPEGXL_DNG and page.photometric == PHOTOMETRIC.YCBCR:
            page.photometric, page.subsampling = PHOTOMETRIC.RGB, None  # Its decoder gives RGB.
        channels = _COLOUR_CHANNELS.get(PHOTOMETRIC(page.photometric))
        if not channels or page.dtype is None:
            raise ImageError("its TIFF colour space or sample type is not supported")
        size = page.imagewidth, page.imagelength
        strip_bytes = int(np.prod(page.chunks, dtype=float)) * page.dtype.itemsize
        require_memory(size, 4, page.nbytes + 2 * strip_bytes)
        planes = page.asarray(squeeze=False, maxworkers=1, buffersize=1 << 24)[:, 0]
        samples = np.moveaxis(planes[..., 0], 0, -1) if len(planes) > 1 else planes[0]
        black, white = _range(page, samples[..., :channels])
        grey = channels == 1 and page.photometric != PHOTOMETRIC.PALETTE
        image = Image.new("L" if grey else "CMYK" if channels == 4 else "RGB", size)
        rows = max(1, BAND_PIXELS // size[0])
        for top in range(0, size[1], rows):
            band = _on_white(page, samples[top : top + rows], channels, black, white)
            pixels = (band.clip(0, 1) * 255).round().astype(np.uint8).tobytes()
            image.paste(Image.frombytes(image.mode, (size[0], len(band)), pixels), (0, top))
    return image


def _range(page: TiffPage, samples: np.ndarray) -> tuple[float, float]:
    """The sample values of black and white."""
    signed = samples.dtype.kind == "i"
    top = 2 ** (int(np.max(page.bitspersample)) - signed) - 1
    if signed and samples.min() < 0:
        return -top - 1, top
    if samples.dtype.kind != "f" and (samples.itemsize < 4 or samples.max() > 2**24):
        return 0, top
    # Photos in floating point have white at 1 and highlights above it. Other data has no rule.
    peak = float(np.nanmax(samples))
    return 0, peak if 16 < peak < np.inf else 1


def _on_white(
    page: TiffPage, samples: np.ndarray, channels: int, black: float, white: float
) -> np.ndarray:
    """Levels from 0 to 1. Extra channels other than alpha, such as infrared, are left out."""
    levels = (np.nan_to_num(samples.astype(np.float32)) - black) / (white - black)
    colour = _colour(page, samples[..., :channels], levels[..., :channels])
    for place, role in enumerate(page.extrasamples, channels):
        if role != EXTRASAMPLE.UNSPECIFIED:
            alpha = levels[..., place : place + 1].clip(0, 1)
            colour = colour if role == EXTRASAMPLE.ASSOCALPHA else colour * alpha
            return colour if channels == 4 else colour + 1 - alpha  # CMYK's white is no ink.
    return colour


def _colour(page: TiffPage, samples: np.ndarray, levels: np.ndarray) -> np.ndarray:
    match page.photometric:
        case PHOTOMETRIC.MINISWHITE:
            return 1 - levels
        case PHOTOMETRIC.PALETTE:
            palette = np.asarray(page.colormap, np.float32).T
            # The standard asks for 16-bit colours, but some scanners write 8-bit ones.
            return (palette / (65535 if palette.max() > 255 else 255))[samples[..., 0].astype(int)]
        case PHOTOMETRIC.CIELAB | PHOTOMETRIC.ICCLAB:
            if page.photometric == PHOTOMETRIC.CIELAB:  # Its a and b are in two's complement.
                levels[..., 1:] = (levels[..., 1:] + 0.5) % 1
            lab = levels * np.array([100, 255, 255], np.float32)
            return cv2.cvtColor(lab - np.array([0, 128, 128], np.float32), cv2.COLOR_Lab2RGB)
        case PHOTOMETRIC.YCBCR if page.compression != COMPRESSION.JPEG:
            return cv2.cvtColor(levels[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
    return levels
