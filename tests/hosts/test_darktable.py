"""The Lua script in a real darktable, and what photoclass tells it."""

import itertools
import os
import signal
import subprocess
from contextlib import contextmanager, suppress
from urllib.parse import quote, unquote

import pytest
from filelock import FileLock

from photoclass_plugin.errors import PhotoclassError
from tests.looking import eventually, keywords, labels, names, run, sidecar
from tests.pictures import put

OUTDOOR, INDOOR = "photoclass|scene|outdoor", "photoclass|scene|indoor"
DOG, ANIMAL, MARKER = "photoclass|subject|animal|dog", "photoclass|subject|animal", "photoclass"

# Stands for the user: runs each file that the test puts there, and saves what it returns.
DRIVER = """
dt = require "darktable"
function image(name)
  for _, each in ipairs(dt.database) do
    if each.filename:find(name, 1, true) then return each end
  end
end
dt.control.dispatch(function()
  for number = 1, math.huge do
    local name = os.getenv("ORDERS") .. "/" .. number
    while not (loadfile(name) or dt.control.ending) do dt.control.sleep(50) end
    if dt.control.ending then return end
    local succeeded, result = pcall(loadfile(name))
    local file = io.open(name .. ".draft", "wb")
    file:write(succeeded and "ok " or "failed ", tostring(result)):close()
    os.rename(name .. ".draft", name .. ".done")
  end
end)
"""


class Darktable:
    def __init__(self, orders):
        self._orders, self._numbers = orders, itertools.count(1)

    def do(self, lua):
        order = self._orders / str(next(self._numbers))
        order.with_suffix(".new").write_text(lua, encoding="utf-8")
        order.with_suffix(".new").rename(order)
        eventually(order.with_suffix(".done").exists, seconds=240)
        outcome, _, result = order.with_suffix(".done").read_text("utf-8").partition(" ")
        assert outcome == "ok", result
        return result

    def tags(self, name):
        found = self.do(
            f"local all = '' for _, tag in ipairs(image('{name}'):get_tags()) do"
            " all = all .. tag.name .. '\\n' end return all"
        )
        return {tag for tag in found.splitlines() if not tag.startswith("darktable|")}

    def press_the_shortcut(self):
        self.do("dt.gui.action('lua/photoclass', 0, '', '', 1.0)")

    def wait(self, runs):
        """For the script to finish that often. Returns its last message."""
        log = self._orders / "log"

        def messages():
            return [line for line in log.read_text().splitlines() if "LUA photoclass: " in line]

        eventually(lambda: len(messages()) >= runs, seconds=240)
        return messages()[-1].partition("photoclass: ")[2]


@contextmanager
def running(config, orders):
    orders.mkdir()
    environment = {name: os.environ.get(name, "") for name in ("PATH", "PYTHONPATH")}
    environment |= dict.fromkeys(
        ("DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"), "disabled:"
    )
    environment |= {"HOME": str(orders), "ORDERS": str(orders), "LANG": "C.UTF-8"}
    command = [
        "xvfb-run",
        "-a",
        "darktable",
        "--configdir",
        config,
        "--disable-opencl",
        "-d",
        "lua",
    ]
    for setting in (
        "write_sidecar_files=on import",
        "performance_configuration_version_completed=99",
        "lua/_scripts_install/dont_show=TRUE",
    ):
        command += ["--conf", setting]
    with (orders / "log").open("wb") as log:
        options = {"stdout": log, "stderr": log, "start_new_session": True}
        with subprocess.Popen(command, env=environment, **options) as child:
            try:
                yield Darktable(orders)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGTERM)
                print((orders / "log").read_text())


