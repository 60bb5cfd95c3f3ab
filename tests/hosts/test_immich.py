"""Tagging through Immich's API, against the stand-in."""

import itertools
import random
import shutil
import threading
import time
import unicodedata
from contextlib import contextmanager

import httpx2
import pytest

from photoclass_plugin.export.immich import client, round, syncing, target
from photoclass_plugin.export.immich.server import Server
from photoclass_plugin.export.xmp.files import delay
from photoclass_plugin.workflows import watch
from tests.hosts.stand_in import Refusal, clock, new_id
from tests.looking import eventually, keywords, labels, names, save_lists, sidecar, snapshot

OUTDOOR, INDOOR, CLOSE_UP = (f"photoclass/scene/{c}" for c in ("outdoor", "indoor", "close-up"))
DOG, ANIMAL = "photoclass/subject/animal/dog", "photoclass/subject/animal"
MARKER = "photoclass"
KINDS = ["upload", "external", "read_only"]


def ours(asset):
    return {tag for tag in asset.tags if tag.startswith("photoclass/")}


def configure_more(home, line):
    file = home / "config.toml"
    file.write_text(f"{line}\n{file.read_text()}")


@pytest.mark.parametrize("kind", KINDS)
def test_tags_follow_the_labels_and_undo_leaves_only_the_users(site, kind):
    asset = getattr(site, kind)("outdoor")
    save_lists(asset.file, hierarchicalSubject=["Trips|Rome"], subject=["Rome"])
    site.immich.discover(asset)
    assert site.start().tagged == 1
    assert asset.tags == {"Trips/Rome", MARKER, OUTDOOR}
    is_our_sidecar = "photoclass|scene|outdoor" in keywords(asset.file)
    assert is_our_sidecar == (kind == "read_only")

    site.library.label("scene:indoor", asset.file)
    site.library.label("subject:dog", asset.file)
    assert ours(asset) == {INDOOR, DOG, ANIMAL}
    calls = len(site.immich.writes())
    preview = site.library.undo(everything=True)
    assert not site.scan().eventful and len(site.immich.writes()) == calls

    done = site.library.undo(everything=True, apply=True)
    assert done.removed == preview.removed and done.removed["photoclass|scene|indoor"] == 1
    site.scan()
    assert asset.tags == {"Trips/Rome"}
    site.scan(restore=True)
    assert ours(asset) == {INDOOR, DOG, ANIMAL}


def test_undo_takes_back_the_last_run_alone(site):
    first = site.upload("outdoor")
    site.start()
    second = site.upload("indoor")
    site.scan()
    site.library.undo(apply=True)
    assert (first.tags, second.tags) == ({MARKER, OUTDOOR}, set())


def test_photoclass_writes_no_file_in_the_store(site, home):
    configure_more(home, "host = 'darktable'")
    site.upload("outdoor", writable=False)
    locked = site.upload("indoor", visibility="locked")
    before = snapshot(site.top / "store")
    site.connect()
    report = site.library.scan()
    assert snapshot(site.top / "store") == before and not locked.tags
    assert report.unlisted == 1 and [why for _, why in report.unwritten.listed] == [round.REVERTED]


def test_tags_that_never_hold_are_given_up_until_the_next_check(site):
    asset = site.upload("outdoor", writable=False)
    site.connect()
    for _ in range(3):
        site.library.scan()
    assert sum(path == "/api/tags/assets" for _, path, _ in site.immich.requests) == 4
    assert site.library.status().pending_causes == {round.REVERTED: 1}
    assert labels(site.library, asset.file)["scene"] == ("outdoor", "accepted")
    asset.writable = True
    site.start()
    assert ours(asset) == {OUTDOOR}


def test_a_partners_assets_are_never_touched(site, home):
    site.external("outdoor")
    partner = new_id()
    theirs = [site.external("indoor", owner=partner), site.upload("indoor", owner=partner)]
    configure_more(home, "host = 'digikam'")
    site.start()
    site.library.label("scene:close-up", [asset.file for asset in theirs])
    for asset in theirs:
        assert not (asset.tags or sidecar(asset.file).exists())
        assert asset.id not in str(site.immich.requests)


