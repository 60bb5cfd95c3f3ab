"""Videos and Live Photos in a library."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import cv2
import pytest

from photoclass_plugin import Library
from photoclass_plugin.media.containers.boxes import XMP_UUID, box
from photoclass_plugin.media.decode import load
from photoclass_plugin.media.files import hash_file
from tests.clips import APPLE_DATE, APPLE_ID, put_clip, put_live_still, write
from tests.looking import keywords, labels, names, sidecar, snapshot
from tests.pictures import put
from tests.xmp import programs
from tests.xmp.kit import packet

OUTDOOR, INDOOR = ["photoclass|scene|outdoor"], ["photoclass|scene|indoor"]
NOON = {APPLE_DATE: "2024-05-06T12:00:01+0200"}


def companions(library, path):
    ((_, found),) = library.companions(path)
    return sorted(Path(each).name for each in found)


@pytest.fixture
def live(photos):
    """The halves differ in look, so that a test can tell whose label is shown."""
    still = put_live_still(photos / "IMG_1.JPG", "outdoor", "the-first")
    return still, put_clip(photos / "IMG_1.MOV", "indoor", tags=NOON | {APPLE_ID: "the-first"})


def test_a_video_is_tagged_and_found_and_never_written(library, photos, configure, program):
    program("exiftool")
    configure("embed = true")
    clip = put_clip(photos / "a.mp4", "outdoor", seconds=3, tags=NOON)
    misnamed = shutil.copy(put_clip(photos / "b.mkv", "indoor"), photos / "c.jpg")
    put(photos / "d.jpg", "outdoor")
    (photos / "e.mov").write_bytes(clip.read_bytes()[:900])
    before = snapshot(photos)

    report = library.scan(photos)

    assert (report.classified, report.unreadable.count) == (4, 1)
    assert (keywords(clip), keywords(misnamed)) == (OUTDOOR, INDOOR)
    assert {name for name in before if before[name] != snapshot(photos)[name]} == {"d.jpg"}
    assert names(library, "type:video") == ["a.mp4", "b.mkv", "c.jpg", "e.mov"]
    assert names(library, "type:photo") == names(library, "^type:video") == ["d.jpg"]
    for result in (*library.search("type:video taken:2024-05-06"), *library.classify(clip)):
        about = result.as_json()
        assert (about["type"], about["duration"]) == ("video", 3)
        assert about["taken"] == "2024-05-06 12:00:01"
    assert library.explain(clip).facets and library.thumbnail(library.ids("name:a.mp4")[0], 320)


def test_a_moved_video_keeps_its_answer_and_another_inherits_nothing(library, photos):
    clip = put_clip(photos / "a.mp4", "unsure")
    library.scan(photos)
    library.label("scene:outdoor", clip)
    moved = clip.rename(photos / "b.mp4")
    assert (library.scan().moved, keywords(moved), sidecar(clip).exists()) == (1, OUTDOOR, False)
    put_clip(moved, "unsure", seconds=4)
    library.scan()
    assert names(library, "state:confirmed") == keywords(moved) == []


def test_the_short_sidecar_stays_the_stills(library, photos):
    still, clip = put(photos / "a.jpg", "outdoor"), put_clip(photos / "a.mp4", "indoor", seconds=9)
    (short := photos / "a.xmp").write_bytes(packet({"dc:subject": ["Ann"]}))
    library.scan(photos)
    assert b"outdoor" in short.read_bytes() and b"indoor" not in short.read_bytes()
    assert not sidecar(still).exists()
    assert keywords(clip) == INDOOR
    assert (companions(library, still), companions(library, clip)) == (["a.xmp"], ["a.mp4.xmp"])


def test_immich_shows_the_same_but_for_our_keywords(library, photos, tmp_path, program):
    program("exiftool")
    stale = 'xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:CreateDate="2025-01-01T01:01:01"'
    stale += ' xmlns:e="http://ns.adobe.com/exif/1.0/" e:DateTimeOriginal="2025-01-01T01:01:01"'
    stale += ' e:GPSLatitude="1,2.0N" xmlns:t="http://ns.adobe.com/tiff/1.0/" t:Make="Editor"'
    tags = {"creation_time": "2021-07-01T22:30:00Z", "location": "+48.8577+002.2950/"}
    edited = put_clip(photos / "edited.mp4", "outdoor", tags=tags)
    with edited.open("ab") as file:
        file.write(box(b"uuid", XMP_UUID, packet({"dc:subject": ["Ann"]}, attributes=stale)))
    apple = put_clip(photos / "apple.mov", "outdoor", tags=tags)
    command = ["exiftool", "-q", "-overwrite_original", "-Keys:Keywords=beach,Bob", apple]
    subprocess.run([*command, "-Keys:CreationDate=2021:07:02 00:30:00+02:00"], check=True)
    before = programs.immich(photos, tmp_path)

    library.scan(photos)

    after = programs.immich(photos, tmp_path)
    for name, shown in before.items():
        assert shown["date"] and shown.pop("keywords") < after[name].pop("keywords")
    assert before == after
    assert b"2025-01" not in sidecar(edited).read_bytes()
    assert (names(library, "tag:bob"), names(library, "tag:ann")) == (["apple.mov"], ["edited.mp4"])


def test_a_live_photo_is_one_item(library, photos, live):
    still, clip = live
    report = library.scan(photos)
    assert (report.classified, report.written, library.status().photos) == (1, 1, 1)
    assert names(library) == names(library, "type:live") == ["IMG_1.JPG"]
    assert names(library, "type:video") == names(library, "indoor") == []
    assert companions(library, still) == ["IMG_1.JPG.xmp", "IMG_1.MOV"]
    assert not library.scan().eventful and library.status().pending == 0

    library.label("scene:close-up", clip)
    assert keywords(still) == ["photoclass|scene|close-up"] and not sidecar(clip).exists()


def test_a_live_photo_counts_once_wherever_it_goes(library, photos, live, tmp_path):
    def counts():
        report, status = library.scan(photos), library.status()
        return report.found, report.moved, report.gone, status.gone, status.offline

    put(photos / "other.jpg", "indoor")
    assert counts() == (2, 0, 0, 0, 0)
    (trip := photos / "trip").mkdir()
    _, clip = (half.rename(trip / half.name) for half in live)
    assert counts() == (2, 1, 0, 0, 0)
    clip.rename(trip / "clip.mov")
    assert counts() == (2, 1, 0, 0, 0)
    photos.rename(tmp_path / "off")
    library.scan()
    assert library.status().offline == len(names(library, "state:offline")) == 2
    (tmp_path / "off").rename(photos)
    assert counts() == (2, 0, 0, 0, 0)
    shutil.rmtree(trip)
    assert counts() == (1, 0, 1, 1, 0) and names(library, "state:gone") == ["IMG_1.JPG"]


def test_a_clip_that_is_read_before_its_still_is_not_counted(library, photos, live, monkeypatch):
    monkeypatch.setattr("photoclass_plugin.workflows.tag.BATCH", 1)
    live[1].rename(photos / "A.MOV")
    report = library.scan(photos)
    assert (report.found, report.classified, report.written) == (1, 1, 1)
    assert {name for facet, name, _ in report.labels if facet == "scene"} == {"outdoor"}


def test_a_date_corrected_with_exiftool_counts(library, photos, program):
    program("exiftool")
    for name, tag in (("a.mp4", "DateTimeOriginal"), ("b.mov", "UserData:DateTimeOriginal")):
        clip = put_clip(photos / name, "outdoor", tags={"creation_time": "2021-07-01T22:30:00Z"})
        correction = f"-{tag}=2010:01:02 03:04:05+02:00"
        subprocess.run(["exiftool", "-q", "-overwrite_original", correction, clip], check=True)
    library.scan(photos)
    assert [str(each.taken) for each in library.search()] == ["2010-01-02 03:04:05"] * 2


def test_a_live_photo_is_one_question(library, photos):
    put_live_still(photos / "a.jpg", "unsure", "the-first")
    put_clip(photos / "a.mov", "unsure", tags={APPLE_ID: "the-first"})
    library.scan(photos)
    assert library.status().review == 1
    assert [len(question.photos) for question in library.queue().questions] == [1]


def test_a_clip_stands_alone_while_its_still_is_away(library, photos, live, tmp_path):
    still, clip = live
    for _ in range(2):
        away = still.rename(tmp_path / "away.jpg")
        library.scan(photos)
        assert names(library) == ["IMG_1.MOV"] and keywords(clip) == INDOOR
        away.rename(still)
        library.scan()
        assert names(library) == ["IMG_1.JPG"] and not sidecar(clip).exists()
        assert keywords(still) == OUTDOOR


def test_a_pair_survives_moves_copies_and_going_offline(library, photos, live, tmp_path):
    library.scan(photos)
    (photos / "trip").mkdir()
    for half, name in zip(live, ("beach.jpg", "clip.mov"), strict=True):
        half.rename(photos / "trip" / name)
    assert library.scan().classified == 0
    shutil.copytree(photos / "trip", photos / "copy")
    library.scan()
    for there in (False, True):
        os.rename(*(photos, tmp_path / "off")[:: -1 if there else 1])
        library.scan()
        assert names(library) == ["beach.jpg"] * 2 * there
    for folder in ("trip", "copy"):
        ((_, found),) = library.companions(photos / folder / "beach.jpg")
        assert sorted(found) == [str(photos / folder / n) for n in ("beach.jpg.xmp", "clip.mov")]
    assert labels(library, photos / "trip/beach.jpg")["scene"][0] == "outdoor"


UTC = {"creation_time": "2024-05-06T04:00:02Z"}


@pytest.mark.parametrize(
    ("name", "seconds", "tags", "paired"),
    [
        ("a.mov", 2, NOON, True),
        ("a_HEVC.MOV", 2, NOON | {APPLE_ID: "the-still-lost-it"}, True),
        ("a.mp4", 2, UTC, True),
        ("a.mp4", 2, {}, True),
        ("b.mov", 2, NOON, False),
        ("sub/a.mov", 2, NOON, False),
        ("a.mov", 9, NOON, False),
        ("a.mov", 2, {APPLE_DATE: "2024-05-06T13:00:01+0200"}, False),
        ("a.mp4", 2, {"creation_time": "2024-05-06T04:07:02Z"}, False),
        ("a.mp4", 2, {"creation_time": "2023-05-06T12:00:00Z"}, False),
    ],
)
def test_pairing_by_name_and_time(library, photos, name, seconds, tags, paired):
    still = put(photos / "a.jpg", "outdoor", taken="2024-05-06 12:00:00")
    clip = put_clip(photos / name, "outdoor", seconds=seconds, tags=tags)
    shutil.copystat(still, clip)
    library.scan(photos)
    assert len(names(library)) == 2 - paired
    assert (clip.name in companions(library, still)) == paired


def test_identifiers_outrank_names(library, photos):
    first = put_live_still(photos / "a.jpg", "outdoor", "the-first")
    second = put_live_still(photos / "z/b.jpg", "indoor", "the-second")
    put_clip(photos / "a.mov", "indoor", tags=NOON | {APPLE_ID: "the-second"})
    library.scan(photos)
    assert "a.mov" in companions(library, second) and "a.mov" not in companions(library, first)


def test_a_still_from_the_first_version_gets_its_clip(library, photos):
    put_live_still(photos / "renamed.jpg", "outdoor", "the-first")
    library.scan(photos)
    with closing(sqlite3.connect(library.status().catalog_file)) as db, db:
        db.execute("UPDATE contents SET live_id = NULL")
    put_clip(photos / "a.mov", "indoor", tags=NOON | {APPLE_ID: "the-first"})
    library.scan()
    assert names(library) == names(library, "type:live") == ["renamed.jpg"]


def test_a_real_live_photo(library, photos, shared):
    for file in (shared / "wild/videos").glob("IMG_7943*"):
        shutil.copy(file, photos)
    library.scan(photos)
    assert names(library) == names(library, "type:live") == ["IMG_7943.HEIC"]


def test_identical_means_every_byte_although_the_hash_takes_samples(library, photos, tmp_path):
    data = put_clip(tmp_path / "a.mp4", "outdoor").read_bytes() + box(b"free", bytes(20 << 20))
    for name in ("a.mp4", "b.mp4"):
        (photos / name).write_bytes(data)
    (photos / "c.mp4").write_bytes(data[: 1 << 20] + b"x" + data[(1 << 20) + 1 :])
    assert hash_file(photos / "a.mp4") == hash_file(photos / "c.mp4")
    library.scan(photos)
    groups = [
        (each.kind, sorted(Path(p).name for p in each.paths)) for each in library.duplicates()
    ]
    assert groups == [("identical", ["a.mp4", "b.mp4"])]


def test_a_subject_in_one_frame_counts_and_a_title_card_does_not(photos, shared):
    def frame_of(name):
        return cv2.resize(load(shared / "wild/videos" / name).pixels, (320, 240))

    clips = ("iphoneX.mov", "android6.mp4", "one_frame_hevc.mp4", "mpeg2.mpg")
    write(photos / "a.mp4", list(map(frame_of, clips)))
    with Library() as library:
        library.scan(photos)
        (first,) = library.search()
        shutil.copy(photos / "a.mp4", photos / "b.mp4")  # Labelled from the stored vectors.
        library.scan()
        assert [result.subjects for result in library.search()] == [first.subjects] * 2
        assert names(library, "water kitchen ^screenshot") == ["a.mp4", "b.mp4"]
