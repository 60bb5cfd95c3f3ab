"""A user of the first release upgrades, with all the history of stored/version-1-history."""

import json
import os
import shutil
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock
from lxml import etree
from sqlalchemy import Connection

from photoclass_plugin import Library, PhotoclassError
from photoclass_plugin.catalog import database
from photoclass_plugin.workers import Workers
from tests.looking import keywords, labels, names, run, snapshot
from tests.workflows.killing import warm_context

STORED = Path(__file__).with_name("stored") / "version-1-history"
MADE_IN = "/tmp/photos-v1"


@pytest.fixture
def top(tmp_path, monkeypatch):
    """As if it had been made here: the catalog's paths and the files' times agree."""
    top = shutil.copytree(STORED, tmp_path.resolve() / "user")
    columns = {"roots": "folder", "photos": "folder", "journal": "file"}
    with closing(sqlite3.connect(top / "home/catalog.sqlite")) as db, db:
        for table, column in columns.items():
            moved = f"CAST(replace(CAST({column} AS TEXT), ?, ?) AS BLOB)"
            db.execute(f"UPDATE {table} SET {column} = {moved}", (MADE_IN, str(top)))
        db.execute("UPDATE facts SET value = replace(value, ?, ?)", (MADE_IN, str(top)))
    for name, time in said(top, "mtimes.json").items():
        os.utime(top / name, ns=(time, time))
    monkeypatch.setenv("PHOTOCLASS_HOME", str(top / "home"))
    return top


@pytest.fixture
def library(top, monkeypatch):
    """Only workers decode. The one unreadable file, which every scan tries again, is gone."""
    (top / "photos/broken.jpg").unlink()
    monkeypatch.setattr(Workers, "_run", lambda *_: pytest.fail("a photo was decoded"))
    with Library() as opened:
        yield opened


def said(top, name):
    text = (STORED / "said" / name).read_text().replace(MADE_IN, str(top))
    return [*map(json.loads, text.splitlines())] if name.endswith(".jsonl") else json.loads(text)