def test_edits_in_immich_flow_back(site):
    swapped, added, removed, refused, parent = (site.upload("outdoor") for _ in range(5))
    unsure = site.external("unsure")
    site.start()
    site.library.label("subject:dog", [refused.file, parent.file])
    site.edit(swapped, remove=[OUTDOOR], add=[INDOOR])
    site.edit(added, add=[CLOSE_UP, DOG, "Mine"])
    site.edit(removed, remove=[OUTDOOR])
    site.edit(refused, remove=[DOG])
    site.edit(parent, remove=[ANIMAL])
    site.edit(unsure, add=[INDOOR])
    report = site.scan()
    assert (report.corrected, report.withheld) == (5, 2)
    for asset, scene in ((swapped, "indoor"), (added, "close-up"), (unsure, "indoor")):
        assert labels(site.library, asset.file)["scene"] == (scene, "confirmed")
    assert added.tags == {MARKER, CLOSE_UP, DOG, ANIMAL, "Mine"}
    assert removed.tags == {MARKER} and ours(parent) == {OUTDOOR, DOG}
    assert set(names(site.library, "dog")) == {added.file.name, parent.file.name}
    assert not site.scan().eventful

    site.edit(removed, add=[INDOOR])  # The second click of a correction.
    site.scan()
    assert labels(site.library, removed.file)["scene"] == ("indoor", "confirmed")


def test_the_users_own_tags_in_immich_can_be_searched(site):
    asset = site.upload("outdoor")
    site.start()
    assert names(site.library, "tag:Garden") == []
    site.edit(asset, add=["Garden"])
    site.scan()
    assert names(site.library, "tag:Garden") == [asset.file.name]


def test_the_newest_answer_wins(site):
    early, late = site.upload("outdoor"), site.upload("outdoor")
    site.start()
    site.edit(early, remove=[OUTDOOR], add=[INDOOR])
    time.sleep(0.01)
    site.library.answer({"scene:close-up": site.library.ids()})
    assert ours(late) == {OUTDOOR}  # The page does not wait for Immich.
    time.sleep(0.01)
    site.edit(late, remove=[OUTDOOR], add=[INDOOR])
    eventually(lambda: not site.library.sync_immich().unfinished)
    assert (ours(early), ours(late)) == ({CLOSE_UP}, {INDOOR})


def test_a_replaced_sidecar_or_a_deleted_tag_teaches_nothing(site):
    replaced, deleted = site.external("outdoor"), site.external("outdoor")
    site.start()
    site.library.label("subject:dog", [replaced.file, deleted.file])
    sidecar(replaced.file).unlink()
    site.immich.discover(replaced)
    site.immich.settle()
    deleted.tags, deleted.updated = deleted.tags - {DOG}, clock()
    assert site.scan().corrected == 0
    assert len(names(site.library, "dog")) == 2
    assert (ours(replaced), ours(deleted)) == ({OUTDOOR, DOG, ANIMAL}, {OUTDOOR, ANIMAL})


def test_a_lost_catalog_keeps_the_corrections(site, home):
    kept, corrected = site.upload("outdoor"), site.upload("outdoor")
    site.start()
    site.library.label("scene:indoor", corrected.file)
    site.library.close()
    for file in home.glob("catalog.sqlite*"):
        file.unlink()
    with type(site.library)() as site.library:
        site.start()
        assert labels(site.library, kept.file)["scene"] == ("outdoor", "accepted")
        assert labels(site.library, corrected.file)["scene"] == ("indoor", "confirmed")


def test_the_files_own_keywords_are_read_before_ours_go_on(site, monkeypatch):
    site.upload("indoor")
    site.start()
    monkeypatch.setattr(round, "UNREAD_FOR", 0.1)
    site.immich.paused = True
    asset = site.upload("outdoor", embedded=("Holiday",))
    assert [why for _, why in site.library.scan().unwritten.listed] == [round.UNREAD]
    site.immich.paused = False
    site.immich.settle()
    site.scan()
    assert asset.tags == {"Holiday", MARKER, OUTDOOR}


def test_tags_in_the_sidecar_that_immich_has_not_read_are_kept(site):
    asset = site.external("outdoor")
    site.connect()
    save_lists(asset.file, TagsList=["Places/Home"])
    site.scan()
    assert keywords(asset.file, "TagsList") == ["Places/Home", OUTDOOR]


def test_a_change_lost_in_a_race_is_made_again(site):
    asset = site.upload("outdoor")
    site.connect()

    def user_gets_in_first(method, path, body):
        if path == "/api/tags/assets" and "Mine" not in asset.tags:
            site.immich.paused = True
            site.immich.edit(asset, add=["Mine"])
            site.immich.step()
        else:
            site.immich.paused = False

    site.immich.interfere = user_gets_in_first
    assert site.scan().withheld == 0
    assert sum(path == "/api/tags/assets" for _, path, _ in site.immich.requests) == 2
    assert asset.tags == {"Mine", MARKER, OUTDOOR}


