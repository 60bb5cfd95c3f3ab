"""Dates, the user's keywords, and the files that belong with a photo."""

import json
import subprocess
from datetime import datetime
from pathlib import Path

import pytest

from photoclass_plugin.catalog.photos import mark_metadata_due, update_many
from photoclass_plugin.media.dates import date_in_name, first_date, takeout_names
from tests.looking import names
from tests.pictures import put


@pytest.fixture
def write(program):
    def run(file, *values):
        subprocess.run(
            [program("exiftool"), "-q", "-overwrite_original", *values, file], check=True
        )

    return run


def dates(library):
    return {result.path.name: result.taken for result in library.search()}


def test_each_source_of_a_date_gives_way_to_the_one_before(library, photos, write):
    photo = put(photos / "IMG-20010203-WA0004.jpg", "outdoor")

    def shown():
        library.scan(photos)
        assert next(library.classify(photo)).taken == dates(library)[photo.name]
        return dates(library)[photo.name]

    assert shown() == "2001-02-03 00:00:00"
    Path(f"{photo}.json").write_text(json.dumps({"photoTakenTime": {"timestamp": "1020000000"}}))
    assert shown() == str(datetime.fromtimestamp(1020000000))
    write(photo, "-IPTC:DateCreated=2003:04:05", "-IPTC:TimeCreated=06:07:08+02:00")
    assert shown() == "2003-04-05 06:07:08"
    write(photo, "-XMP-photoshop:DateCreated=2004:05:06 07:08")
    assert shown() == "2004-05-06 07:08:00"
    write(photo, "-EXIF:DateTimeOriginal=2005:06:07 08:09:10")
    assert shown() == "2005-06-07 08:09:10"
    write(f"{photo}.xmp", "-XMP-exif:DateTimeOriginal=1966:07:08 23:10:11-05:00")
    library.label("indoor", photo)  # This sees the changed sidecar before any scan does.
    assert shown() == "1966-07-08 23:10:11"
    photo = photo.rename(photos / "moved.jpg")
    assert shown() == "1966-07-08 23:10:11"


def test_tag_finds_the_users_keywords_and_not_ours(library, photos, write):
    write(put(photos / "a.jpg", "outdoor"), "-IPTC:Keywords=Smith, Ann", "-IPTC:Keywords=outdoor")
    put(photos / "b.jpg", "outdoor", seed=1)
    put(photos / "c.jpg", "outdoor", seed=2)
    library.scan(photos)
    write(photos / "b.jpg.xmp", "-XMP-lr:HierarchicalSubject+=People|Zoë")
    write(photos / "a.jpg.xmp", "-XMP:Rating=3")
    library.scan()
    wanted = {"outdoor": "a", "smith, ann": "a", "ZOË": "b", "people": "b", "people|z*": "b"}
    wanted |= {"zo": "", "*": "ab", "photoclass": "", "zoë,outdoor": "ab"}
    assert {tag: "".join(n[0] for n in names(library, [f"tag:{tag}"])) for tag in wanted} == wanted


def test_a_library_from_before_gets_its_dates_without_a_decode(library, photos):
    put(photos / "PXL_20220724_210650210.jpg", "outdoor")
    (photos / "PXL_20220724_210650210.jpg.json").write_text("[broken")
    library.scan(photos)
    ids = library.ids()
    with library._space.catalog.write() as db:  # As the upgrade leaves it.
        update_many(db, ids, taken=None)
        mark_metadata_due(db, ids)
    assert not library.scan().classified
    assert list(dates(library).values()) == ["2022-07-24 21:06:50"]


@pytest.mark.parametrize(
    ("name", "taken"),
    [
        ("Screenshot 2023-01-05 at 1.02.03\u202fPM.png", "2023-01-05 13:02:03"),
        ("signal-2021-03-04-101112_002.jpeg", "2021-03-04 10:11:12"),
        ("IMG20190102030405.jpg", "2019-01-02 03:04:05"),
        ("2018-12-24 party 123.jpg", "2018-12-24 00:00:00"),
        ("IMG_2019.jpg", None),
        ("20191345.jpg", None),
        ("20990101.jpg", None),
        ("2010051234_0a1b2c3d4e_o.jpg", None),
        ("ab20190102cd4e5f60718293a4b5c6d7.jpg", None),
        ("20190102-1a2b-4c3d-8e4f-5a6b7c8d9e0f.jpg", None),
    ],
)
def test_dates_in_names(name, taken):
    assert date_in_name(name) == taken


def test_an_unset_date_is_passed_over():
    unset = [None, "", "0000:00:00 00:00:00", "0001-01-01T00:00:00", "2019-13-01"]
    assert first_date([*unset, "1987-06"]) == "1987-06-01 00:00:00"


def test_takeouts_names():
    assert "a.jpg.supplemental-metadata(1).json" in takeout_names("a(1).jpg")
    assert "PXL_20220724_210650210.NIGHT.jpg.supplemental-.json" in takeout_names(
        "PXL_20220724_210650210.NIGHT.jpg"
    )


@pytest.mark.parametrize(
    ("photo", "along", "staying"),
    [
        (
            "a.JPG",
            "a.CR2 a.CR2.xmp a.xmp a.JPG.xmp a.CR2.pp3 a_01.CR2.xmp",
            "a.png a.png.xmp a.txt",
        ),
        ("a.HEIC", "a.MOV a.AAE a.MOV.xmp a.HEIC.json", "a.b.HEIC a.b.xmp ab.xmp"),
        ("a.png", "a.png.xmp", "a.cr2 a.xmp a.mov a_01.png a_01.png.xmp"),
        ("1.2.jpg", "1.2.xmp 1.2.jpg.supplemental-metadata.json", "1.jpg 1.xmp 1.3.xmp"),
    ],
)
def test_companions(library, photos, photo, along, staying):
    for name in (photo, *along.split(), *staying.split()):
        (photos / name).touch()
    ((_, found),) = library.companions(photos / photo)
    assert sorted(Path(path).name for path in found) == sorted(along.split())
