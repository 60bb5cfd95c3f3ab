"""Our writes give way to the user's: a save at the last moment, a protected file, a late copy."""

import os
import signal
import subprocess
import sys
import time

import pytest

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.files import atomic
from tests.xmp.kit import FLAT, INDOOR, OUTDOOR, items, names, packet, snapshot
from tests.xmp.test_writing import PROJECT

THEIRS = packet({FLAT: ["theirs"]})


def save(file, by_rename, data=THEIRS):
    (written := file.with_name("saving") if by_rename else file).write_bytes(data)
    written.rename(file)


def after_last_check(monkeypatch, action):
    check = atomic._note_contents
    monkeypatch.setattr(atomic, "_note_contents", lambda *args: (check(*args), action()))


@pytest.mark.parametrize("then", [[INDOOR], []])
@pytest.mark.parametrize(("exchange", "by_rename"), [(True, False), (True, True), (False, False)])
def test_a_save_after_our_last_check_wins(
    library, photo, sidecar, monkeypatch, then, exchange, by_rename
):
    library.write(photo, OUTDOOR)
    if not exchange:
        monkeypatch.setattr(atomic, "_EXCHANGE", 1 << 20)  # Refused, as on a network share.
    after_last_check(monkeypatch, lambda: save(sidecar, by_rename))
    with pytest.raises(XmpError, match="another program"):
        library.write(photo, *then)
    assert (sidecar.read_bytes(), names(photo.parent)) == (THEIRS, [photo.name, sidecar.name])


def test_a_sidecar_deleted_at_the_last_moment_stays_deleted(library, photo, sidecar, monkeypatch):
    library.write(photo, OUTDOOR)
    after_last_check(monkeypatch, sidecar.unlink)
    with pytest.raises(XmpError, match="another program"):
        library.write(photo, INDOOR)
    assert names(photo.parent) == [photo.name]


KILLED = """
import os, pathlib, sys
from photoclass_plugin.export.xmp.files import atomic
from tests.xmp.kit import INDOOR, Library
from tests.xmp.test_making_way import save
photo, saved, undo = pathlib.Path(sys.argv[1]), *map(int, sys.argv[2:])
check = atomic._note_contents
atomic._note_contents = lambda file, same: (check(file, same), saved and save(file, True))
atomic._drop_or_restore = lambda _: os.kill(os.getpid(), 9)
Library().write(photo, *[] if undo else [INDOOR])
"""


@pytest.mark.parametrize(("saved", "undo"), [(0, 0), (1, 0), (1, 1), (2, 0)])
def test_and_still_wins_after_a_kill(library, photo, sidecar, saved, undo):
    library.write(photo, OUTDOOR)
    command = [sys.executable, "-c", KILLED, photo, str(saved), str(undo)]
    assert subprocess.run(command, cwd=PROJECT).returncode == -signal.SIGKILL
    if saved == 2:
        save(sidecar, False, packet({FLAT: ["newer"]}))
    library.editor.tidy(sidecar)
    kept = [items(photo.with_name(name), FLAT) for name in names(photo.parent)[1:]]
    assert kept == [[["indoor"]], [["theirs"]], [["newer"], ["theirs"]]][saved]


@pytest.mark.parametrize("then", [[INDOOR], []])
@pytest.mark.parametrize("reason", ["write-protected", "hard links"])
def test_a_protected_or_linked_sidecar_is_left_alone(library, photo, sidecar, then, reason):
    library.write(photo, OUTDOOR)
    if reason == "hard links":
        os.link(sidecar, photo.with_name("backup"))
    else:
        sidecar.chmod(0o444)
    before = snapshot(photo.parent)
    assert library.plan(photo, OUTDOOR) == []
    with pytest.raises(XmpError, match=rf"IMG\.jpg\.xmp was left alone: .*{reason}"):
        library.write(photo, *then)
    assert snapshot(photo.parent) == before


def test_a_protected_sidecar_holds_up_no_other(library, photo, sidecar):
    sidecar.write_bytes(THEIRS)
    sidecar.chmod(0o444)
    (short := photo.with_suffix(".xmp")).write_bytes(THEIRS)
    with pytest.raises(XmpError, match="write-protected"):
        library.write(photo, OUTDOOR)
    assert (sidecar.read_bytes(), items(short, FLAT)) == (THEIRS, ["theirs", "outdoor"])


def test_a_copy_that_skips_older_files_still_brings_the_users(
    library, photo, sidecar, tmp_path, program
):
    (theirs := tmp_path / "card").write_bytes(THEIRS)
    os.utime(theirs, (10**9, 10**9))
    library.write(photo, OUTDOOR)
    subprocess.run([program("cp"), "-pu", theirs, sidecar], check=True)
    assert sidecar.read_bytes() == THEIRS


def test_beside_an_old_photo_a_new_sidecar_looks_new(library, photo, sidecar, monkeypatch):
    next_week = time.time() + 7 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: next_week)
    library.write(photo, OUTDOOR)
    assert sidecar.stat().st_mtime >= photo.stat().st_mtime