@pytest.mark.parametrize("may_refresh", [False, True])
def test_sidecars_from_before_the_connection_stay_ours(site, may_refresh):
    asset = site.external("outdoor")
    site.library.scan(site.top / "photos")
    site.allow(*["job.create"] * may_refresh)
    site.start()
    assert ours(asset) == {OUTDOOR}
    site.library.label("scene:indoor", asset.file)
    site.scan()
    assert ours(asset) == {INDOOR} and keywords(asset.file) == ["photoclass|scene|indoor"]
    site.edit(asset, remove=[INDOOR], add=[CLOSE_UP])
    site.scan()
    assert labels(site.library, asset.file)["scene"] == ("close-up", "confirmed")
    site.library.undo(everything=True, apply=True)
    site.scan()
    assert asset.tags == set() and keywords(asset.file) == []


def test_a_sidecar_that_two_photos_share_is_not_left_to_immich(site):
    one = site.external("outdoor", "rw/pair.jpg")
    other = site.external("indoor", "rw/pair.jpeg")
    save_lists(one.file.with_suffix(""), subject=["theirs"])
    site.start()
    assert "photoclass|scene|outdoor" in keywords(one.file)
    assert "photoclass|scene|indoor" in keywords(other.file)
    assert (ours(one), ours(other)) == ({OUTDOOR}, {INDOOR})


def test_with_xmp_off_a_read_only_library_stays_pending_with_the_reason(site, home):
    configure_more(home, "xmp = false")
    writable, read_only = site.external("outdoor"), site.read_only("outdoor")
    site.connect()
    ((path, why),) = site.library.scan().unwritten.listed
    assert path == read_only.file and "cannot write" in why and "xmp = false" in why
    assert ours(writable) == {OUTDOOR} and not sidecar(read_only.file).exists()


def test_a_new_external_file_waits_for_its_import(site):
    site.external("outdoor")
    site.start()
    file = site.put("photos/rw/new.jpg", "indoor")
    assert site.library.scan().unwritten.listed == [(file, round.NOT_IMPORTED)]
    assert not sidecar(file).exists()
    asset = site.imported("rw/new.jpg")
    site.scan()
    assert ours(asset) == {INDOOR}


def test_immich_is_asked_once_to_import_a_new_file(site):
    site.external("outdoor")
    site.allow("library.update")
    site.start()
    imported = []
    site.immich.on_scan = lambda library: imported.append(site.imported("rw/new.jpg"))
    site.put("photos/rw/new.jpg", "indoor")
    site.put("photos/rw/excluded there.jpg", "indoor")
    for _ in range(2):
        assert site.library.scan().unwritten.count == 1
    assert [ours(asset) for asset in imported] == [{INDOOR}]


def test_a_moved_photo_keeps_its_answers_and_its_place_is_not_inherited(site):
    old = site.external("outdoor", "rw/old.jpg")
    site.start()
    site.library.label("scene:indoor", old.file)
    shutil.move(old.file, old.file.with_name("new.jpg"))
    new = site.imported("rw/new.jpg")
    site.put("photos/rw/old.jpg", "close-up")
    site.scan()
    assert (ours(new), ours(old)) == ({INDOOR}, {CLOSE_UP})
    assert labels(site.library, old.file)["scene"] == ("close-up", "accepted")


def test_an_upload_that_a_storage_template_moves_is_followed(site):
    asset = site.upload("outdoor")
    site.start()
    (new := site.top / "store/library/admin/2024/a.jpg").parent.mkdir(parents=True)
    asset.sidecar = asset.sidecar.rename(sidecar(new))
    asset.file, asset.path = asset.file.rename(new), "/data/library/admin/2024/a.jpg"
    asset.updated = clock()
    report = site.scan()
    assert (report.moved, report.tagged, report.corrected) == (1, 0, 0)
    site.library.label("scene:indoor", new)
    assert ours(asset) == {INDOOR} and keywords(new) == []


def test_trashed_assets_are_tagged_only_once_restored(site):
    site.upload("indoor")
    asset = site.upload("outdoor", trashed=True)
    site.start()
    assert not asset.tags
    asset.trashed, asset.updated = False, clock()
    site.scan()
    assert ours(asset) == {OUTDOOR}


def test_accents_may_be_spelt_either_way(site):
    decomposed = unicodedata.normalize("NFD", "rw/été/café.jpg")
    asset = site.external("outdoor", decomposed)
    asset.path = unicodedata.normalize("NFC", asset.path)
    site.start()
    site.edit(asset, remove=[OUTDOOR], add=[INDOOR])
    assert site.scan().corrected == 1


