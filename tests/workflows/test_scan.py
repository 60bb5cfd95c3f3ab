import os
import sqlite3
import stat
import sys
import unicodedata
from dataclasses import replace

import pytest
from PIL import Image

from photoclass_plugin import Library, PhotoclassError
from photoclass_plugin.models.files import save_model
from photoclass_plugin.models.model import Model
from photoclass_plugin.records import Facet
from tests.looking import keywords, labels, names, sidecar, snapshot
from tests.pictures import HUES, hue_model, jpeg, put


def test_sure_labels_become_keywords_and_the_rest_wait(library, photos):
    for look in HUES:
        put(photos / f"{look}.jpg", look)
    Image.new("RGB", (64, 64), "grey").save(photos / "blank.png")

    report = library.scan(photos)

    assert (report.found, report.classified, report.blank, report.failed) == (8, 8, 1, False)
    assert {look: keywords(photos / f"{look}.jpg") for look in HUES} == {
        "graphic": ["photoclass|kind|graphic"],
        "text": ["photoclass|kind|text"],
        "indoor": ["photoclass|scene|indoor"],
        "outdoor": ["photoclass|scene|outdoor"],
        "close-up": ["photoclass|scene|close-up"],
        "unsure": [],
        "unsure kind": [],
    }
    assert labels(library, photos / "text.jpg") == {"kind": ("text", "accepted")}
    assert labels(library, photos / "blank.png") == {}
    assert names(library, "state:review") == ["unsure kind.jpg", "unsure.jpg"]
    assert names(library, "state:blank") == ["blank.png"]


def test_a_second_scan_changes_no_byte_and_no_time(library, photos, tagged):
    before = snapshot(photos, times=True)
    report = library.scan()
    assert (report.found, report.eventful) == (2, False)
    assert snapshot(photos, times=True) == before


def test_classify_agrees_with_scan_and_makes_no_catalog(library, photos, home):
    files = [put(photos / f"{look}.jpg", look) for look in sorted(HUES, key=lambda n: n + ".")]
    classified = [result.labels for result in library.classify(files)]
    assert os.listdir(home) == ["config.toml"]
    library.scan(photos)
    assert [result.labels for result in library.search()] == classified


def test_a_dry_run_writes_nothing(library, photos, home):
    put(photos / "a.jpg", "outdoor")
    before = snapshot(photos), snapshot(home)
    report = library.scan(photos, dry_run=True)
    assert (report.classified, report.written) == (1, 1)
    assert (snapshot(photos), snapshot(home)) == before


def test_a_dry_run_knows_what_is_catalogued(library, photos, tagged):
    put(photos / "b.jpg", "indoor")
    assert library.scan(dry_run=True).classified == 1
    assert "b.jpg" not in names(library)


def test_corrupt_files_are_errors_apart_from_the_queue(library, photos):
    put(photos / "good.jpg", "outdoor")
    (photos / "cut.jpg").write_bytes(jpeg("indoor")[:-300])
    (photos / "empty.JPG").touch()

    report = library.scan(photos)

    assert sorted(path.name for path, _ in report.unreadable.listed) == ["cut.jpg", "empty.JPG"]
    assert all(r.error and not r.labels for r in library.search("state:error"))
    assert (names(library, "outdoor"), names(library, "state:review")) == (["good.jpg"], [])
    put(photos / "cut.jpg", "indoor")
    library.scan()
    assert names(library, "state:error") == ["empty.JPG"]


def test_what_is_no_part_of_the_library_is_skipped_and_counted(library, photos, configure):
    configure("exclude = ['**/Exports/**', '*_small.*', 'old\\scans']")
    skipped = [
        *(".hidden.jpg", ".cache/a.jpg", "@eaDir/a.jpg", "#recycle/a.jpg", "#snapshot/a.jpg"),
        *("My.photoslibrary/a.jpg", "Previews.lrdata/a.jpg", "C.cocatalog/a.jpg"),
        *("immich/thumbs/a.jpg", "x/exports/a.jpg", "a_SMALL.jpg", "old/scans/a.jpg"),
    ]
    for name in [*skipped, "thumbs/kept.jpg", "scans/kept too.JPEG"]:
        put(photos / name, "outdoor")
    for name in ("immich/thumbs/.immich", "notes.txt"):
        (photos / name).touch()

    report = library.scan(photos)

    assert names(library) == ["kept too.JPEG", "kept.jpg"]
    assert report.skipped == {
        "hidden": 2,
        "NAS and system folders": 3,
        "other programs' stores": 4,
        "excluded": 3,
        "other files": 1,
    }


def test_cloud_placeholders_are_not_opened():
    from types import SimpleNamespace as Status

    from photoclass_plugin.ingest.skipping import by_attributes

    assert by_attributes(Status(st_file_attributes=0x400020)) == "cloud placeholders"
    assert by_attributes(Status(st_flags=0x40000060)) == "cloud placeholders"
    assert by_attributes(Status(st_file_attributes=0x20)) is None


def test_link_loops_pipes_and_nested_roots_give_one_row_a_photo(library, photos):
    put(photos / "inner/a.jpg", "outdoor")
    put(photos / ".secret/b.jpg", "indoor")
    (photos / "inner/loop").symlink_to(photos)
    if hasattr(os, "mkfifo"):
        os.mkfifo(photos / "pipe.jpg")
    library.scan([photos / "inner/loop/inner", photos, photos / ".secret"])
    assert library.scan(photos).found == 2
    assert names(library) == ["b.jpg", "a.jpg"]


