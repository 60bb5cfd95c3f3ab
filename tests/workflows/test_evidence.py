"""`blurry` and `screenshot`, with the shipped models."""

import sqlite3
import subprocess
from contextlib import closing

import numpy as np
import pytest
from PIL import ImageDraw, ImageFilter

from photoclass_plugin import Library
from photoclass_plugin.encoders import evidence
from photoclass_plugin.models.screenshots import FileFacts, confidence, is_named
from photoclass_plugin.workers import Workers
from photoclass_plugin.workflows.workspace import Workspace
from tests.looking import keywords, names
from tests.media.test_copies import scenery

BLURRY = "photoclass|subject|blurry"


@pytest.fixture
def library(warm_workers, monkeypatch):
    monkeypatch.setattr(Workspace, "workers", warm_workers)
    with Library() as opened:
        yield opened


@pytest.fixture
def shots(photos):
    picture, rng = scenery(0), np.random.default_rng(0)
    for corner in rng.integers(0, 400, (40, 2)):
        box = [*corner, *corner + rng.integers(10, 90, 2)]
        ImageDraw.Draw(picture).rectangle(box, tuple(rng.integers(0, 256, 3).tolist()), "black")
    picture.save(photos / "sharp.jpg", quality=90)
    picture.filter(ImageFilter.GaussianBlur(5)).save(photos / "soft.jpg", quality=90)
    return photos


def test_a_soft_photo_is_decoded_once_more_and_tagged(library, shots, monkeypatch):
    decoded, submit = [], Workers.submit

    def spy(self, job, *given):
        if job is evidence.examine and evidence.SHARPNESS in given[1]:
            decoded.append(given[0])
        return submit(self, job, *given)

    monkeypatch.setattr(Workers, "submit", spy)
    scenery(1).save(shots / "camera.jpg")
    library.scan(shots)
    (shots / "soft.jpg").rename(moved := shots / "moved.jpg")
    library.scan()
    assert decoded.count(str(shots / "soft.jpg")) == 1 and str(moved) not in decoded
    assert str(shots / "camera.jpg") not in decoded
    assert names(library, "blurry") == ["moved.jpg"] and BLURRY in keywords(moved)
    assert next(library.classify(moved)).subjects["blurry"].state == "accepted"
    assert "soft" in library.explain(moved).subjects["blurry"].reason


@pytest.mark.parametrize("search_first", [False, True])
def test_older_photos_are_examined_later_and_their_keyword_waits(
    library, shots, home, search_first
):
    (home / "config.toml").write_text('subjects = ["dog"]')
    library.scan(shots)
    (home / "config.toml").write_text("")
    with closing(sqlite3.connect(home / "catalog.sqlite")) as db, db:
        db.execute("UPDATE photos SET classified_by = 'an older version'")
    assert "scan --update-keywords` does that" in library.scan().notes[-1]
    assert "blurry" not in library.status().subjects
    if search_first:
        shots.rename(away := shots.with_name("unplugged"))
        assert list(library.search("blurry", on_note=(notes := []).append)) == []
        assert "have yet to be checked" in notes[-1]
        away.rename(shots)
        assert names(library, "blurry") == ["soft.jpg"]
        library.scan()
        assert BLURRY not in keywords(shots / "soft.jpg")
    assert "have yet to be checked" not in str(library.scan(update_keywords=True).notes)
    assert BLURRY in keywords(shots / "soft.jpg")


def test_a_name_or_a_mark_makes_a_screenshot_unless_a_camera_took_it(library, photos, program):
    for seed, name in enumerate(
        ("Screenshot_1.jpg", "Screenshot_2.jpg", "a.png", "b.png", "c.png")
    ):
        scenery(seed).save(photos / name)
    tags = {
        "Screenshot_2.jpg": "-ExposureTime=1/60",
        "a.png": "-XMP-exif:UserComment=Screenshot",
        "b.png": "-EXIF:UserComment=Screenshot",
    }
    for name, tag in tags.items():
        command = [program("exiftool"), "-q", "-overwrite_original", tag, photos / name]
        subprocess.run(command, check=True)
    library.scan(photos)
    assert names(library, "screenshot") == ["Screenshot_1.jpg", "a.png", "b.png"]


def test_a_screens_size_tips_a_doubt_and_makes_no_wallpaper_a_screenshot():
    unmarked, phone = np.array([False, False]), FileFacts("IMG_1.PNG", 1170, 2532)
    assert confidence(0.6, phone, unmarked) > 0.97
    assert confidence(0.001, phone, unmarked) < 0.05
    assert confidence(0.6, FileFacts("IMG_1.jpg", 2048, 1536), unmarked) == pytest.approx(0.6)


def test_screenshots_are_known_by_their_names_in_other_languages():
    named = ["Screen Shot 2020.png", "Capture d\u2019e\u0301cran.png", "Снимок экрана 1.png"]
    others = ["sunscreen.jpg", "screen caption.jpg", "sunscreen shot.jpg"]
    assert [name for name in named + others if is_named(FileFacts(name, 1, 1))] == named