def test_many_assets_go_a_page_and_a_window_at_a_time(site, monkeypatch):
    monkeypatch.setattr(client, "PAGE", 3)
    monkeypatch.setattr(round, "WINDOW", 2)
    assets = [site.upload("outdoor") for _ in range(7)]
    assert site.start().tagged == 7 and all(ours(asset) == {OUTDOOR} for asset in assets)
    assert max(len(body.get("assetIds", ())) for _, _, body in site.immich.writes()) == 2


def test_a_server_that_falls_behind_is_given_no_more(site, monkeypatch):
    monkeypatch.setattr(round, "WINDOW", 2)
    monkeypatch.setattr(target, "PATIENCE", 0.1)
    site.upload("outdoor")
    site.connect()
    for _ in range(2):
        site.immich.paused = True
        for asset in (site.upload("outdoor"), site.upload("outdoor")):
            asset.extracted = True
        site.library.scan()
    assert sum(bool(asset.tags) for asset in site.immich.assets.values()) == 2


def test_a_dry_run_asks_nothing_of_the_server(site):
    site.upload("outdoor")
    site.connect()
    site.immich.requests.clear()
    report = site.library.scan(dry_run=True)
    assert (report.tagged, report.written, site.immich.requests) == (1, 0, [])


def hang(*_):
    time.sleep(0.3)


def refusing(status, message):
    def refuse(*_):
        raise Refusal(status, message)

    return refuse


@pytest.mark.parametrize(
    ("trouble", "reason"),
    [
        (hang, "did not answer in time"),
        (refusing(401, "Invalid API key"), "refuses the key"),
        (refusing(403, "Missing required permission: tag.asset"), "permission: tag.asset"),
        (refusing(502, "Bad Gateway"), "502"),
        (refusing(200, "a login page"), "does not answer as Immich does"),
    ],
)
def test_a_server_in_trouble_leaves_the_work_pending(site, monkeypatch, trouble, reason):
    asset = site.external("outdoor")
    site.connect()
    with monkeypatch.context() as patch:
        patch.setattr(client, "TIMEOUT", httpx2.Timeout(0.1 if trouble is hang else 30))
        patch.setattr(site.immich, "interfere", trouble)
        assert site.library.scan().unwritten.count == 1
    ((cause, count),) = site.library.status().pending_causes.items()
    assert reason in cause and count == 1 and not sidecar(asset.file).exists()
    eventually(lambda: not site.library.sync_immich().unfinished)
    assert ours(asset) == {OUTDOOR}


def test_an_asset_that_the_server_fails_on_stops_no_other(site):
    good, bad = site.upload("outdoor"), site.upload("outdoor")
    site.connect()
    fail = refusing(500, "Internal server error")
    site.immich.interfere = lambda method, path, body: bad.id in path and fail()
    assert [path for path, _ in site.library.scan().unwritten.listed] == [bad.file]
    assert ours(good) == {OUTDOOR}


def test_paused_jobs_are_waited_for_and_nothing_is_sent_twice(site, monkeypatch):
    asset = site.upload("outdoor")
    site.connect()
    with monkeypatch.context() as patch:
        patch.setattr(target, "PATIENCE", 0.2)
        patch.setattr(site.immich, "paused", True)
        site.library.scan()
        assert site.library.label("scene:indoor", asset.file).unwritten.listed[0][1] == target.SLOW
        assert ours(asset) == {OUTDOOR}
    site.scan()
    assert ours(asset) == {INDOOR}


@pytest.mark.parametrize("reaches_the_server", [False, True])
def test_a_run_that_dies_at_a_call_is_finished_by_the_next(site, monkeypatch, reaches_the_server):
    asset, send = site.upload("outdoor"), Server.send
    site.connect()

    def die(server, syncs):
        if syncs:
            unsent = [sync.asset.sent for sync in syncs]
            send(server, syncs if reaches_the_server else [])
            for sync, sent in zip(syncs, unsent, strict=True):
                sync.asset.sent = sent
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Server, "send", die)
        site.library.scan()
    site.scan()
    assert labels(site.library, asset.file)["scene"] == ("outdoor", "accepted")
    assert ours(asset) == {OUTDOOR} and site.library.undo(apply=True).tagged == 1


def test_taking_immich_out_of_the_config_confirms_nothing(site, configure):
    asset = site.external("outdoor")
    site.start()
    site.library.answer({"subject:dog": site.library.ids()})
    configure()
    site.scan()
    assert labels(site.library, asset.file)["scene"] == ("outdoor", "accepted")


