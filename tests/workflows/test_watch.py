"""A real `photoclass watch` process."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from watchdog.events import EventsLostEvent
from watchdog.observers.api import BaseObserver

from photoclass_plugin import Library
from photoclass_plugin.export.xmp.files import delay as sidecar_delay
from photoclass_plugin.ingest import file_events
from photoclass_plugin.workflows import watch as watching
from tests.clips import put_clip
from tests.looking import edit, eventually, keywords, labels, names, run, sidecar
from tests.pictures import jpeg, put

OUTDOOR, INDOOR = ["photoclass|scene|outdoor"], ["photoclass|scene|indoor"]
USERS_SIDECAR = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:subject><rdf:Bag><rdf:li>Grandma</rdf:li></rdf:Bag></dc:subject>
</rdf:Description></rdf:RDF></x:xmpmeta>"""
WITHOUT_DELAY = (
    "from photoclass_plugin.export.xmp.files import delay; delay.DELAY = 0;"
    # A shell has its background jobs ignore Ctrl-C, and the tests may be one.
    "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
    "import photoclass_plugin.__main__"
)


@pytest.fixture(autouse=True)
def without_delay(monkeypatch):
    monkeypatch.setattr(sidecar_delay, "DELAY", 0)


@pytest.fixture
def daemon(configure, photos, tmp_path):
    put(photos / "before.jpg", "outdoor")
    log = tmp_path / "log"
    command = [sys.executable, "-c", WITHOUT_DELAY, "watch", photos]
    with log.open("w") as file, subprocess.Popen(command, stderr=file) as child:
        try:
            eventually(lambda: "Watching" in log.read_text())
            child.log = log
            yield child
        finally:
            child.kill()


@contextmanager
def watching_in_a_thread(photos):
    stop, reports = threading.Event(), []
    with Library() as library:
        options = {"stop": stop, "on_report": reports.append}
        thread = threading.Thread(target=library.watch, args=[photos], kwargs=options)
        thread.start()
        try:
            eventually(lambda: reports)
            yield reports
        finally:
            stop.set()
            thread.join()


def test_it_follows_what_happens_in_the_folder(daemon, library, photos, tmp_path):
    eventually(lambda: keywords(photos / "before.jpg") == OUTDOOR)

    put(tmp_path / "card/deep/a.jpg", "outdoor", 1)
    (tmp_path / "card").rename(photos / "card")
    eventually(lambda: keywords(photos / "card/deep/a.jpg") == OUTDOOR)

    assert run("label", "indoor", photos / "card/deep/a.jpg").returncode == 0
    (photos / "card/deep/a.jpg").rename(photos / "card/b.jpg")
    eventually(lambda: keywords(photos / "card/b.jpg") == INDOOR)
    (photos / "card").rename(photos / "trip")
    eventually(lambda: names(library, ["indoor", f"path:{photos / 'trip'}"]) == ["b.jpg"])

    edit(photos / "before.jpg", "outdoor", "close-up")
    eventually(lambda: labels(library, photos / "before.jpg")["scene"][1] == "confirmed")

    shutil.move(photos / "trip", tmp_path / "out")
    eventually(lambda: names(library, "state:gone") == ["b.jpg"])

    second = run("watch", photos)
    assert (second.returncode, "Another `photoclass watch`" in second.stderr) == (2, True)


