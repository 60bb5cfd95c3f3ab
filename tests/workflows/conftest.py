import pytest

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
