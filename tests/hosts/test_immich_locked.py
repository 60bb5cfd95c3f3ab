"""Files in Immich's store that it does not list as the user's own."""

import shutil

import pytest

from photoclass_plugin.errors import FileError
from photoclass_plugin.export.immich import listing
from tests.clips import APPLE_ID, put_clip, put_live_still
from tests.hosts.stand_in import clock, new_id
from tests.hosts.test_immich import INDOOR, OUTDOOR, ours, refusing
from tests.looking import labels, names


def shown(site):
    return set(names(site.library, ""))


def named(*assets):
    return {asset.file.name for asset in assets}


def assert_out_of_reach(library, ids):
    assert not (library.photos(ids) or library.paths_of(ids) or library.checksums(ids))
    for at in ids:
        with pytest.raises(FileError):
            library.thumbnail(at, 64)
        with pytest.raises(FileError):
            library.original(at)


def test_a_photo_that_is_locked_later_is_shown_nowhere_until_it_is_unlocked(site):
    library, assets = site.library, [site.upload(look) for look in ("outdoor", "unsure")]
    copy = site.upload("outdoor")
    shutil.copy(assets[0].file, copy.file)
    assets.append(copy)
    site.start()
    library.label("subject:dog", assets[1].file)
    ids = library.ids()
    library.thumbnail(ids[0], 64)

    def views():
        status, queue = library.status(), library.queue()
        return [
            *(shown(site), names(library, "dog"), library.ids(), library.covers()),
            *(len(list(library.duplicates())), library.breakdown([]).folders),
            *(len(queue.questions), len(library.draw_spot_checks(9))),
            *(status.photos, status.review, status.subjects),
        ]

    before = views()
    assert all(before)
    for asset in assets:
        asset.visibility = "locked"
    site.scan()
    assert not any(views())
    assert_out_of_reach(library, ids)

    for asset in assets:
        asset.visibility, asset.updated = "timeline", clock()
    library.sync_immich()
    assert views() == before


def test_the_daemons_rounds_notice_a_lock(site, monkeypatch):
    kept, locked = site.upload("outdoor"), site.upload("outdoor")
    site.start()
    locked.visibility = "locked"
    monkeypatch.setattr(listing, "LIST_ALL_EVERY", 0)
    site.library.sync_immich()
    assert shown(site) == named(kept)


def test_a_new_file_is_hidden_until_immich_lists_it(site, monkeypatch):
    first = site.upload("outdoor")
    site.start()
    new, locked = site.upload("outdoor"), site.upload("indoor", visibility="locked")
    site.upload("indoor", visibility="locked").file.write_bytes(b"damaged")
    with monkeypatch.context() as patch:
        patch.setattr(site.immich, "interfere", refusing(502, "Bad Gateway"))
        site.library.scan()
    assert shown(site) == named(first)
    site.library.scan()
    assert shown(site) == named(first, new) and ours(new) == {OUTDOOR}
    locked.visibility = "timeline"
    site.library.scan()
    assert shown(site) == named(first, new, locked) and ours(locked) == {INDOOR}


def test_connecting_hides_and_disconnecting_shows(site, configure):
    mine = [site.upload("outdoor"), site.external("outdoor")]
    private = [site.upload("indoor", visibility="locked"), site.upload("indoor", owner=new_id())]
    site.library.scan([site.top / "store", site.top / "photos"])
    site.library.label("scene:close-up", private[0].file)
    site.connect()
    assert shown(site) == named(*mine)
    configure()
    site.library.scan()
    assert shown(site) == named(*mine, *private) and site.library.status().photos == 4
    assert labels(site.library, private[0].file)["scene"] == ("close-up", "confirmed")


def test_a_live_photos_clip_is_hidden_with_its_still(site):
    still = site.upload("outdoor")
    put_live_still(still.file, "outdoor", "the-id")
    put_clip(clip := still.file.with_suffix(".mov"), "outdoor", tags={APPLE_ID: "the-id"})
    site.immich.add(still.path.removesuffix("jpg") + "mov", clip, visibility="hidden")
    site.start()
    assert len(site.library.checksums([1, 2])) == 2
    still.visibility = "locked"
    site.scan()
    assert_out_of_reach(site.library, [1, 2])
