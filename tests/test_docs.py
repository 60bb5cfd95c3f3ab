"""The docs' examples run, and the docs name all there is."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer

from photoclass_plugin import Library
from photoclass_plugin.cli.main import app
from photoclass_plugin.config import Config, Words, load_config
from tests.looking import COMMAND, run
from tests.pictures import put

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", text(name), re.DOTALL)


@pytest.fixture
def pictures(tmp_path, monkeypatch, configure):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setenv("BROWSER", "true")
    put(tmp_path / "Pictures/a.jpg", "outdoor", taken="2024-05-01 12:00:00")
    put(tmp_path / "Pictures/kitchen.jpg", "unsure")


def test_the_readmes_commands_run(pictures):
    lines = "".join(blocks("README.md", "sh"))
    commands = [shlex.split(words) for words in re.findall(r"photoclass ([^#\n]+)", lines)]
    said = {}
    for words in commands:
        if words[0] in ("review", "watch"):
            with subprocess.Popen([*COMMAND, *words], stderr=subprocess.PIPE, text=True) as child:
                assert any("Ctrl-C stops" in line for line in child.stderr)
                child.terminate()
                assert child.wait() == 0
        else:
            done = run(*words)
            assert done.returncode == 0, done.stderr
            said[words[0]] = done.stdout
    assert said["search"].strip().endswith("a.jpg") and "Would remove" in said["undo"]


def test_the_clean_up_leaves_no_orphan(pictures, tmp_path, program):
    for name in ("xargs", "mkdir", "mv"):
        program(name)
    folder = tmp_path.resolve() / "Pictures"
    shot = put(folder / "old ones/Screenshot_20220105-101500.jpg", "graphic")
    shot.with_name(shot.name + ".json").write_text("{}")
    shutil.copy(folder / "a.jpg", shot.with_name("a.jpg"))
    assert run("scan", folder).returncode == 0
    script = f'set -e\nphotoclass() {{ {shlex.join(COMMAND)} "$@"; }}\n'
    subprocess.run(
        [program("sh"), "-c", script + "".join(blocks("docs/cleanup.md", "sh"))], check=True
    )
    moved = sorted(file.name for file in (tmp_path / "Clutter").rglob("*.*") if file.is_file())
    assert moved == [shot.name + end for end in ("", ".json", ".xmp")] + ["a.jpg", "a.jpg.xmp"]
    assert list(shot.parent.iterdir()) == [] and (folder / "a.jpg.xmp").exists()


def test_the_api_pages_examples_run(pictures):
    script = "\n".join(blocks("docs/api.md", "python"))
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("2 classified, 1 written")


def test_the_example_config_names_every_setting_with_its_default(tmp_path):
    example = text("config.example.toml")
    assert load_config(ROOT / "config.example.toml") == Config()
    uncommented = re.sub(r"^# (?=\w+ = )", "", example, flags=re.MULTILINE)
    settings = tomllib.loads(uncommented)
    assert settings.keys() == Config.model_fields.keys()
    assert settings["words"].keys() == Words.model_fields.keys()
    assert Config.model_validate(settings | {"words": {"enabled": True}}).facets
    assert [
        name for name in settings if not re.search(rf"`\[?{name}", text("docs/config.md"))
    ] == []


def test_every_command_option_and_method_is_documented():
    manual = text("docs/use.md")
    for name, command in typer.main.get_command(app).commands.items():
        assert f"`photoclass {name}" in manual
        options = [o for each in command.params for o in each.opts if o.startswith("--")]
        assert [option for option in options if option not in manual] == []
    methods = [name for name in vars(Library) if not name.startswith("_") and name != "close"]
    assert [name for name in methods if f"`{name}(" not in text("docs/api.md")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    assert page.name == "README.md" or f"docs/{page.name}" in text("README.md")
