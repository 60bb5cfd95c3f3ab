import io
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from photoclass_plugin.errors import FileError
from photoclass_plugin.media.thumbnails import render
from photoclass_plugin.search.thumbnails import Cache
from photoclass_plugin.web.browsing import SIDES
from tests.pictures import put


def opened(jpeg):
    return Image.open(io.BytesIO(jpeg))


def test_copies_share_a_private_thumbnail_that_outlasts_the_file(library, stock, home):
    for name in ("a.jpg", "copy.jpg"):
        put(stock.folder / name, "outdoor", size=(1800, 900), taken="2024-05-01 12:00:00")
    folder = stock()
    small = library.thumbnail(1, SIDES["small"])
    assert opened(small.jpeg).size == (384, 192) and not opened(small.jpeg).getexif()
    assert opened(library.thumbnail(1, SIDES["large"]).jpeg).size == (1600, 800)
    for photo in folder.glob("*.jpg"):
        photo.unlink()
    assert library.thumbnail(2, SIDES["small"]) == small
    cache = home / "cache/thumbnails"
    assert len(list(cache.iterdir())) == 2
    assert os.name == "nt" or not any(p.stat().st_mode & 0o077 for p in (cache, *cache.iterdir()))


def test_an_edited_file_is_not_cached_as_the_old_picture(library, stock, home):
    photo = stock(outdoor=1) / "outdoor-0.jpg"
    old_checksum = library.checksums([1])[1]
    photo.write_text("damaged")
    with pytest.raises(FileError, match="not a picture"):
        library.thumbnail(1, SIDES["small"])
    put(photo, "indoor", size=(64, 64))
    assert library.thumbnail(1, SIDES["small"]).checksum is None
    assert not list(home.glob("cache/thumbnails/*"))
    stock()
    (found,) = library.search()
    assert library.thumbnail(found.id, SIDES["small"]).checksum not in (None, old_checksum)


@pytest.mark.parametrize("pattern", ["images/heic_IMG_2927.HEIC", "images/raw_*", "camera/Nikon*"])
def test_heic_raw_and_camera_files_get_sharp_thumbnails(shared, pattern):
    file = max((shared / "wild").glob(pattern), key=lambda path: path.stat().st_size)
    assert 0.8 * SIDES["small"] <= max(opened(render(str(file), SIDES["small"])[0]).size) <= 384


def test_the_least_recently_used_goes_first(tmp_path):
    cache = Cache(tmp_path, limit=400)
    for age, name in enumerate("abc"):
        cache.write(name, bytes(100))
        os.utime(tmp_path / name, (age, age))
    assert cache.read("a") == bytes(100)
    cache.write("d", bytes(100))
    assert [name for name in "abcd" if cache.read(name) is None] == ["b"]


@given(st.lists(st.tuples(st.sampled_from("abcdefghijklmnop"), st.integers(1, 300)), max_size=30))
def test_the_cache_never_outgrows_its_limit(writes):
    with tempfile.TemporaryDirectory() as folder:
        cache = Cache(Path(folder), limit=1000)
        for name, size in writes:
            cache.write(name, bytes(size))
            assert sum(file.stat().st_size for file in Path(folder).iterdir()) <= 1000
