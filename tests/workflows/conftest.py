import shutil

import pytest

from photoclass_plugin import Library
from photoclass_plugin.workflows.workspace import Workspace
from tests.patterns import LOOKS, paint_varied
from tests.pictures import put


@pytest.fixture
def library(hue_library):
    return hue_library


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path.resolve() / "photos"
    folder.mkdir()
    return folder


@pytest.fixture
def tagged(library, photos):
    """One scanned photo, tagged outdoor."""
    photo = put(photos / "a.jpg", "outdoor")
    put(photos / "other.jpg", "unsure", seed=99)
    library.scan(photos)
    return photo


@pytest.fixture(scope="session")
def scanned_patterns(tmp_path_factory):
    """A home and its folder: 24 pictures of each pattern, read by the real network."""
    work = tmp_path_factory.mktemp("patterns").resolve()
    (work / "photos").mkdir()
    for look in LOOKS:
        for seed in range(24):
            paint_varied(look, seed).save(work / f"photos/{look} {seed:02}.png")
    with Library(work / "home") as library:
        assert not library.scan(work / "photos").failed
    shutil.copytree(work / "photos", work / "as scanned")
    return work


@pytest.fixture
def patterns(scanned_patterns):
    """The pictures by pattern, and under "" their folder."""
    shutil.rmtree(scanned_patterns / "photos")
    folder = shutil.copytree(scanned_patterns / "as scanned", scanned_patterns / "photos")
    return {"": folder} | {look: sorted(folder.glob(f"{look}*.png")) for look in LOOKS}


@pytest.fixture
def pattern_library(scanned_patterns, patterns, home, warm_workers, monkeypatch):
    shutil.copytree(scanned_patterns / "home", home, dirs_exist_ok=True)
    monkeypatch.setattr(Workspace, "workers", warm_workers)
    monkeypatch.setattr(warm_workers, "release", lambda: None)  # Starting one takes seconds.
    with Library() as opened:
        yield opened
