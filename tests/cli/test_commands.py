import json
import os
import plistlib
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from photoclass_plugin.cli.main import app
from tests.looking import COMMAND, run, sidecar
from tests.pictures import put


@pytest.fixture
def photos(hue_library, tmp_path):
    folder = tmp_path.resolve() / "photos"
    for look in ("outdoor", "unsure", "text"):
        put(folder / f"{look}.jpg", look)
    return folder


def invoke(*words, status=0):
    done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def objects(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_scan_says_what_happened_and_what_to_do_next(photos):
    (photos / "bad\x1b[2J.jpg").write_text("no")
    done = invoke("scan", photos, status=1)
    assert done.stdout == ""
    for words in ("Classified 3 images", "1 outdoor, 1 for review", "`photoclass review`"):
        assert words in done.stderr
    assert r"bad\x1b[2J.jpg: " in done.stderr


def test_json_follows_the_contract(photos):
    files = [photos / "unsure.jpg", photos / "text.jpg", photos / "lost.jpg"]
    unsure, text, lost = objects(invoke("classify", "--json", *files, status=1))
    scene = {"class": "outdoor", "confidence": 0.7, "state": "review"}
    assert (unsure["path"], unsure["error"]) == (str(files[0]), None)
    assert scene.items() <= unsure["labels"]["scene"].items()
    assert unsure["labels"]["scene"]["shares"] == {"indoor": 0.3, "outdoor": 0.7, "close-up": 0}
    assert list(text["labels"]) == ["kind"]
    assert (lost["labels"], lost["error"]) == ({}, "No such file or directory")

    invoke("scan", photos)
    assert objects(invoke("search", "--json", "state:review"))[0]["labels"] == unsure["labels"]
    assert objects(invoke("status", "--json"))[0]["review"] == 1


def test_features(photos):
    (found,) = objects(invoke("features", "--set", "forests68", "--json", photos / "outdoor.jpg"))
    assert len(found["features"]) == 68
    assert found["features"]["hue_mean"] == pytest.approx(0.65, abs=0.01)
    (camera,) = objects(invoke("features", "--set", "camera", "--json", photos / "outdoor.jpg"))
    assert None in camera["features"].values()


def test_search_label_status_and_undo(photos):
    invoke("scan", photos)
    invoke("label", "scene:outdoor", photos / "unsure.jpg")
    both = [str(photos / "outdoor.jpg"), str(photos / "unsure.jpg")]
    assert invoke("search", "outdoor").stdout.splitlines() == both
    assert invoke("search", "outdoor", "-0", "--limit", "1").stdout == both[0] + "\0"
    assert ["outdoor", "1", "1", "0"] in map(str.split, invoke("status").stdout.splitlines())
    assert "Would remove" in invoke("undo", "--all").stdout
    assert sidecar(both[0]).exists()
    assert "photoclass|scene|outdoor: 2" in invoke("undo", "--all", "--yes").stdout
    assert sorted(os.listdir(photos)) == ["outdoor.jpg", "text.jpg", "unsure.jpg"]


def test_what_cannot_run_exits_with_2_and_no_traceback(photos):
    done = run("search", "colour:red")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("Unknown search field 'colour'. Choose from: kind, scene")


def test_a_closed_pipe_is_quiet(photos):
    invoke("scan", photos)
    reader, writer = os.pipe()
    os.close(reader)
    for words in (["search"], ["features", *[photos / "text.jpg"] * 20]):
        done = subprocess.run([*COMMAND, *words], stdout=writer, stderr=subprocess.PIPE)
        assert (done.returncode, done.stderr) == (0, b"")
    os.close(writer)


@pytest.mark.parametrize("redirection", [">&-", "2>&-", "<&- >&- 2>&-", "2>/dev/full"])
def test_the_work_is_done_without_standard_streams(photos, redirection):
    script = f'"$@" scan "$0" {redirection} && "$@" search {redirection}'
    done = subprocess.run(["sh", "-c", script, photos, *COMMAND], capture_output=True)
    assert (done.returncode, b"Traceback" in done.stderr) == (0, False)
    assert b"Found" not in done.stdout and sidecar(photos / "outdoor.jpg").exists()


def test_output_to_a_full_disk_is_a_fault(photos):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*COMMAND, "status"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (2, b"No space left on device\n")


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "scan" in done.stdout and "typer" in imported
    assert not imported & {"numpy", "sqlalchemy", "pydantic", "rich.console"}


def test_the_shell_completes_commands_and_classes(photos):
    def completions(line):
        asked = {"_PHOTOCLASS_COMPLETE": "complete_bash", "COMP_WORDS": line}
        return run(env=os.environ | asked | {"COMP_CWORD": str(line.count(" "))}).stdout.split()

    assert completions("photoclass sc") == ["scan"]
    assert completions("photoclass search out") == ["outdoor"]
    assert completions("photoclass search state : r") == ["review"]


def test_service_units_keep_odd_folder_names_whole(tmp_path):
    folder = str(tmp_path / 'my "100%" $photos')
    agent = plistlib.loads(invoke("service", "--system", "launchd", folder).stdout_bytes)
    assert agent["ProgramArguments"][-2:] == ["watch", folder]
    unit = invoke("service", "--system", "systemd", folder).stdout
    assert r'my \x22100%%\x22 $$photos"' in unit
