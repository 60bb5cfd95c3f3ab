import os
import random
import struct
import time
from contextlib import suppress

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from photoclass_plugin.errors import ImageError
from photoclass_plugin.media.containers.boxes import box
from photoclass_plugin.media.containers.parts import TruncatedError
from photoclass_plugin.media.decode import load
from photoclass_plugin.media.files import hash_file
from photoclass_plugin.media.fingerprint import Fingerprint, same_picture, same_pixels
from photoclass_plugin.media.thumbnails import render
from tests.clips import APPLE_DATE, FORMATS, bytes_read, frame, put_clip, write

SCENES = [frame("text", seed) for seed in range(1, 5)]
for number, scene in enumerate(SCENES):
    SCENES[number] = cv2.rectangle(scene.copy(), (20, 20), (70, 40), (0, 0, 60), 2)
BLACK = np.zeros_like(SCENES[0])
BLURRED = cv2.GaussianBlur(SCENES[0], (0, 0), 5)


def shown(path):
    """Which of SCENES each chosen frame is."""
    picture = load(path)
    found = []
    for pixels in (picture.pixels, *picture.others):
        errors = [np.abs(pixels.astype(int) - scene).mean() for scene in SCENES]
        found.append(int(np.argmin(errors)) if min(errors) < 8 else None)
    return sorted(found, key=str)


@pytest.fixture(scope="module", params=FORMATS)
def clip(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / f"a.{request.param}"
    return write(path, [scene for scene in SCENES for _ in range(3)])


@pytest.fixture
def in_tokyo(monkeypatch):
    if not hasattr(time, "tzset"):
        pytest.skip("needs a system that can change its zone")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


def test_frames_are_spread_over_the_clip(clip):
    # A seek in a WMV lands some seconds early.
    assert shown(clip) == ([0, 0, 1, 2] if clip.suffix == ".wmv" else [0, 1, 2, 3])
    assert load(clip).duration == pytest.approx(12, abs=0.7)


@pytest.mark.parametrize("zeros", [False, True], ids=["cut", "unwritten"])
def test_a_cut_video_is_an_error(clip, load_bytes, zeros):
    data = clip.read_bytes()
    kept = data[: len(data) * 3 // 5 + 7]
    with pytest.raises(TruncatedError):
        load_bytes(kept.ljust(len(data) * zeros, b"\0"), clip.name)


@pytest.mark.parametrize("flags", ["faststart", "frag_keyframe+empty_moov"])
def test_an_mp4_with_its_index_first(tmp_path, load_bytes, flags):
    path = write(tmp_path / "a.mp4", SCENES, muxing={"movflags": flags})
    assert shown(path) == [0, 1, 2, 3]
    data = path.read_bytes()
    assert load_bytes(data + b"a camera's trailer", "b.mp4").others
    kept = data[: data.rindex(b"mdat") + 40]
    for damaged in (kept, kept.ljust(len(data), b"\0")):
        with pytest.raises(TruncatedError):
            load_bytes(damaged, "b.mp4")


def test_a_browsers_recording_has_no_index_and_no_length(tmp_path):
    path = write(tmp_path / "a.webm", [s for s in SCENES for _ in range(3)], muxing={"live": "1"})
    assert shown(path) == [0, 1, 2, 3]


def test_damage_anywhere_gives_a_picture_or_a_clear_error(clip, load_bytes):
    data, rng = clip.read_bytes(), random.Random(1)
    for _ in range(8):
        damaged = bytearray(data)
        for _ in range(6):
            damaged[rng.choice([1, -1]) * rng.randrange(1500)] = rng.randrange(256)
        with suppress(ImageError):
            assert load_bytes(bytes(damaged), clip.name).pixels.ndim == 3


@pytest.mark.parametrize("keys", [1, 5, 1000])
def test_black_and_blurred_frames_are_passed_over(tmp_path, keys):
    frames = [BLACK, BLACK, BLURRED, SCENES[1], SCENES[1], BLURRED, BLURRED, BLACK]
    assert set(shown(write(tmp_path / "a.mp4", frames, keys=keys))) == {1}


def test_a_clip_that_is_all_black_or_soft_still_has_a_picture(tmp_path):
    assert load(write(tmp_path / "a.mp4", [BLACK] * 2)).pixels.max() < 3
    assert load(write(tmp_path / "b.mp4", [BLACK, BLURRED, BLACK])).pixels.mean() > 50


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_frames_are_upright(tmp_path, turns, mirror):
    def turn(stream):
        stream.set_display_rotation(90 * turns, hflip=mirror)

    picture = load(write(tmp_path / "a.mp4", SCENES[:1], prepare=turn))
    expected = np.rot90(SCENES[0], turns)[:, :: -1 if mirror else 1]
    assert (picture.height, picture.width) == expected.shape[:2]
    assert np.abs(picture.pixels.astype(int) - expected).mean() < 8


def test_wide_pixels_are_stretched_and_black_bars_cut(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = 2

    assert load(write(tmp_path / "a.mp4", SCENES[:1], prepare=widen)).pixels.shape == (64, 192, 3)
    padded = np.pad(SCENES[1], ((0, 0), (48, 48), (0, 0)))
    pixels = load(write(tmp_path / "b.mp4", [padded])).pixels
    assert pixels.shape[1] in range(88, 97) and pixels[0].max(axis=1).min() > 50


@pytest.mark.parametrize(("transfer", "signal"), [(18, 0.38), (16, 0.38)], ids=["HLG", "PQ"])
def test_hdr_grey_card_comes_out_as_middle_grey(tmp_path, transfer, signal):
    """ITU-R BT.2408 puts an 18% card at 38% of either signal."""

    def hdr(stream):
        coder = stream.codec_context
        coder.pix_fmt, coder.color_primaries, coder.color_trc = "yuv420p10le", 9, transfer

    card = np.full((64, 96, 3), round(signal * 255), np.uint8)
    orange = np.full((64, 96, 3), (130, 110, 90), np.uint8)
    assert load(write(tmp_path / "a.mov", [card], prepare=hdr)).pixels.mean() == pytest.approx(
        104, abs=8
    )
    red, _, blue = load(write(tmp_path / "b.mov", [orange], prepare=hdr)).pixels[0, 0].tolist()
    assert red - blue > 60  # Shown as it is stored, it would be a washed-out 40.


def test_sound_only_and_a_missing_codec(tmp_path, load_bytes):
    with av.open(path := tmp_path / "voice.mp4", "w") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 4096), np.float32), "fltp", "mono")
        sound.sample_rate = 8000
        container.mux(stream.encode(sound) + stream.encode())
    with pytest.raises(ImageError, match="sound only"):
        load(path)
    data = put_clip(tmp_path / "a.mp4", "indoor").read_bytes()
    with pytest.raises(ImageError, match="codec"):
        load_bytes(data.replace(b"avc1", b"zzz9").replace(b"avcC", b"zzzC"), "b.mp4")


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile real.mts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nreal.mts\n#EXT-X-ENDLIST\n",
        "\0\0\0\x10ftypisom\0\0\0\0\nffconcat version 1.0\nfile real.mts\n",
        "\0\0\1\xb3\n#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nreal.mts\n",
    ],
    ids=["concat", "hls", "after a box", "after a start code"],
)
def test_a_playlist_leads_to_no_other_file(tmp_path, load_bytes, monkeypatch, text):
    put_clip(tmp_path / "real.mts", "indoor")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ImageError):
        load_bytes(text.encode("latin-1"), "list.mp4")


