"""Shrinking with an area filter, and turning upright."""

import cv2
import numpy as np
from PIL import Image

Size = tuple[int, int]  # width, height

BAND_PIXELS = 1 << 20


def size_of(image: Image.Image | np.ndarray) -> Size:
    return image.size if isinstance(image, Image.Image) else (image.shape[1], image.shape[0])


def fitted(size: Size, side: int) -> Size:
    """The size with its long side cut down to `side`."""
    scale = min(1.0, side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def resized(pixels: np.ndarray, size: Size) -> np.ndarray:
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def shrink(image: Image.Image | np.ndarray, size: Size) -> np.ndarray:
    """8-bit grey, RGB or CMYK on white. Works in bands, so a large image is never copied whole."""
    width, height = size_of(image)
    is_rgb = isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.shape[2:] == (3,)
    if is_rgb and width * height <= BAND_PIXELS:  # A thumbnail, or one tile.
        return resized(np.asarray(image), size)
    # Whole-number averaging is quick, and leaves the area filter twice the pixels that it returns.
    across, down = max(1, width // (2 * size[0])), max(1, height // (2 * size[1]))
    rows = down * max(1, BAND_PIXELS // (width * down))
    bands = (_band(image, top, min(top + rows, height)) for top in range(0, height, rows))
    reduced = [np.asarray(_on_white(band).reduce((across, down))) for band in bands]
    return resized(np.vstack(reduced), size)


def _band(image: Image.Image | np.ndarray, top: int, bottom: int) -> Image.Image:
    if isinstance(image, np.ndarray):
        samples = _eight_bits(image[top:bottom])
        return Image.fromarray(samples[..., 0] if samples.shape[2:] == (1,) else samples)
    band = image.crop((0, top, image.width, bottom))
    if band.mode[0] not in "IF":
        return band
    samples = np.asarray(band)
    clear = samples == band.info.get("transparency", np.nan)
    return Image.fromarray(np.where(clear, np.uint8(255), _eight_bits(samples)))


def _eight_bits(samples: np.ndarray) -> np.ndarray:
    if samples.dtype == np.uint8:
        return samples
    white = 1.0 if samples.dtype.kind == "f" else np.iinfo(samples.dtype).max
    scaled = np.nan_to_num(samples.astype(np.float32)).clip(0, white) * (255 / white)
    return scaled.round().astype(np.uint8)


def _on_white(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        grey = image.mode in ("1", "L")
        return image if image.mode in ("RGB", "CMYK") else image.convert("L" if grey else "RGB")
    clear = image.convert("LA" if image.mode in ("1", "L", "LA") else "RGBA")
    page = Image.new(clear.mode[:-1], image.size, "white")
    page.paste(clear, mask=clear)
    return page


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Applies an EXIF orientation."""
    if orientation > 4:
        pixels = cv2.transpose(pixels)
    flip = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(orientation)
    return pixels if flip is None else cv2.flip(pixels, flip)
