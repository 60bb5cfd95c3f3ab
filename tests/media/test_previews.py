import struct
from io import BytesIO

import pillow_heif
import pytest
from PIL import Image

from benchmarks.previews import as_camera_jpeg, exif_with_preview
from photoclass_plugin.errors import ImageError
from photoclass_plugin.media.decode import load
from tests.media.samples import distance, encoded, hevc_item, phone_heic, prop, scene

EDITS = {
    "replaced": lambda image: scene(7, image.size, sky=0.3),
    "cropped": lambda image: image.crop((0, 0, image.width * 3 // 4, image.height)),
    "cropped to the same shape": lambda image: image.crop((90, 0, 1110, 680)),
    "turned": lambda image: image.rotate(90, expand=True),
    "upside down": lambda image: image.rotate(180),
    "mirrored": lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "made grey": lambda image: image.convert("L").convert("RGB"),
}


def under_preview(image, shown=None, tags=None, **options):
    return encoded(image, "JPEG", exif=exif_with_preview(shown or image, tags or {}), **options)


@pytest.mark.parametrize(
    ("size", "shape"),
    [((1200, 900), (120, 160)), ((1200, 800), (106, 160)), ((1280, 720), (90, 160))],
)
def test_a_true_preview_is_used_without_its_bars(size, shape, load_bytes):
    image = scene(size=size)
    picture = load_bytes(under_preview(image), allow_preview=True)
    assert (picture.source, picture.pixels.shape[:2]) == ("preview", shape)
    assert (picture.width, picture.height) == size
    assert distance(picture.pixels, image) < 12


def test_a_preview_is_turned_like_its_picture(load_bytes):
    image = scene(size=(800, 1200))
    picture = load_bytes(as_camera_jpeg(image), allow_preview=True)
    assert picture.source == "preview" and picture.height > picture.width
    assert distance(picture.pixels, image) < 15


def test_previews_are_used_only_on_request(load_bytes):
    assert load_bytes(under_preview(scene())).source == "decode"


def test_the_check_goes_on_below_a_plain_sky(load_bytes):
    assert load_bytes(under_preview(scene(sky=0.45)), allow_preview=True).source == "preview"


def test_a_plain_preview_proves_nothing(load_bytes):
    data = under_preview(scene(sky=0.9), shown=scene(sky=1))
    assert load_bytes(data, allow_preview=True).source == "decode"


@pytest.mark.parametrize("sky", [0, 0.3])
@pytest.mark.parametrize("edit", EDITS)
def test_an_old_preview_is_not_used(edit, sky, load_bytes):
    original = scene(sky=sky)
    edited = EDITS[edit](original)
    picture = load_bytes(under_preview(edited, shown=original), allow_preview=True)
    assert picture.source == "decode" and distance(picture.pixels, edited) < 4


@pytest.mark.parametrize(
    ("software", "source"),
    [
        ("Ver.1.00", "preview"),
        ("17.4.1", "preview"),
        ("HDR+ 1.0.575362751zd", "preview"),
        ("Digital Camera X-T3 Ver4.00", "preview"),
        ("MediaTek Camera Application", "preview"),
        ("GIMP 2.10.18", "decode"),
        ("Adobe Photoshop 25.0", "decode"),
        ("Some Photo Editor", "decode"),
    ],
)
def test_an_editor_rules_the_preview_out_and_firmware_does_not(software, source, load_bytes):
    xmp = f'<rdf:Description xmp:CreatorTool="{software}"/>'.encode()
    for data in under_preview(scene(), tags={0x131: software}), under_preview(scene(), xmp=xmp):
        assert load_bytes(data, allow_preview=True).source == source


def test_a_size_other_than_the_camera_recorded_rules_it_out(load_bytes):
    data = under_preview(scene(), tags={0x8769: {0xA002: 2400, 0xA003: 1600}})
    assert load_bytes(data, allow_preview=True).source == "decode"


def test_a_broken_preview_costs_nothing(load_bytes):
    data = bytearray(under_preview(scene()))
    start = data.index(b"\xff\xd8", 2)
    data[start + 100 : start + 3000] = bytes(2900)
    assert load_bytes(data, allow_preview=True).source == "decode"


def test_an_mpf_preview_is_used(load_bytes):
    image = scene()
    data = bytearray(encoded(image, "MPO", save_all=True, append_images=[image.reduce(2)]))
    assert load_bytes(data, allow_preview=True).source == "decode"  # It could be any second shot.
    index = Image.open(BytesIO(data)).info["mp"]
    second_entry = data.index(index) + index.index(struct.pack("<I", 0x030000), 50) + 16
    struct.pack_into("<I", data, second_entry, 0x010001)
    picture = load_bytes(data, allow_preview=True)
    assert (picture.source, picture.pixels.shape) == ("preview", (213, 320, 3))


@pytest.mark.parametrize(
    ("share", "tail"),
    [
        (0.5, b""),
        (0.999, b""),
        (0.5, bytes(99_999)),
        (0.3, b"\xff\xd9"),
        (0.8, b"\xff\xd8\xff\xd9"),
    ],
    ids=["half", "nearly all", "zeros", "end marker", "another file"],
)
def test_truncation_is_caught_under_a_good_preview(share, tail, load_bytes):
    data = under_preview(scene())
    assert load_bytes(data + tail, allow_preview=True).source == "preview"
    with pytest.raises(ImageError, match="truncated"):
        load_bytes(data[: int(share * len(data))] + tail, allow_preview=True)


@pytest.fixture(scope="module")
def phone(program, tmp_path_factory):
    """An image, and a maker of HEIC files that hold it in tiles under a given thumbnail."""
    encoder, folder = program("heif-enc"), tmp_path_factory.mktemp("heic")
    image = scene()
    corners = [(left, top) for top in (0, 448) for left in (0, 448, 896)]
    tiles = [hevc_item(encoder, folder, image.crop((x, y, x + 448, y + 448))) for x, y in corners]
    true = hevc_item(encoder, folder, image.resize((336, 224)))

    def make(shown=None, properties=()):
        thumbnail = hevc_item(encoder, folder, shown.resize((336, 224))) if shown else true
        return phone_heic(image.size, 3, tiles, thumbnail, properties)

    return image, make


@pytest.mark.parametrize("mirror", [None, 0, 1])
@pytest.mark.parametrize("turns", range(4))
def test_heic_tiles_and_thumbnail_lie_as_libheif_lays_them(turns, mirror, phone, load_bytes):
    mirrors = [] if mirror is None else [prop(b"imir", bytes([mirror]))]
    data = phone[1](properties=[prop(b"irot", bytes([turns])), *mirrors])
    expected = pillow_heif.open_heif(data).to_pillow()
    for allow_preview, source in (False, "decode"), (True, "preview"):
        picture = load_bytes(data, allow_preview=allow_preview)
        assert (picture.source, (picture.width, picture.height)) == (source, expected.size)
        assert distance(picture.pixels, expected) < 5


@pytest.mark.parametrize("edit", ["replaced", "cropped to the same shape", "upside down"])
def test_an_old_heic_thumbnail_is_not_used(edit, phone, load_bytes):
    image, make = phone
    picture = load_bytes(make(shown=EDITS[edit](image)), allow_preview=True)
    assert picture.source == "decode" and distance(picture.pixels, image) < 5


def test_a_heic_whose_last_tile_is_unwritten_is_an_error(phone, load_bytes):
    data = phone[1]()
    with pytest.raises(ImageError, match="truncated"):
        load_bytes(data[:-500] + bytes(500), allow_preview=True)


@pytest.mark.parametrize(
    "name",
    [
        "camera/Apple_iPhone_6.jpg",
        "camera/Canon_EOS_450D.jpg",
        "camera/Nikon_D90.jpg",
        "camera/Oppo_R7_Plus.jpg",
        "images/heic_arrow.heic",
        "images/heic_xiaomi.heic",
    ],
)
def test_real_previews_show_what_a_decode_shows(name, shared):
    quick, decoded = (load(shared / "wild" / name, allow_preview=flag) for flag in (True, False))
    assert (quick.source, decoded.source) == ("preview", "decode")
    assert (quick.width, quick.taken, quick.camera) == (
        decoded.width,
        decoded.taken,
        decoded.camera,
    )
    assert distance(quick.pixels, Image.fromarray(decoded.pixels)) < 10