def test_a_slow_copy_is_classified_once_it_is_whole(daemon, library, photos):
    data = jpeg("indoor")
    with (photos / "slow.jpg").open("wb", buffering=0) as file:
        for start in range(0, len(data), len(data) // 3):
            assert names(library, "state:error") == []
            file.write(data[start : start + len(data) // 3])
            time.sleep(1.0 if start == 0 else 0.1)
    eventually(lambda: keywords(photos / "slow.jpg") == INDOOR)
    assert "slow.jpg" not in daemon.log.read_text()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_it_stops_and_leaves_no_worker(daemon, photos, stop):
    eventually(lambda: keywords(photos / "before.jpg"))
    workers = psutil.Process(daemon.pid).children()
    daemon.send_signal(stop)
    assert daemon.wait(30) == (-9 if stop == signal.SIGKILL else 0)
    assert workers and "Traceback" not in daemon.log.read_text()
    eventually(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers))


def test_without_events_the_timer_finds_the_photo(library, photos, configure, monkeypatch):
    def no_watches_left(*args, **kwargs):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr(BaseObserver, "schedule", no_watches_left)
    configure("rescan_minutes = 0.001")
    with watching_in_a_thread(photos) as reports:
        photo = put(photos / "a.jpg", "outdoor")
        eventually(lambda: keywords(photo))
    assert sum("cannot be watched" in note for r in reports for note in r.notes) == 1


def test_lost_events_cause_a_rescan(library, photos, monkeypatch):
    handlers = []
    monkeypatch.setattr(BaseObserver, "schedule", lambda _, to, *a, **k: handlers.append(to))
    with watching_in_a_thread(photos):
        photo = put(photos / "a.jpg", "outdoor")
        handlers[0].dispatch(EventsLostEvent(str(photos)))
        eventually(lambda: keywords(photo))


def test_a_sidecar_held_open_is_retried(library, photos, monkeypatch):
    from photoclass_plugin.export.xmp.editor import Editor

    apply, refusals = Editor.apply, [PermissionError(errno.EACCES, "in use by another process")]

    def held_open_once(self, change):
        if refusals:
            raise refusals.pop()
        apply(self, change)

    monkeypatch.setattr(Editor, "apply", held_open_once)
    monkeypatch.setattr(watching, "FIRST_RETRY", 0.1)
    with watching_in_a_thread(photos):
        photo = put(photos / "a.jpg", "outdoor")
        eventually(lambda: keywords(photo))
    assert not refusals


def test_an_edited_config_applies_and_a_mistyped_one_is_survived(library, photos, configure):
    photo = put(photos / "a.jpg", "unsure")
    with watching_in_a_thread(photos) as reports:
        eventually(lambda: names(library, "state:review"))
        configure("max_eror = 0.1")
        eventually(lambda: any("max_eror" in note for r in reports for note in r.notes))
        configure("max_error = 0.1")
        eventually(lambda: sidecar(photo).exists())


def test_a_replaced_root_is_watched_and_a_lasting_fault_is_told_once(library, photos, monkeypatch):
    monkeypatch.setattr(watching, "LOOK_AROUND_EVERY", 0.1)
    monkeypatch.setattr(watching, "FIRST_RETRY", 0.1)
    with watching_in_a_thread(photos) as reports:
        photos.rename(photos.with_name("old"))
        photos.mkdir()
        sidecar(photos / "a.jpg").write_text("<broken")
        put(photos / "a.jpg", "outdoor")
        eventually(lambda: library.status().pending_causes)
        later = put(photos / "b.jpg", "indoor")
        eventually(lambda: keywords(later))
    assert sum(report.unwritten.count for report in reports) == 1


def test_a_file_that_stays_broken_is_reported(library, photos, monkeypatch):
    monkeypatch.setattr(file_events, "PATIENCE", 0.5)
    with watching_in_a_thread(photos):
        (photos / "broken.jpg").write_bytes(os.urandom(100))
        eventually(lambda: names(library, "state:error") == ["broken.jpg"])


def test_the_users_sidecar_gets_there_first(library, photos, monkeypatch):
    monkeypatch.setattr(sidecar_delay, "DELAY", 1000)
    there_at_the_start = put(photos / "a.jpg", "outdoor")
    with watching_in_a_thread(photos):
        photo = put(photos / "b.jpg", "indoor")
        eventually(lambda: names(library) == ["a.jpg", "b.jpg"])
        with sidecar(photo).open("x") as file:
            file.write(USERS_SIDECAR)
        eventually(lambda: "indoor" in keywords(photo, "subject"))
    assert "Grandma" in keywords(photo, "subject")
    assert (names(library, "state:pending"), keywords(there_at_the_start)) == (["a.jpg"], [])
    library.scan()
    assert keywords(there_at_the_start) == OUTDOOR


def test_a_sidecar_waits_while_files_arrive_but_not_for_ever(library, photos, monkeypatch):
    monkeypatch.setattr(sidecar_delay, "DELAY", 2)
    busy, quiet = put(photos / "busy/a.jpg", "outdoor"), put(photos / "quiet/b.jpg", "indoor")
    with watching_in_a_thread(photos), (photos / "busy/.video.mp4.part").open("wb", 0) as video:
        eventually(lambda: video.write(b"more") and keywords(quiet))
        later = time.monotonic() + 1
        eventually(lambda: video.write(b"more") and time.monotonic() > later)
        assert not sidecar(busy).exists()
        monkeypatch.setattr(sidecar_delay, "LONGEST_DELAY", 2)
        eventually(lambda: video.write(b"more") and keywords(busy))


def test_our_own_writes_are_no_arrivals(library, photos, monkeypatch):
    arrivals = set()
    monkeypatch.setattr(sidecar_delay.SidecarDelay, "note_arrival", lambda _, at: arrivals.add(at))
    with watching_in_a_thread(photos):
        first = put(photos / "a.jpg", "outdoor")
        eventually(lambda: keywords(first))
        arrivals.clear()
        second = put(photos / "b.jpg", "indoor")
        eventually(lambda: keywords(second))
    assert arrivals == {str(second)}


@pytest.mark.skipif(sys.platform != "linux", reason="only inotify has watches to run out of")
def test_skipped_folders_take_no_inotify_watch(library, photos, configure, tmp_path):
    def watches():
        counts = []
        for file in Path("/proc/self/fdinfo").iterdir():
            with suppress(FileNotFoundError):
                counts.append(file.read_text().count("inotify wd"))
        return [count for count in counts if count]

    configure("exclude = ['Exports']")
    for folder in ("a/@eaDir/x", "a/b", "Exports/x", ".stversions/x"):
        (photos / folder).mkdir(parents=True)
        (tmp_path / "card" / folder).mkdir(parents=True)
    with watching_in_a_thread(photos):
        assert watches() == [3]
        (tmp_path / "card").rename(photos / "card")
        (photos / "a/b/@eaDir/y").mkdir(parents=True)
        (photos / "Exports").rename(photos / "kept")
        eventually(lambda: watches() == [8])
        photo = put(photos / "kept/x/a.jpg", "outdoor")
        eventually(lambda: keywords(photo))
        assert watches() == [8]


@pytest.mark.parametrize("suffix", ["mp4", "mts"])
def test_a_video_copied_slowly_is_read_once_it_is_whole(
    library, photos, tmp_path, monkeypatch, suffix
):
    monkeypatch.setattr(file_events, "STREAM_QUIET", 4.0)
    data = put_clip(tmp_path / f"a.{suffix}", "outdoor", seconds=6).read_bytes()
    clip, half = photos / f"a.{suffix}", len(data) // 384 * 192  # Between two packets.
    with watching_in_a_thread(photos) as reports, clip.open("wb", 0) as copy:
        copy.write(data[:half])
        time.sleep(2)
        copy.write(data[half:])
        eventually(lambda: keywords(clip) == OUTDOOR)
        assert [round(result.duration) for result in library.search()] == [6]
        eventually(lambda: any(report.classified for report in reports))
    assert sum(report.classified for report in reports) == 1
    assert not any(report.failed for report in reports)