def test_images_that_share_a_stem_get_their_own_labels(library, photos):
    put(photos / "IMG.jpg", "outdoor")
    Image.open(put(photos / "IMG.tif", "indoor")).save(photos / "IMG.tif")
    library.scan(photos)
    assert keywords(photos / "IMG.jpg") == ["photoclass|scene|outdoor"]
    assert keywords(photos / "IMG.tif") == ["photoclass|scene|indoor"]


@pytest.mark.parametrize("embed", [False, True])
def test_odd_names(library, photos, configure, program, embed):
    odd = ["a b", "é", unicodedata.normalize("NFD", "ñ"), "写真", "-dash", "100%f", "$HOME"]
    odd += ["new\nline", os.fsdecode(b"\xff\xfe")] if sys.platform == "linux" else []
    if embed:
        program("exiftool")
        configure("embed = true")
    files = [put(photos / name / f"{name}.jpg", "outdoor", at) for at, name in enumerate(odd)]

    report = library.scan(photos)

    assert (report.written, report.failed) == (len(odd), False)
    assert {result.path for result in library.search("outdoor")} == set(files)
    for file in files:
        assert b"photoclass|scene|outdoor" in (file if embed else sidecar(file)).read_bytes()
    assert not library.scan().eventful
    assert not library.label("indoor", files).failed
    assert not library.undo(everything=True, apply=True).failed
    assert not any(b"photoclass" in data for data, _ in snapshot(photos).values())


def test_embedding_keeps_the_photo_and_its_labels(library, photos, configure, program):
    program("exiftool")
    configure("embed = true")
    photo = put(photos / "a.jpg", "outdoor")
    library.scan(photos)
    (before,) = library.search()
    library.label("indoor", photo)
    assert not library.scan().eventful
    (after,) = library.search("indoor state:confirmed")
    assert (after.id, os.listdir(photos)) == (before.id, ["a.jpg"])


def test_a_new_max_error_applies_without_reading_a_photo(library, photos, tagged, configure):
    untouched = sidecar(tagged).stat().st_mtime_ns
    configure("max_error = 0.1")
    assert library.status().needs_scan
    report = library.scan()
    assert (report.classified, report.relabelled, report.written) == (0, 1, 1)
    assert keywords(photos / "other.jpg") == ["photoclass|scene|outdoor"]
    configure()
    library.scan()
    assert not sidecar(photos / "other.jpg").exists()
    assert sidecar(tagged).stat().st_mtime_ns == untouched


def test_a_model_that_cannot_keep_to_max_error_writes_nothing(library, photos, configure):
    configure("max_error = 0.001")
    put(photos / "a.jpg", "outdoor")
    report = library.scan(photos)
    assert report.written == 0
    assert any("scene" in note and "max_error" in note for note in report.notes)


def test_a_model_with_other_facets_leaves_the_earlier_tags(library, photos, tagged, tmp_path):
    text = put(photos / "b.jpg", "text")
    library.scan()
    shade = replace(hue_model().part("kind"), facet=Facet("shade", ("cool", "orange", "yellow")))
    save_model(Model("shade", (shade,), previews=False), tmp_path / "shade.npz")
    with Library(model=tmp_path / "shade.npz") as other:
        assert not other.scan().removed
    assert keywords(tagged) == ["photoclass|scene|outdoor", "photoclass|shade|cool"]
    assert (labels(library, text).keys(), names(library, "outdoor cool")) == (
        {"kind", "shade"},
        ["a.jpg"],
    )


def test_keywords_can_be_renamed(library, tagged, configure):
    configure("[keywords]", "root = '自動'", "Scene = 'Szene'", "outdoor = 'draußen'")
    library.scan()
    assert keywords(tagged) == ["自動", "自動|Szene|draußen"]
    assert keywords(tagged, "subject") == ["draußen", "自動"]
    configure("[keywords]", "outdor = 'x'")
    with pytest.raises(PhotoclassError, match="Did you mean outdoor"):
        library.scan()


def test_the_review_keyword_comes_on_request_and_goes_with_the_answer(library, photos, configure):
    configure("review_keyword = true")
    photo = put(photos / "a.jpg", "unsure")
    library.scan(photos)
    assert keywords(photo) == ["photoclass|review"]
    library.label("indoor", photo)
    assert keywords(photo) == ["photoclass|scene|indoor"]


def test_a_sidecar_that_cannot_be_parsed_is_left_and_reported(library, photos):
    photo = put(photos / "a.jpg", "outdoor")
    sidecar(photo).write_text("<x:xmpmeta")
    assert library.scan(photos).unwritten.count == 1
    assert (library.status().pending, sidecar(photo).read_text()) == (1, "<x:xmpmeta")
    assert names(library, "state:pending outdoor") == ["a.jpg"]
    sidecar(photo).unlink()
    library.scan()
    assert (library.status().pending, keywords(photo)) == (0, ["photoclass|scene|outdoor"])


def test_folders_that_cannot_be_scanned_are_named(library, photos):
    with pytest.raises(PhotoclassError, match="No folder is remembered"):
        library.scan()
    with pytest.raises(PhotoclassError, match="typo: no such folder"):
        library.scan(photos / "typo")
    with pytest.raises(PhotoclassError, match="not a folder"):
        library.scan(put(photos / "a.jpg", "outdoor"))


def test_only_its_user_can_read_the_catalog(library, tagged, home):
    modes = {stat.S_IMODE(file.stat().st_mode) for file in home.glob("catalog.sqlite*")}
    assert modes == {0o600} or os.name == "nt"


def test_vectors_of_bytes_that_no_photo_has_are_dropped(library, tagged, home):
    tagged.write_bytes(tagged.read_bytes() + b"\0")
    library.scan()
    db = sqlite3.connect(home / "catalog.sqlite")
    assert db.execute("SELECT count(DISTINCT content_id) FROM vectors").fetchone() == (2,)
    db.close()
