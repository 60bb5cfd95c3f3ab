"""The makers' boxes are built here, and ExifTool says whether they are as cameras write them."""

import io
import struct
import subprocess

import pytest
from PIL import Image

from photoclass_plugin.media.containers.boxes import CANON_UUID, box
from photoclass_plugin.media.decode import load
from tests.clips import put_clip

CLOCK = b"2021:07:01 15:30:00"  # The container has 22:30.


def thumbnail():
    exif, file = Image.Exif(), io.BytesIO()
    exif.get_ifd(0x8769)[0x9003] = CLOCK.decode()
    Image.new("RGB", (8, 8)).save(file, "JPEG", exif=exif)
    data = file.getvalue()
    return data[:2] + data[data.index(b"\xff\xe1") :]


def directory(order, start):
    return struct.pack(order + "HHHIII", 1, 0x9003, 2, 20, start + 18, 0) + CLOCK + b"\0"


def nikon(tag, text):
    return struct.pack(">IHH", tag, 2, 20) + text + b"\0"


def user_data(*contents):
    return box(b"udta", box(*contents))


CANON = box(b"CNTH", box(b"CNDA", thumbnail()))
SONY = b'<?xml version="1.0"?><NonRealTimeMeta><CreationDate value="2021-07-01T15:30:00-07:00"/>'
IN_MOVIE = {
    "Canon MOV": box(b"udta", CANON),
    "Canon MP4": box(b"uuid", CANON_UUID, CANON),
    "Canon EOS R": box(b"uuid", CANON_UUID, box(b"CMT2", b"II*\0\x08\0\0\0", directory("<", 8))),
    "Panasonic": user_data(b"PANA", bytes(0x4080), thumbnail()),
    "Panasonic GH6": user_data(b"PANA", bytes(0x200080), thumbnail()),
    "Leica": user_data(b"LEIC", bytes(0x4068), thumbnail()),
    "Nikon": user_data(
        b"NCDT", box(b"NCTG", nikon(0x11, b"2021:07:01 15:30:01"), nikon(0x12, CLOCK))
    ),
    "Fujifilm": user_data(b"MVTG", bytes(16), directory("<", 0)),
    "Casio": user_data(b"QVMI", bytes(10), directory(">", 10)),
}
AFTER_MOVIE = {"Sony": box(b"meta", bytes(4), box(b"xml ", bytes(4), SONY, b"</NonRealTimeMeta>"))}


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    plain = tmp_path_factory.mktemp("cameras") / "plain.mp4"
    put_clip(plain, "indoor", seconds=1, tags={"creation_time": "2021-07-01T22:30:00Z"})
    data = plain.read_bytes()
    start = data.rindex(b"moov") - 4

    def film(name, inside=b"", after=b""):
        path = plain.with_stem(name)
        path.write_bytes(data[:start] + box(b"moov", data[start + 8 :], inside) + after)
        return path

    return film


def test_the_cameras_clock_is_read_as_exiftool_reads_it(film, program):
    program("exiftool")
    clips = [film(name, inside) for name, inside in IN_MOVIE.items()]
    clips += [film(name, after=after) for name, after in AFTER_MOVIE.items()]
    command = ["exiftool", "-q", "-s3", "-DateTimeOriginal", "-CreationDateValue", *clips]
    lines = subprocess.run(command, check=True, capture_output=True).stdout.splitlines()
    assert [line[:19] for line in lines] == [CLOCK] * len(clips)
    times = {clip.stem: str(load(clip).taken) for clip in clips}
    assert times == dict.fromkeys(times, "2021-07-01 15:30:00")


@pytest.mark.parametrize(("minutes", "expected"), [(None, "22:30"), (-210, "19:00"), (60, "23:30")])
def test_a_gopro_writes_utc_only_if_it_knows_its_zone(film, minutes, expected):
    zone = b"TZONs\2\0\1" + struct.pack(">hxx", minutes) if minutes else b""
    clip = film("GoPro", box(b"udta", box(b"FIRM", b"H23.01"), box(b"GPMF", zone)))
    assert f"{load(clip).taken:%H:%M}" == expected
