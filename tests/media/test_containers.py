import contextlib
import json
import subprocess
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from photoclass_plugin.errors import XmpError
from photoclass_plugin.media.containers.boxes import boxes, find
from photoclass_plugin.media.containers.jpeg import mpf_images
from photoclass_plugin.media.exif import Exif
from photoclass_plugin.media.metadata import read_blocks


def test_exif_of_real_files_is_what_exiftool_reads(shared, program):
    photos = [*shared.glob("wild/camera/*"), *shared.glob("wild/images/[hr][ea][iw][c_]*")]
    tags = ["-EXIF:DateTimeOriginal", "-EXIF:FNumber", "-IFD0:Orientation"]
    listing = subprocess.check_output([program("exiftool"), "-q", "-j", "-n", *tags, *photos])
    for photo, expected in zip(photos, json.loads(listing), strict=True):
        exif = Exif(BytesIO(photo.read_bytes()))
        taken = exif.taken and exif.taken.strftime("%Y:%m:%d %H:%M:%S")
        assert taken == expected.get("DateTimeOriginal"), photo
        assert exif.camera.get("f_number", 0) == pytest.approx(expected.get("FNumber", 0)), photo
        assert exif.orientation == (expected.get("Orientation") or 1), photo


def test_the_boxes_of_a_video(shared):
    with open(shared / "wild/videos/iphoneX.mov", "rb") as file:
        kinds = {box.kind for box in boxes(file, find(file, b"moov"))}
    assert kinds >= {b"mvhd", b"trak"}


def test_the_images_of_an_mpo(shared):
    data = (shared / "wild/images/mpo_frozenpond.mpo").read_bytes()
    images = [data[each.part.start : each.part.end] for each in mpf_images(BytesIO(data))]
    assert [(image[:2], image[-2:]) for image in images] == [(b"\xff\xd8", b"\xff\xd9")] * 2


@settings(max_examples=25)
@given(changes=st.lists(st.tuples(st.integers(0, 600), st.integers(0, 255)), max_size=6))
def test_damage_gives_blocks_or_an_xmp_error(sample, tmp_path, changes):
    data = bytearray(sample[1])
    for place, value in changes:
        data[place] = value
    (photo := tmp_path / "a.jpg").write_bytes(data)
    with contextlib.suppress(XmpError):
        assert read_blocks(photo, extract=None).format
