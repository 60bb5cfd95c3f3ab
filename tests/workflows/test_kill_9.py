"""After kill -9 at any moment, the same command again ends as an unkilled run does."""

import random
import re
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from photoclass_plugin import Library
from tests.looking import save_lists, sidecar, snapshot
from tests.pictures import put
from tests.workflows import killing

LAYOUTS = ["one sidecar", "two sidecars", "embedded"]
COMMANDS = ["scan", "label", "undo"]
# The time of an answer, the checksum that covers it, and in a JPEG the packet's length.
TIMED = re.compile(
    rb"(?s)answered_at[^ ]* [\d.]+|Seal[^>]*>\w{32}|..(?=http://ns.adobe.com/xap/1.0/\0)"
)


def end_state(photos, home):
    with closing(sqlite3.connect(home / "catalog.sqlite")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    files = {name: TIMED.sub(b"", data) for name, (data, _) in snapshot(photos).items()}
    with Library(home) as library:
        found = [(result.path.name, result.labels) for result in library.search()]
        status = library.status()
        return files, found, status.pending, status.withheld, library.undo().removed


@pytest.mark.parametrize("layout", LAYOUTS)
def test_kill_9(layout, configure, home, photos, tmp_path, program, pytestconfig):
    """Half the kills come at a random time, and half at a random step. `--kills` sets how many."""
    if layout == "embedded":
        program("exiftool")
        configure("embed = true")
    looks = ["outdoor", "text", "unsure", "indoor"]
    files = [put(photos / f"{n}.jpg", looks[n % 4], n) for n in range(8)]
    for file in files if layout == "two sidecars" else files[::3]:
        save_lists(file, subject=["mine"])
        if layout == "two sidecars":
            shutil.copyfile(sidecar(file), file.with_suffix(".xmp"))

    def finish(command):
        child, steps = killing.start(command, home, photos)
        started = time.monotonic()
        child.join()
        assert child.exitcode == 0
        return steps.value, time.monotonic() - started

    rng = random.Random(layout)
    kills = -(-pytestconfig.getoption("--kills") // (len(LAYOUTS) * len(COMMANDS)))
    for command in COMMANDS:
        stage = tmp_path / f"before {command}"
        for folder in (photos, home):
            shutil.copytree(folder, stage / folder.name)
        (steps, seconds), expected, killed = finish(command), end_state(photos, home), 0

        while killed < kills:
            for folder in (photos, home):
                shutil.rmtree(folder)
                shutil.copytree(stage / folder.name, folder)
            step = rng.randint(1, steps) if killed % 2 == 0 else 0
            child, _ = killing.start(command, home, photos, step)
            child.join(None if step else rng.uniform(0, seconds))
            child.kill()
            child.join()
            assert child.exitcode in (0, -9)
            killed += child.exitcode != 0
            finish(command)
            assert end_state(photos, home) == expected, f"{command}, killed at step {step}"