def test_a_real_darktable_shows_the_tags_without_a_restart(library, home, tmp_path, program):
    for name in ("darktable", "xvfb-run", "xauth"):
        program(name)
    config, photos = tmp_path / "dark 'table' $HOME", tmp_path.resolve() / "photos"
    config.mkdir()
    (config / "luarc").write_text(DRIVER)
    assert run("darktable", "--config-dir", config).returncode == 0
    early = put(photos / "early 100% 'é' $(x).jpg", "outdoor")

    with running(config, tmp_path / "orders") as darktable:
        (home / "config.toml").write_text((good := (home / "config.toml").read_text()) + "\n?")
        darktable.do(f"dt.database.import([[{early}]]):attach_tag(dt.tags.create('Trips|Rome'))")
        darktable.do("image('early').rating = 4")
        assert "config.toml: not valid TOML" in darktable.wait(runs=1)
        (home / "config.toml").write_text(good)

        library.scan(photos)
        assert darktable.tags("early") == {"Trips|Rome"}
        darktable.do("dt.gui.selection({image('early')})")
        darktable.press_the_shortcut()
        assert darktable.wait(runs=2) == "images changed: 1"
        assert darktable.tags("early") == {"Trips|Rome", MARKER, OUTDOOR}

        late = put(photos / "late.jpg", "indoor")
        with FileLock(home / "scan.lock"):  # photoclass must wait, and the window must not.
            darktable.do(f"dt.database.import([[{late}]])")
            eventually((config / "photoclass.request").exists)
            assert darktable.do("dt.control.sleep(500) return dt.gui.current_view().id")
            assert darktable.tags("late") == set()
        darktable.wait(runs=3)
        assert darktable.tags("late") == {MARKER, INDOOR}

        darktable.do(f"image('late'):detach_tag(dt.tags.find('{INDOOR}'))")
        darktable.do(f"image('late'):attach_tag(dt.tags.find('{OUTDOOR}'))")
        library.label("scene:indoor", early)
        darktable.do("dt.gui.selection({image('early'), image('late')})")
        darktable.press_the_shortcut()
        darktable.wait(runs=4)
        assert darktable.tags("early") == {"Trips|Rome", MARKER, INDOOR}
        assert darktable.tags("late") == {MARKER, OUTDOOR}
        assert not library.scan().corrected
        assert labels(library, early)["scene"] == ("indoor", "confirmed")
        assert labels(library, late)["scene"] == ("outdoor", "confirmed")

        library.undo(everything=True, apply=True)
        darktable.do("dt.gui.selection({})")
        darktable.press_the_shortcut()
        darktable.wait(runs=5)
        assert (darktable.tags("early"), darktable.tags("late")) == ({"Trips|Rome"}, set())
        assert darktable.do("return image('early').rating") == "4"
        library.scan()
        assert keywords(early) == ["Trips|Rome"] and b'Rating="4"' in sidecar(early).read_bytes()


def exchange(library, photo, tags, duplicate=0):
    """As the script does it, in a darktable that writes no sidecars."""
    tags = set(tags)
    for _ in range(2):
        fields = ["1", str(duplicate), quote(os.fsencode(photo)), *map(quote, tags)]
        reply, _ = library.answer_darktable(("never\n" + "\t".join(fields)).encode())
        for change in reply.decode().split()[1:]:
            (tags.add if change[0] == "+" else tags.remove)(unquote(change[1:]))
    assert not reply
    return tags


@pytest.mark.parametrize("setting", ["xmp = true", "xmp = false"])
def test_edits_that_no_sidecar_carries_are_taken_too(library, configure, tmp_path, setting):
    configure(setting)
    photo, mine = put(tmp_path.resolve() / "a\tb.jpg", "outdoor"), {"photoclass|mine", "a/b"}
    assert exchange(library, photo, mine) == {*mine, MARKER, OUTDOOR}
    tags = exchange(library, photo, {*mine, MARKER, INDOOR, DOG})
    assert tags == {*mine, MARKER, INDOOR, DOG, ANIMAL}
    assert labels(library, photo)["scene"] == ("indoor", "confirmed")
    assert sidecar(photo).exists() == ("true" in setting)
    assert exchange(library, photo, tags - {DOG, ANIMAL}) == {*mine, MARKER, INDOOR}
    assert names(library, "dog") == []


def test_what_darktable_has_not_caught_up_with_is_no_edit(library, tmp_path):
    photo = put(tmp_path.resolve() / "a.jpg", "outdoor")
    old = exchange(library, photo, ())
    library.label("scene:indoor", photo)
    request = f"never\n1\t0\t{photo}\t{MARKER}\t{OUTDOOR}".encode()
    assert library.answer_darktable(request)[0]  # darktable quits before it makes the change.
    assert exchange(library, photo, old) == {MARKER, INDOOR}
    assert exchange(library, photo, old, duplicate=1) == {MARKER, INDOOR}
    assert exchange(library, photo, ()) == {MARKER, INDOOR}  # Imported anew.
    assert labels(library, photo)["scene"] == ("indoor", "confirmed")


def test_excluded_missing_and_broken_files_get_nothing(library, configure, tmp_path):
    configure("exclude = ['private']")
    private = put(tmp_path / "private/trip/a.jpg", "outdoor")
    (broken := tmp_path / "broken.jpg").write_bytes(b"no picture")
    for photo in (private, broken, tmp_path / "gone.jpg", tmp_path / "sky.fits"):
        assert exchange(library, photo, {"Mine"}) == {"Mine"} and not sidecar(photo).exists()
    with pytest.raises(PhotoclassError, match="Not a request"):
        library.answer_darktable(b"never\nnonsense")


def test_installing_twice_and_removing_leave_luarc_as_it_was(library, tmp_path):
    with pytest.raises(PhotoclassError, match="Start darktable once"):
        library.install_darktable(tmp_path / "none")
    (luarc := tmp_path / "luarc").write_bytes(
        before := b'require "tools/script_manager"\r\n-- \xe9'
    )
    for _ in range(2):
        script = library.install_darktable(tmp_path)
    assert luarc.read_bytes().count(b"photoclass.lua") == 1 and "@" not in script.read_text()
    library.install_darktable(tmp_path, remove=True)
    assert luarc.read_bytes() == before and not script.exists()


def test_removing_from_the_wrong_folder_is_no_success(library, tmp_path):
    with pytest.raises(PhotoclassError, match="not installed"):
        library.install_darktable(tmp_path, remove=True)
