"""Videos and Live Photos in Immich."""

from tests.clips import APPLE_ID, put_clip, put_live_still
from tests.looking import sidecar


def test_a_live_photos_tags_go_to_its_still_alone(site):
    """Immich lists the clip on its own until it has linked the two."""
    put_clip(site.top / "photos/rw/a.mov", "indoor", tags={APPLE_ID: "the-first"})
    clip = site.imported("rw/a.mov")
    site.start()
    assert "photoclass/scene/indoor" in clip.tags

    put_live_still(site.top / "photos/rw/a.jpg", "outdoor", "the-first")
    still = site.imported("rw/a.jpg")
    site.immich.settle()
    site.scan()
    assert "photoclass/scene/outdoor" in still.tags and not clip.tags
    assert b"indoor" not in sidecar(clip.file).read_bytes()
