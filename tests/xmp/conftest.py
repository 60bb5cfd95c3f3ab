import pytest

from tests.xmp.kit import Library, picture


@pytest.fixture
def library():
    with (library := Library()).editor:
        yield library


@pytest.fixture(scope="session")
def _embedder(program):
    program("exiftool")
    with (library := Library(embed=True)).editor:
        yield library


@pytest.fixture
def embedder(_embedder):
    """All tests share its ExifTool, as all the photos of a scan do."""
    _embedder.last_written_by_photo.clear()
    return _embedder


@pytest.fixture
def photo(tmp_path):
    return picture(tmp_path / "IMG.jpg")


@pytest.fixture
def sidecar(photo):
    return photo.with_name("IMG.jpg.xmp")
