import subprocess
from io import BytesIO

import numpy as np
import pytest
import tifffile
from PIL import Image

from photoclass_plugin.errors import ImageError
from photoclass_plugin.media.decode import load
from tests.media.samples import distance, scene

IMAGE = scene(size=(150, 100))
RGB, GREY = np.asarray(IMAGE), np.asarray(IMAGE.convert("L"))
ALPHA = "-alpha set -channel A -evaluate set 60% +channel"
COLOURS = {
    "rgb": "-type TrueColor",
    "grey": "-colorspace Gray",
    "cmyk": "-colorspace CMYK",
    "lab": "-colorspace Lab",
    "ycbcr": "-colorspace YCbCr",
    "rgb alpha": ALPHA,
    "associated alpha": f"{ALPHA} -define tiff:alpha=associated",
    "grey alpha": f"-colorspace Gray {ALPHA}",
    "cmyk alpha": f"-colorspace CMYK {ALPHA}",
}
FLOAT = "-define quantum:format=floating-point"
LAYOUTS = [
    *[f"{colour} -depth {bits}" for colour in COLOURS.values() for bits in (8, 16)],
    *[f"{COLOURS[name]} -depth {bits}" for name in ("rgb", "grey") for bits in (1, 2, 4, 12, 32)],
    *[f"{COLOURS[name]} -depth {n} {FLOAT}" for name in ("rgb", "grey") for n in (16, 32, 64)],
    *[f"-colors {count} -type Palette" for count in (4, 16, 200)],
]
STORAGE = [
    "-compress lzw -define tiff:endian=msb -define tiff:predictor=1",
    "-compress zip -interlace plane",
    "-compress zip -define tiff:tile-geometry=64x64",
    "-compress zip -define tiff:fill-order=lsb",
]


def tiff(*pages, **file_options):
    with tifffile.TiffWriter(stream := BytesIO(), **file_options) as writer:
        for samples, options in pages:
            writer.write(samples, **options)
    return stream.getvalue()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_decode_as_imagemagick_decodes_them(layout, program, tmp_path):
    IMAGE.save(tmp_path / "in.png")
    flatten = "-colorspace sRGB -background white -flatten -depth 8"
    for storage in STORAGE:
        if "plane" in storage and ("Lab" in layout or "YCbCr" in layout):
            continue  # ImageMagick cannot write these.
        for command in (f"in.png {layout} {storage} a.tif", f"a.tif {flatten} a.ppm"):
            subprocess.run([program("convert"), *command.split()], cwd=tmp_path, check=True)
        with Image.open(tmp_path / "a.ppm") as expected:
            assert distance(load(tmp_path / "a.tif").pixels, expected) < 5, storage


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    ("dtype", "white"), [("u1", 255), ("u2", 65535), ("u4", 2**32 - 1), ("f2", 1), ("f4", 1)]
)
@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite"])
def test_grey_with_a_predictor_in_either_byte_order(photometric, dtype, white, order, load_bytes):
    samples = ((GREY if photometric == "minisblack" else 255 - GREY) / 255 * white).astype(dtype)
    options = {"photometric": photometric, "compression": "zlib", "predictor": True}
    pixels = load_bytes(tiff((samples, options), byteorder=order)).pixels
    assert distance(pixels, IMAGE.convert("L")) < 1


@pytest.mark.parametrize("scale", [1, 257])
def test_palettes_of_8_and_16_bit_colours(scale, load_bytes):
    indexed = IMAGE.quantize(256)
    colours = np.array(indexed.getpalette(), np.uint16).reshape(-1, 3).T * scale
    data = tiff((np.asarray(indexed), {"photometric": "palette", "colormap": colours}))
    assert distance(load_bytes(data).pixels, indexed) == 0


@pytest.mark.parametrize("extras", [1, 2])
def test_saved_selections_and_infrared_are_not_transparency(extras, load_bytes):
    samples = np.dstack([RGB, *[GREY] * extras])
    data = tiff((samples, {"photometric": "rgb", "extrasamples": [0] * extras}))
    assert distance(load_bytes(data).pixels, IMAGE) == 0