def cut_to(old, new):
    """`new` without the keys that `old` lacks, since later versions may add some."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: cut_to(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(cut_to, old, new))
    return new


def assert_same_labels(top, library):
    old, new = said(top, "search.jsonl"), [result.as_json() for result in library.search()]
    assert [{key: now[key] for key in was} for was, now in zip(old, new, strict=True)] == old


def dump(file):
    with closing(sqlite3.connect(file)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return list(db.iterdump())


def test_it_opens_with_the_same_answers_and_shows_progress(top, library):
    files, catalog, shown = snapshot(top / "photos", True), dump(top / "home/catalog.sqlite"), []

    status = library.reporting_to(lambda *step: shown.append(step)).status().as_json()

    old = said(top, "status.json")
    assert cut_to(old, json.loads(json.dumps(status))) == old
    assert_same_labels(top, library)
    assert {term: names(library, [term]) for term in said(top, "terms.json")} == said(
        top, "terms.json"
    )
    for which, old in said(top, "undo.json").items():
        assert cut_to(old, vars(library.undo(everything=which == "all"))) == old
    assert {task for task, _, _ in shown} == {"Backing up the catalog", "Upgrading the catalog"}
    assert all(done <= total for _, done, total in shown)
    assert dump(top / "home/catalog.0001.backup") == catalog
    assert snapshot(top / "photos", True) == files


def test_the_first_scan_makes_only_the_pending_write(top, library):
    photos = top / "photos"
    files, before = snapshot(photos, True), {f: labels(library, f) for f in photos.glob("*.jpg")}

    report = library.scan()

    changed = [name for name, file in snapshot(photos, True).items() if file != files.get(name)]
    assert (changed, report.classified, report.failed) == (["pending.jpg.xmp"], 0, False)
    assert keywords(photos / "pending.jpg") == ["photoclass|scene|drinnen"]
    assert {file: labels(library, file) for file in before} == before
    assert library.status().facets["scene"].tightened

    library.scan(restore=True)
    assert "photoclass|kind|text" in keywords(photos / "removed.jpg")
    assert "photoclass|scene|drinnen" in keywords(photos / "undone.jpg")


def test_what_was_learnt_rolls_back_newest_first(top, library):
    surer, cat = top / "photos/surer.jpg", top / "photos/cat-3.jpg"
    assert [held.facet for held in library.roll_back().rounds] == ["kind"]
    assert labels(library, surer)["kind"] == ("photo", "review")
    assert "photoclass|pet|cat" in keywords(cat)

    assert [held.facet for held in library.roll_back().rounds] == ["pet"]
    assert "photoclass|pet|cat" not in keywords(cat)
    assert names(library, "cat") == ["cat-0.jpg", "cat-1.jpg", "cat-2.jpg"]
    with pytest.raises(PhotoclassError, match="nothing to roll back"):
        library.roll_back()


@pytest.mark.parametrize("scan_first", [False, True])
def test_undo_leaves_the_files_as_before_photoclass(top, library, scan_first):
    def values(file):
        return etree.canonicalize(file.read_text(encoding="utf-8"), strip_text=True)

    photos, files = top / "photos", snapshot(top / "photos")
    assert library.undo(apply=True).removed == {"photoclass|scene|close-up": 1}
    del files["taught.jpg.xmp"]
    assert snapshot(photos) == files

    if scan_first:
        library.scan()
    library.undo(everything=True, apply=True)
    (top / "unplugged").rename(top / "card")
    assert not library.scan().failed

    edited = {file.stem for file in top.glob("[pc]*/*.xmp")} - {"rated.jpg"}
    assert {name: keywords(photos / name, marker=None) for name in edited} == {
        "doubted.jpg": [],
        "removed.jpg": [],
        "swapped.jpg": ["photoclass|scene|close-up"],  # The user's own word.
    }
    assert values(photos / "rated.jpg.xmp") == values(STORED / "said/rated.jpg.xmp")
    assert all(files[file.name][0] == file.read_bytes() for file in photos.glob("*.jpg"))


def open_and_die(home, last_step):
    steps = iter(range(1, 10**6))

    def killing_after(function):
        def step(*arguments):
            function(*arguments)
            if next(steps) == last_step:
                os.kill(os.getpid(), signal.SIGKILL)

        return step

    database.COPY_PAGES = 100
    os.replace, Connection.commit = map(killing_after, (os.replace, Connection.commit))
    upgrading = killing_after(lambda: None)

    def progress(task, done, total):
        if task.startswith("Backing up") or done % 25 == 0:
            upgrading()

    Library(home, progress=progress).status()


def test_kill_9_at_each_step_loses_nothing(top, tmp_path):
    home, as_released = top / "home", shutil.copytree(top / "home", tmp_path / "as released")
    old, outcomes = dump(home / "catalog.sqlite"), set()
    for step in range(1, 100):
        shutil.rmtree(home)
        shutil.copytree(as_released, home)
        child = warm_context().Process(target=open_and_die, args=(home, step))
        child.start()
        child.join()
        if child.exitcode != -signal.SIGKILL:
            break
        backup = home / "catalog.0001.backup"
        outcomes.add((backup.exists(), dump(home / "catalog.sqlite") == old))
        with Library() as library:
            assert_same_labels(top, library)
            assert library.status().facets["scene"].spot_check.checked == 4
            assert library.undo().removed == said(top, "undo.json")["last"]["removed"]
        assert dump(backup) == old and not list(home.glob("*.part*"))
    assert child.exitcode == 0
    assert outcomes == {(False, True), (True, True), (True, False)}


def test_two_commands_at_once_upgrade_it_once(top):
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: run("search", "cat"), range(2))
    assert (first.returncode, second.returncode, first.stdout.count("cat-")) == (0, 0, 4)
    assert first.stdout == second.stdout
    assert "'0001'" in "".join(dump(top / "home/catalog.0001.backup"))


def test_the_upgrade_waits_for_an_older_daemon_to_stop(top, library):
    old = dump(top / "home/catalog.sqlite")
    with FileLock(top / "home/watch.lock"):
        refused = run("status")
    assert refused.returncode == 2 and "older `photoclass watch`" in refused.stderr
    assert dump(top / "home/catalog.sqlite") == old

    class Started(Exception):
        pass

    def stop(task, *_):
        if "catalog" not in task:
            raise Started

    with pytest.raises(Started):
        library.reporting_to(stop).watch()
    assert dump(top / "home/catalog.0001.backup") == old


def test_without_room_for_the_backup_nothing_changes(top):
    resource, home = pytest.importorskip("resource"), top / "home"
    old = dump(home / "catalog.sqlite")

    done = run("status", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, [50_000] * 2))

    assert done.returncode == 2 and "MB of free space" in done.stderr
    assert dump(home / "catalog.sqlite") == old and not list(home.glob("catalog.0001*"))


def test_a_dry_run_does_not_upgrade(top, library):
    before = dump(top / "home/catalog.sqlite"), snapshot(top / "home/models")
    assert library.scan(dry_run=True).written == 1
    assert (dump(top / "home/catalog.sqlite"), snapshot(top / "home/models")) == before
