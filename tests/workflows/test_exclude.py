import json

import pytest

from photoclass_plugin import PhotoclassError
from tests.looking import names
from tests.pictures import put


@pytest.mark.parametrize(
    "pattern",
    [
        *("photos/**/private", "photos/**/my [old] trip/**/private", "**/private/**", "2024/**/*"),
        *("/2024", "private/", "./2024/", "private/*", "PRIVATE", "2024/**.jpg", "2024/**/*.*"),
        *("2024\\My [old] trip\\", "My\\ \\[old\\]\\ trip", '"My [old] trip"', "{secret,private}"),
        *("PHOTOS/2024", "~/photos/2024/", "~\\photos\\2024", "$HOME/photos/2024"),
        *("~/link/2024", "~/link/**/private", "~/photos/other/../2024"),
    ],
)
def test_a_pattern_works_as_people_type_it(library, photos, configure, monkeypatch, pattern):
    monkeypatch.setenv("HOME", str(photos.parent))
    photos.with_name("link").symlink_to(photos)
    put(photos / "2024/My [old] trip/private/a.jpg", "outdoor")
    put(photos / "2025/not private/b.jpg", "indoor")
    configure(f"exclude = [{json.dumps(pattern.replace('PHOTOS', str(photos)))}]")
    library.scan(photos)
    assert names(library) == ["b.jpg"]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [(r"D:\trips\new", "single quotes"), ("../a", "whole path"), ("file:///a", "whole path")],
)
def test_a_pattern_that_can_never_match_is_refused(library, photos, configure, pattern, cause):
    configure(f'exclude = ["{pattern}"]')
    with pytest.raises(PhotoclassError, match=f"exclude.*{cause}"):
        library.scan(photos)
