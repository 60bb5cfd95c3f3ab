"""A real `photoclass watch` process."""

import errno
import os
import shutil
import signal
import subprocess
import threading
import time
from contextlib import contextmanager

import psutil
import pytest
from watchdog.events import EventsLostEvent

from photoclass_plugin import Library
from photoclass_plugin.library.scan import hints, watching
from tests.looking import COMMAND, edit, eventually, keywords, labels, names, run, sidecar
from tests.pictures import jpeg, put

OUTDOOR, INDOOR = ["photoclass|scene|outdoor"], ["photoclass|scene|indoor"]


@pytest.fixture
def daemon(configure, photos, tmp_path):
    put(photos / "before.jpg", "outdoor")
    log = tmp_path / "log"
    with log.open("w") as file, subprocess.Popen([*COMMAND, "watch", photos], stderr=file) as child:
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

    monkeypatch.setattr(hints.Observer, "schedule", no_watches_left)
    configure("rescan_minutes = 0.001")
    with watching_in_a_thread(photos) as reports:
        photo = put(photos / "a.jpg", "outdoor")
        eventually(lambda: keywords(photo))
    assert sum("cannot be watched" in note for r in reports for note in r.notes) == 1


def test_lost_events_cause_a_rescan(library, photos, monkeypatch):
    handlers = []
    monkeypatch.setattr(hints.Observer, "schedule", lambda _, to, *a, **k: handlers.append(to))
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
    monkeypatch.setattr(hints, "PATIENCE", 0.5)
    with watching_in_a_thread(photos):
        (photos / "broken.jpg").write_bytes(os.urandom(100))
        eventually(lambda: names(library, "state:error") == ["broken.jpg"])
