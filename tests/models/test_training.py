"""From image files to a model file, through the real workers and cache."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from photoclass_plugin.encoders.extraction import Extractor
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.folders import Home
from photoclass_plugin.media.decode import load
from photoclass_plugin.media.picture import Picture
from photoclass_plugin.models.files import load_model
from photoclass_plugin.research.labelled_vectors import labelled_vectors
from photoclass_plugin.research.train import train
from photoclass_plugin.research.training.augmentation import make_variant

COLOURS = {"red": (200, 40, 40), "blue": (40, 40, 200)}


def paint(path, colour, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    blocks = np.random.default_rng(seed).uniform(0.3, 1, (6, 8, 1)) * COLOURS[colour]
    Image.fromarray(blocks.astype(np.uint8)).resize((200, 150), Image.Resampling.NEAREST).save(path)
    return path


@pytest.fixture
def labels(tmp_path):
    for seed in range(16):
        colour = list(COLOURS)[seed % 2]
        paint(tmp_path / "colour" / colour / f"{seed}.png", colour, seed)
    return tmp_path / "colour"


def test_class_folders_become_a_model_despite_a_bad_file(labels, tmp_path):
    (labels / "red/bad.jpg").write_text("no image")
    recipe = tmp_path / "recipe.toml"
    recipe.write_text('groups = ["hsv_moments@centre", "camera", "semantic"]\ntrees = 5')
    done = train(labels, tmp_path / "mine.npz", recipe=recipe, home=Home.locate(), max_error=0.4)
    assert [path.name for path, _ in done.failed] == ["bad.jpg"]
    assert [(each.class_name, each.images) for each in done.figures] == [("blue", 8), ("red", 8)]
    assert min(each.accuracy for each in done.figures) > 0.8
    model = load_model(tmp_path / "mine.npz")
    new = Extractor.prepare(model.groups).vectors(load(paint(tmp_path / "new.png", "red", 99)))
    (guesses,) = model.guess({group: vector[None] for group, vector in new.items()})
    assert (model.name, guesses["colour"].class_name) == ("mine", "red")


def test_missing_files_are_named_when_too_few_are_left(tmp_path):
    rows = [f"{number}.jpg,{'ab'[number % 2]}" for number in range(20)]
    (tmp_path / "labels.csv").write_text("\n".join(["path,letter", *rows]))
    with pytest.raises(PhotoclassError, match=r"20 of 20 images could not be read.*0\.jpg"):
        train(tmp_path / "labels.csv", tmp_path / "x.npz", recipe="pictorial", home=Home.locate())


def test_a_model_never_replaces_another_sort_of_file(labels):
    with pytest.raises(PhotoclassError, match="is no model file"):
        train(labels, labels / "red/0.png", recipe="pictorial", home=Home.locate())


def test_vectors_are_cached_by_content_group_and_version(tmp_path):
    home, file = Home.locate(), paint(tmp_path / "a.png", "red", 0)

    def skin(*more):
        found = labelled_vectors([tmp_path / "gone.png", file], ["skin", *more], home=home)
        assert found.kept == [1]
        return found.variants["plain"]["skin"].item()

    def tamper(change):
        with closing(sqlite3.connect(home.cache / "training.sqlite")) as cache, cache:
            cache.execute(f"UPDATE vector SET {change}")

    real = skin()
    tamper(f"data = x'{np.float32(7).tobytes().hex()}'")
    file = file.rename(tmp_path / "b.png")
    assert skin("texture") == 7
    tamper("group_version = 0")
    assert skin() == real


@pytest.mark.parametrize("shape", [(240, 320), (1, 1), (320, 1)])
@pytest.mark.parametrize("variant", ["preview", "reframed"])
def test_variants_are_no_larger_and_always_the_same(shape, variant):
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    picture = Picture(pixels, "decode", shape[1], shape[0], None, {})
    made = make_variant(picture, variant).pixels
    assert made.size and max(made.shape[:2]) <= (160 if variant == "preview" else 288)
    assert np.array_equal(made, make_variant(picture, variant).pixels)
