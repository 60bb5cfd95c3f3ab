import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "fuzz", settings.get_profile("quick"), max_examples=10**6, derandomize=False
)
settings.load_profile("quick")

SHARED = Path(__file__).resolve().parents[2] / "shared"
DEBIAN_PACKAGES = {
    **dict.fromkeys(["cp", "mkdir", "mv"], "coreutils"),
    "xargs": "findutils",
    "exiftool": "libimage-exiftool-perl",
    "darktable-cli": "darktable",
    "xvfb-run": "xvfb",
    "dbus-run-session": "dbus-daemon",
    "Rscript": "r-cran-rpart",
    "setpriv": "util-linux",
    "convert": "imagemagick",
    "tiffcp": "libtiff-tools",
    "heif-enc": "libheif-examples",
}


def pytest_addoption(parser):
    parser.addoption(
        "--words", action="store_true", help="also test search by words (downloads 813 MB)"
    )
    parser.addoption("--digikam", action="store_true", help="also test with a real digiKam")
    parser.addoption("--no-skips", action="store_true", help="fail any test that skips")
    parser.addoption("--kills", type=int, default=18, help="how often test_kill_9 kills")


def pytest_collection_modifyitems(config, items):
    for name in ("words", "digikam"):
        if not config.getoption(name):
            left_out = [item for item in items if item.get_closest_marker(name)]
            config.hook.pytest_deselected(items=left_out)
            items[:] = [item for item in items if item not in left_out]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test may reach the catalog of the person who runs it."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("PHOTOCLASS_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "corpus").is_dir():
        pytest.skip("needs the test images in ../shared: docs/architecture.md says how to get them")
    return SHARED


@pytest.fixture(scope="session")
def program():
    """Finds an outside program, or skips the test."""

    def find(name):
        package = DEBIAN_PACKAGES.get(name, name)
        return shutil.which(name) or pytest.skip(f"needs {name}: apt install {package}")

    return find


@pytest.fixture(scope="session")
def hue_model_file(tmp_path_factory):
    from photoclass_plugin.models.files import save_model
    from tests.pictures import hue_model

    file = tmp_path_factory.mktemp("model") / "hues.npz"
    save_model(hue_model(), file)
    return file


@pytest.fixture
def configure(home, hue_model_file):
    """Writes a config with the model of tests/pictures.py, and any further lines."""

    def write(*lines):
        text = "\n".join([f"model = '{hue_model_file}'", *lines])
        (home / "config.toml").write_text(text, encoding="utf-8")

    write()
    return write


@pytest.fixture(scope="session")
def warm_workers():
    from photoclass_plugin.workers import Workers

    with Workers(1) as workers:
        yield workers


@pytest.fixture
def hue_library(configure, warm_workers, monkeypatch):
    """All of these share one real worker, as starting it takes longer than most tests."""
    from photoclass_plugin import Library
    from photoclass_plugin.workflows.workspace import Workspace

    monkeypatch.setattr(Workspace, "workers", warm_workers)
    with Library() as library:
        yield library
