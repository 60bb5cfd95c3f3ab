"""What a photo addresses by offset is still there after embedding, or the photo gets a sidecar."""

import io
import shutil
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image

from photoclass_plugin.export.xmp.embedding.embedder import suits
from photoclass_plugin.media.decode import load
from tests.xmp.kit import OUTDOOR, exiftool, names, packet, picture, sidecar_of

VIDEO = b"\0\0\0\x18ftypmp42" + bytes(range(256))
CONTAINER = (
    '<c:Directory xmlns:c="http://ns.google.com/photos/1.0/container/" xmlns:Item="urn:item/">'
    '<rdf:Seq><rdf:li Item:Semantic="Primary" Item:Length="{}"/>'
    f'<rdf:li Item:Semantic="MotionPhoto" Item:Length="{len(VIDEO)}"/></rdf:Seq></c:Directory>'
)


def append(photo, data):
    photo.write_bytes(photo.read_bytes() + data)
    return photo


def assert_gets_a_sidecar(embedder, photo):
    original = photo.read_bytes()
    assert [change.file for change in embedder.write(photo, OUTDOOR)] == [sidecar_of(photo)]
    assert (embedder.read(photo).tags[0].keyword, photo.read_bytes()) == (OUTDOOR.keyword, original)
    embedder.write(photo)
    assert (sidecar_of(photo).exists(), photo.read_bytes()) == (False, original)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_an_unexplained_trailer_is_not_moved(embedder, tmp_path, suffix):
    assert_gets_a_sidecar(embedder, append(picture(tmp_path / f"a.{suffix}"), VIDEO))


def test_a_samsung_pointer_from_the_start_of_a_jpeg(embedder, photo):
    pointer = b"MotionPhoto_Datampv2" + struct.pack(">II", photo.stat().st_size, len(VIDEO))
    assert_gets_a_sidecar(embedder, append(photo, VIDEO + pointer + b"SEFT"))


def test_a_stated_length_that_includes_the_packet(embedder, tmp_path):
    photo = picture(tmp_path / "a.jpg", xmp=packet(body=CONTAINER.format(2000)))
    assert_gets_a_sidecar(embedder, append(photo, VIDEO))


def test_data_that_a_private_tiff_tag_points_at(embedder, tmp_path):
    photo = tmp_path / "a.tif"
    tifffile.imwrite(photo, np.ones((9, 9), "u1"), extratags=[(65000, "I", 1, 4000)])
    photo.write_bytes(photo.read_bytes().ljust(4000, b"\0") + VIDEO)
    assert_gets_a_sidecar(embedder, photo)


@pytest.mark.parametrize("box", [b"mpvd", b"sefd", b"moov"])
def test_a_heic_with_a_further_box(embedder, tmp_path, shared, box):
    photo = shutil.copyfile(shared / "wild/images/heic_cheers_1440x960.heic", tmp_path / "a.heic")
    assert_gets_a_sidecar(embedder, append(photo, struct.pack(">I", len(VIDEO) + 8) + box + VIDEO))


def test_a_real_samsung_motion_heic(embedder, tmp_path, shared):
    source = shared / "wild/odd/samsung_motion.heic"
    assert_gets_a_sidecar(embedder, shutil.copyfile(source, tmp_path / "a.heic"))


def test_what_exiftool_cannot_write_gets_a_sidecar(embedder, photo):
    data = picture(photo := photo.with_suffix(".png")).read_bytes()
    photo.write_bytes(data[:29] + bytes(4) + data[33:])  # a wrong checksum
    assert_gets_a_sidecar(embedder, photo)


@pytest.mark.parametrize(
    ("xmp", "tail"),
    [(packet(body=CONTAINER.format(0)), VIDEO), (b"", VIDEO + b"SEFT"), (b"", bytes(900))],
    ids=["container", "samsung", "padding"],
)
def test_a_trailer_found_from_the_end_stays_at_the_end(embedder, tmp_path, xmp, tail):
    photo = append(picture(tmp_path / "a.jpg", xmp=xmp), tail)
    for tags in ([OUTDOOR], []):
        assert [change.embedded for change in embedder.write(photo, *tags)] == [True]
        assert photo.read_bytes().endswith(b"\xff\xd9" + tail)


@pytest.mark.parametrize("name", ["gainmap_pixel_8.jpg", "mpo_frozenpond.mpo"])
def test_the_mpf_index_stays_true(embedder, tmp_path, shared, name):
    def second_image_and_gap():
        first, start = exiftool(
            "-s3", "-MPImage1:MPImageLength", "-MPImage2:MPImageStart", photo
        ).split()
        return exiftool("-b", "-MPImage2", photo), int(start) - int(first)

    photo = shutil.copyfile(shared / "wild/images" / name, tmp_path / name)
    before = second_image_and_gap()
    assert Image.open(io.BytesIO(before[0])).format == "JPEG"
    for tags in ([OUTDOOR], []):
        assert embedder.write(photo, *tags)[0].embedded
        assert second_image_and_gap() == before


def test_every_real_file_takes_its_keyword_and_keeps_its_picture(embedder, tmp_path, shared):
    sources = [file for file in (shared / "wild/odd").glob("[!x]*") if suits(file)]
    assert sources
    for source in sources:
        photo = shutil.copyfile(source, tmp_path / source.name)
        assert len(embedder.write(photo, OUTDOOR)) == 1
        embedder.write(photo)
        assert np.array_equal(load(photo).pixels, load(source).pixels)
    assert len(names(tmp_path)) == len(sources)