UTC = {"creation_time": "2021-07-01T22:30:00Z"}


@pytest.mark.parametrize(
    ("name", "tags", "expected"),
    [
        ("a.mov", UTC | {APPLE_DATE: "2019-02-12T15:27:12+0800"}, "2019-02-12 15:27:12"),
        ("a.mp4", UTC | {"com.samsung.android.utc_offset": "-0330"}, "2021-07-01 19:00:00"),
        ("a.mp4", UTC | {"location": "+48.8577+002.2950/"}, "2021-07-02 00:30:00"),
        ("a.mov", UTC | {"location": "+40.7128-074.0060/"}, "2021-07-01 18:30:00"),
        ("a.mov", UTC | {"location": "+00.0000+000.0000/"}, "2021-07-02 07:30:00"),
        ("a.mov", UTC | {"date": "2021-07-01T15:30:00-0700"}, "2021-07-01 15:30:00"),
        ("a.mp4", UTC | {"date": "2021"}, "2021-07-02 07:30:00"),
        ("a.mp4", UTC, "2021-07-02 07:30:00"),
        ("a.mkv", UTC, "2021-07-02 07:30:00"),
        ("a.mkv", UTC | {APPLE_DATE: "2019-02-12T15:27:12+0800"}, "2019-02-12 15:27:12"),
        ("VID_20210702_002958.mp4", UTC, "2021-07-02 00:30:00"),
        ("VID_20210702_002258.mp4", UTC, "2021-07-02 07:30:00"),
        ("PXL_20210701_222958123.mp4", UTC, "2021-07-02 07:30:00"),
        ("a.avi", {"date": "Mon Mar  3 09:44:56 2008"}, "2008-03-03 09:44:56"),
        ("a.avi", {"date": "2001/ 1/27  1:42PM"}, "2001-01-27 13:42:00"),
        ("a.avi", {"date": "2005/11/28/ 09:19"}, "2005-11-28 09:19:00"),
        ("a.avi", {"date": "2002-12-16  15:35:01"}, "2002-12-16 15:35:01"),
        ("a.mp4", {"creation_time": "1970-01-01T00:00:05Z"}, "None"),
        ("a.mp4", {}, "None"),
    ],
)
def test_the_time_is_local(tmp_path, in_tokyo, name, tags, expected):
    assert str(load(put_clip(tmp_path / name, "indoor", seconds=1, tags=tags)).taken) == expected


