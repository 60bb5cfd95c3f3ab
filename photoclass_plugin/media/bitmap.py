"""The step shared by formats that Pillow can only decode at full size."""

from PIL import Image

from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.limits import require_memory
from photoclass_plugin.media.shrink import fitted, shrink


def pixel_bytes(image: Image.Image) -> int:
    """What Pillow takes to hold a pixel."""
    return 1 if image.mode in ("1", "L", "P") else 2 if image.mode.startswith("I;16") else 4


def decode_whole(image: Image.Image, request: Request, decoder_bytes: float = 0) -> Frame:
    """The first frame. `decoder_bytes` is the memory a pixel takes outside Pillow's own copy."""
    require_memory(image.size, pixel_bytes(image) + decoder_bytes)
    pixels = shrink(image, fitted(image.size, request.side))
    return Frame(pixels, image.size, image.info.get("icc_profile"), request.exif.orientation)
