import numpy as np
import pytest
from PIL import Image

from photoclass_plugin.folders import Home
from photoclass_plugin.research.train import train

COLOURS = {"<b>red": (170, 90, 90), "$green$": (90, 170, 90), "_青": (90, 90, 170)}


def paint(folder, count, seed):
    """Noisy colour fields, in classes that overlap a little and have awkward names."""
    random = np.random.default_rng(seed)
    for name, colour in COLOURS.items():
        (folder / str(seed)).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            field = random.normal(random.normal(colour, 25), 30, (12, 16, 3)).clip(0, 255)
            file = folder / str(seed) / f"{list(COLOURS).index(name)} & {number}.png"
            Image.fromarray(field.astype(np.uint8)).save(file)
            yield file, name


def write_labels(file, rows, heading="colour"):
    lines = [f"path,{heading}", *(f"{path},{name}" for path, name in rows)]
    file.write_text("\n".join(lines), encoding="utf-8")
    return file


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("evaluation")


@pytest.fixture(scope="package")
def cache_home(folder):
    return Home.locate(folder / "home")


@pytest.fixture(scope="package")
def test_images(folder):
    return list(paint(folder, 12, seed=1))


@pytest.fixture(scope="package")
def model_file(folder, cache_home):
    labels = write_labels(folder / "train.csv", paint(folder, 20, seed=0))
    train(labels, folder / "colours.npz", recipe="forests-paper", home=cache_home)
    return folder / "colours.npz"