@pytest.mark.parametrize("options", [{}, {"tile": (64, 64)}, {"subsampling": (1, 1)}])
def test_jpeg_in_tiff(options, load_bytes):
    assert distance(load_bytes(tiff((RGB, {"compression": "jpeg", **options}))).pixels, IMAGE) < 7


@pytest.mark.parametrize("big", [False, True])
@pytest.mark.parametrize("link", [{}, {"subifds": 1}])
def test_a_thumbnail_in_front_is_passed_over(link, big, load_bytes):
    thumbnail = np.zeros((10, 15, 3), np.uint8), {"subfiletype": 1, **link}
    picture = load_bytes(tiff(thumbnail, (RGB, {}), bigtiff=big))
    assert picture.width == 150 and distance(picture.pixels, IMAGE) == 0


@pytest.mark.parametrize("orientation", [3, 6])
def test_an_unusual_layout_is_turned_once(orientation, load_bytes):
    options = {"photometric": "rgb", "extratags": [(274, "H", 1, orientation)]}
    pixels = load_bytes(tiff(((RGB / 255).astype("f2"), options))).pixels
    assert distance(pixels, IMAGE.rotate({3: 180, 6: -90}[orientation], expand=True)) < 1


@pytest.mark.parametrize(
    "options", ["-c jpeg:r -p separate -r 16", "-c webp", "-c zstd", "-c none -t -8 -B"]
)
def test_what_libtiff_writes(options, program, tmp_path):
    IMAGE.save(tmp_path / "in.tif")
    subprocess.run(
        [program("tiffcp"), *options.split(), "in.tif", "a.tif"], cwd=tmp_path, check=True
    )
    assert distance(load(tmp_path / "a.tif").pixels, IMAGE) < 12


def test_uncompressed_ycbcr_with_subsampled_colour(load_bytes):
    squares = np.asarray(IMAGE.convert("YCbCr")).reshape(50, 2, 75, 2, 3).swapaxes(1, 2)
    squares = squares.reshape(50, 75, 4, 3)
    packed = np.dstack([squares[..., 0], squares[..., 1:].mean(2).astype("u1")]).tobytes()
    options = {"shape": RGB.shape, "dtype": "u1", "photometric": "ycbcr", "compression": "zlib"}
    stream = BytesIO(tiff((iter([packed]), options)))
    with tifffile.TiffFile(stream) as file:
        file.pages[0].tags["YCbCrSubSampling"].overwrite((2, 2))
        file.pages[0].tags["Compression"].overwrite(1)
    assert distance(load_bytes(stream.getvalue()).pixels, IMAGE) < 10


def test_a_width_of_zero_is_an_error(load_bytes):
    with tifffile.TiffFile(stream := BytesIO(tiff((RGB, {})))) as file:
        file.pages[0].tags["ImageWidth"].overwrite(0)
    with pytest.raises(ImageError, match="no width"):
        load_bytes(stream.getvalue())


def test_a_dng_in_jpeg_xl_shows_its_largest_preview(load_bytes):
    tags = [(50706, "B", 4, (1, 7, 0, 0)), (274, "H", 1, 6)]
    data = tiff(
        (RGB[:16, :16], {"subfiletype": 1, "subifds": 2, "extratags": tags}),
        (np.tile(GREY, (2, 2)).astype("u2"), {"photometric": "cfa", "compression": 52546}),
        (RGB, {"subfiletype": 1, "compression": 52546}),
    )
    picture = load_bytes(data, "a.dng")
    assert (picture.camera["format"], picture.width, picture.height) == ("raw", 200, 300)
    assert distance(picture.pixels, IMAGE.rotate(-90, expand=True)) < 5
    with pytest.raises(ImageError, match="truncated"):
        load_bytes(data[:-2000], "a.dng")
