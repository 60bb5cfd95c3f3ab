import pillow_jxl  # noqa: F401 (lets Pillow write JPEG XL)
import pytest

from photoclass_plugin.media.decode import load
from tests.media.samples import dng, encoded, heic, scene

PILLOW_FILES = {
    "jpeg": ("JPEG", {}),
    "jpeg-progressive": ("JPEG", {"progressive": True}),
    "jpeg-restarts": ("JPEG", {"restart_marker_rows": 1}),
    "jpeg-mpo": ("MPO", {"save_all": True}),
    "png": ("PNG", {}),
    "png-animated": ("PNG", {"save_all": True}),
    "webp": ("WEBP", {}),
    "webp-lossless": ("WEBP", {"lossless": True, "method": 0}),
    "webp-animated": ("WEBP", {"save_all": True}),
    "tiff": ("TIFF", {}),
    "tiff-lzw": ("TIFF", {"compression": "tiff_lzw"}),
    "tiff-pages": ("TIFF", {"save_all": True}),
    "tiff-big": ("TIFF", {"big_tiff": True}),
    "gif": ("GIF", {}),
    "gif-animated": ("GIF", {"save_all": True}),
    "bmp": ("BMP", {}),
    "avif": ("AVIF", {"speed": 10}),
    "avif-animated": ("AVIF", {"speed": 10, "save_all": True}),
    "jxl": ("JXL", {"effort": 1}),
    "jxl-container": ("JXL", {"effort": 1, "use_container": True}),
}


@pytest.fixture
def load_bytes(tmp_path):
    """Every file is named .jpg, so each test also shows that content decides."""

    def run(data, name="picture.jpg", **options):
        (tmp_path / name).write_bytes(data)
        return load(tmp_path / name, **options)

    return run


@pytest.fixture(scope="session", params=[*PILLOW_FILES, "heif", "raw"])
def sample(request, program, tmp_path_factory):
    """The format's name, a file's bytes, and the image that it holds."""
    image = scene(size=(384, 256))
    if request.param == "heif":
        data = heic(program("heif-enc"), tmp_path_factory.mktemp("heic"), image)
    elif request.param == "raw":
        data = dng(image, preview=image)
    else:
        format, options = PILLOW_FILES[request.param]
        further = [scene(1, image.size)] if "save_all" in options else []
        data = encoded(image, format, append_images=further, **options)
    return request.param.split("-")[0], data, image
