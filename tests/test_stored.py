"""What earlier versions stored opens whole. Never rewrite the files in stored/: add a folder."""

import shutil
from pathlib import Path

import pytest

from photoclass_plugin import Library
from tests.looking import keywords, labels, names, snapshot

VERSIONS = sorted(Path(__file__).with_name("stored").glob("version-?"))
PHOTO = {"kind": ("photo", "accepted")}
LABELS = {
    "accepted.jpg": PHOTO | {"scene": ("outdoor", "accepted")},
    "confirmed.jpg": PHOTO | {"scene": ("indoor", "confirmed"), "pet": ("cat", "confirmed")},
    "removed.jpg": {"kind": ("text", "accepted")},
    "review.jpg": PHOTO | {"scene": ("outdoor", "review")},
}


@pytest.fixture(params=VERSIONS, ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path.resolve() / "stored")


@pytest.mark.parametrize("with_catalog", [True, False])
def test_catalog_config_models_and_sidecars_open(stored, with_catalog):
    photos, before = stored / "photos", snapshot(stored / "photos")
    if not with_catalog:
        (stored / "home/catalog.sqlite").unlink()
    with Library(stored / "home", model=stored / "home/hues.npz") as library:
        assert names(library) == (list(LABELS) if with_catalog else [])
        assert library.model_details()["facets"]["pet"]["taught"]
        report = library.scan(photos)
        assert (report.moved, report.failed) == (4 * with_catalog, False)
        assert {name: labels(library, photos / name) for name in LABELS} == LABELS
        assert (names(library, "state:withheld"), snapshot(photos)) == (["removed.jpg"], before)
        assert "photoclass|scene|drinnen" in keywords(photos / "confirmed.jpg")
        library.undo(everything=True, apply=True)
    assert not any(b"photoclass" in data for data, _ in snapshot(photos).values())