def test_the_store_stays_unwritten_after_disconnecting(site, configure):
    site.upload("outdoor")
    site.start()
    configure()
    site.upload("indoor")
    outside = site.external("indoor")
    site.immich.settle()
    before = snapshot(site.top / "store")
    assert site.scan().written == 1 and sidecar(outside.file).exists()
    assert snapshot(site.top / "store") == before


def test_a_store_that_was_scanned_before_connecting(site):
    asset = site.upload("outdoor", embedded=("Mine",))
    site.library.scan(site.top / "store")
    assert "every user's uploads" in " ".join(site.connect().notes)
    site.library.forget(site.top / "store")
    site.scan()
    site.library.label("scene:indoor", asset.file)
    assert asset.tags == {"Mine", MARKER, INDOOR}
    assert not site.library.undo(everything=True, apply=True).failed
    assert asset.tags == {"Mine"} and "photoclass" not in sidecar(asset.file).read_text()


@pytest.mark.parametrize("method", ["PUT", "DELETE"])
def test_a_change_that_a_late_job_has_made_is_not_waited_for(site, monkeypatch, method):
    asset = site.upload("outdoor")
    site.start()

    def late_job(verb, path, body):
        if verb == method and path.endswith("/assets"):
            asset.tags = asset.tags | {INDOOR} if verb == "PUT" else asset.tags - {OUTDOOR}

    monkeypatch.setattr(target, "PATIENCE", 5)
    site.immich.interfere = late_job
    assert not site.library.label("scene:indoor", asset.file).failed
    assert ours(asset) == {INDOOR}


@contextmanager
def watching(library):
    stop, reports = threading.Event(), []
    thread = threading.Thread(target=lambda: library.watch(stop=stop, on_report=reports.append))
    thread.start()
    try:
        eventually(lambda: reports)
        yield reports
    finally:
        stop.set()
        thread.join()


def waiting_once(must_wait):
    """However slow the machine, a sidecar is delayed when it is first planned."""
    seen = set()

    def wait(self, photo):
        if photo not in seen:
            seen.add(photo)
            self.note_arrival(photo)
        return must_wait(self, photo)

    return wait


def test_the_daemon_tags_arrivals_and_hears_of_edits(site, monkeypatch):
    monkeypatch.setattr(watch, "ASK_IMMICH_EVERY", 0.05)
    monkeypatch.setattr(watch, "TICK", 0.02)
    monkeypatch.setattr(delay, "DELAY", 0.2)
    monkeypatch.setattr(delay.SidecarDelay, "must_wait", waiting_once(delay.SidecarDelay.must_wait))
    for kind in KINDS:
        getattr(site, kind)("indoor")
    site.connect()
    with watching(site.library) as reports:
        new = [getattr(site, kind)("outdoor") for kind in KINDS]
        eventually(lambda: sum(report.tagged for report in reports) == 6)
        assert all(ours(asset) == {OUTDOOR} for asset in new)
        site.edit(new[0], remove=[OUTDOOR], add=[CLOSE_UP])
        eventually(lambda: names(site.library, "close-up"))
    assert not any(report.failed for report in reports)


@pytest.mark.parametrize("seed", range(2))
def test_any_history_ends_with_the_last_answer_and_the_users_own_tags(site, seed):
    """Immich's jobs and our rounds take turns at random, and some calls fail."""
    chance, immich = random.Random(seed), site.immich
    assets = [getattr(site, kind)("outdoor") for kind in KINDS]
    site.start()
    last, own, counter = {asset.id: OUTDOOR for asset in assets}, {}, itertools.count()

    def fail_at_times(*_):
        if chance.random() < 0.1:
            raise Refusal(503, "Service Unavailable")

    immich.paused, immich.interfere = True, fail_at_times
    for _ in range(60):
        asset, move = chance.choice(assets), chance.random()
        if move < 0.2:
            last[asset.id] = chance.choice([OUTDOOR, INDOOR, CLOSE_UP])
            answer = "scene:" + last[asset.id].rpartition("/")[2]
            site.library.answer({answer: site.library.ids([f"path:{asset.file}"])})
        elif move < 0.3 and asset.writable:
            immich.settle()  # A tag that Immich itself loses is not ours to keep.
            immich.edit(asset, add=[tag := f"Mine {next(counter)}"])
            own.setdefault(asset.id, set()).add(tag)
        elif move < 0.6:
            for _ in range(chance.randrange(4)):
                immich.step()
        else:
            time.sleep(syncing.SETTLE)
            site.library.sync_immich()
    immich.paused, immich.interfere = False, lambda *_: None
    report = site.scan()
    assert (report.corrected, report.withheld) == (0, 0)
    for asset in assets:
        assert asset.tags == {MARKER, last[asset.id], *own.get(asset.id, ())}