@pytest.mark.parametrize(
    ("name", "size", "taken"),
    [
        ("100_0306.AVI", (320, 240), "2020-08-28 00:00:00"),
        ("20200822_134151.mp4", (640, 480), "None"),
        ("IMG_7943_HEVC.MOV", (480, 640), "2026-03-23 15:57:19"),
        ("PXL_20220724_210650210.NIGHT.mp4", (1920, 1440), "2022-07-24 23:10:56"),
        ("android6.mp4", (1920, 1080), "2017-02-22 08:20:28"),
        ("ipad_hevc_rotated.mov", (720, 1280), "2023-09-22 18:34:05"),
        ("iphone6_rotated.mov", (320, 568), "2019-07-24 11:25:40"),
        ("iphoneX.mov", (720, 1280), "2019-02-12 15:27:12"),
        ("live_pairedVideo.mov", (720, 960), "2018-01-06 08:02:37"),
        ("mpeg2.mpg", (560, 320), "None"),
        ("one_frame_hevc.mp4", (886, 1920), "2025-02-24 19:33:06"),
        ("sample.3gp", (176, 144), "2005-10-29 02:36:40"),
        ("sony_a7m3.mts", (1920, 1080), "2019-04-24 22:24:00"),
    ],
)
def test_real_clips(shared, in_tokyo, name, size, taken):
    picture = load(shared / "wild/videos" / name)
    assert ((picture.width, picture.height), str(picture.taken)) == (size, taken)
    assert np.ptp(picture.pixels) > 60


def test_a_huge_clip_is_hardly_read(tmp_path):
    path = write(tmp_path / "a.mp4", SCENES)
    with path.open("r+b") as file:  # The space is a hole, and takes no room on the disk.
        end = file.seek(0, os.SEEK_END)
        file.write(struct.pack(">I4s", 2**31, b"free"))
        file.seek(end + 2**31)
        file.write(box(b"skip", b"end"))
    load(path)
    before = bytes_read()
    assert shown(path) == [0, 1, 2, 3] and hash_file(path)
    assert bytes_read() - before < 6 << 20


@given(st.integers(0, (1 << 20) - 1), st.booleans())
def test_the_hash_sees_any_change_near_either_end(tmp_path_factory, offset, at_end):
    path = tmp_path_factory.getbasetemp() / "ends.mp4"
    with path.open("wb") as file:
        file.truncate(size := 50 << 20)
        before = hash_file(path)
        file.seek(size - 1 - offset if at_end else offset)
        file.write(b"x")
    assert hash_file(path) != before


def test_only_the_same_clip_is_the_same_picture(tmp_path):
    def fingerprint(name, frames, tags=None):
        return Fingerprint.of(load(write(tmp_path / name, frames, tags)))

    first = fingerprint("a.mp4", SCENES)
    assert same_pixels(first, fingerprint("b.mp4", SCENES, {"title": "retagged"}))
    assert not same_picture(first, fingerprint("c.mp4", [*SCENES[:3], frame("text")]))
    short, long = (fingerprint(f"{n}.mp4", SCENES[:1] * n) for n in (4, 8))
    assert not same_picture(short, long)


def test_thumbnail(tmp_path):
    data, *_ = render(str(write(tmp_path / "a.mp4", [BLACK, SCENES[2]])), 48)
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    assert pixels.shape == (32, 48, 3) and pixels.mean() > 50


def test_the_hash_sees_a_new_date_in_a_large_index(tmp_path):
    def hash_with(date):
        index = box(b"moov", box(b"mvhd", bytes(4), date), box(b"trak", bytes(3 << 20)))
        (path := tmp_path / "a.mp4").write_bytes(box(b"mdat", bytes(30 << 20)) + index)
        return hash_file(path)

    assert hash_with(b"then") != hash_with(b"now!")
