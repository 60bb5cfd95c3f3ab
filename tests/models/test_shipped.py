"""The shipped models, on images that they were not trained on."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from photoclass_plugin.encoders.extraction import Extractor
from photoclass_plugin.media.decode import load
from photoclass_plugin.models.files import SHIPPED, SHIPPED_FOLDER, load_model
from photoclass_plugin.research.training.augmentation import make_variant
from photoclass_plugin.research.training.labels import SHIPPED_CLASSES, read_labels
from photoclass_plugin.research.training.recipes import load_recipe


def guesses(name, paths, variant="plain"):
    model = load_model(name)
    extractor = Extractor.prepare(model.groups)
    rows = [extractor.vectors(make_variant(load(path), variant)) for path in paths]
    return model.guess({group: np.array([row[group] for row in rows]) for group in model.groups})


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_model_is_as_its_recipe_says(name):
    model, recipe = load_model(name), load_recipe(name)
    assert {facet.name: facet.classes for facet in model.facets} == SHIPPED_CLASSES
    assert [facet.only_for for facet in model.facets] == [None, ("kind", "photo")]
    assert (model.name, model.previews) == (name, recipe.previews)
    for part in model.parts:
        settings = recipe.settings(part.facet.name)
        assert (part.inputs, part.forest.n_trees) == (settings.groups, settings.trees)
    assert ("semantic" in model.groups) == (name == "default")


def test_they_are_small():
    assert sum(file.stat().st_size for file in SHIPPED_FOLDER.iterdir()) < 5_000_000


def test_default_can_write_every_keyword_and_pictorial_no_scene():
    assert all(max(each.values()) < 1 for each in load_model("default").thresholds(0.02).values())
    assert min(load_model("pictorial").thresholds(0.02)["scene"].values()) == np.inf


@pytest.mark.parametrize("name", SHIPPED)
def test_a_page_a_chart_and_a_blank(name, tmp_path):
    page, chart, blank = (Image.new("RGB", (600, 800), "white") for _ in range(3))
    words = np.array(["a", "forest", "of", "pruned", "trees", "may", "refuse", "to", "answer"])
    for line in range(36):
        text = " ".join(np.random.default_rng(line).choice(words, 17))
        ImageDraw.Draw(page).text((60, 70 + 18 * line), text, "black", font_size=13)
    for start, end, colour in ((0, 130, "red"), (130, 210, "gold"), (210, 360, "teal")):
        ImageDraw.Draw(chart).pieslice((60, 160, 540, 640), start, end, colour)
    paths = [tmp_path / f"{number}.png" for number in range(3)]
    for image, path in zip((page, chart, blank), paths, strict=True):
        image.save(path)
    found = guesses(name, paths)
    assert [image and image["kind"].class_name for image in found] == ["text", "graphic", {}]


@pytest.mark.parametrize("variant", ["plain", "preview"])
def test_default_tags_scenes_of_a_source_that_it_did_not_learn_them_from(shared, variant):
    examples = read_labels(shared / "corpus/labels.csv").examples
    houses = [example for example in examples if example.source == "houses"][::3]
    thresholds = load_model("default").thresholds(0.02)["scene"]
    scenes = [image["scene"] for image in guesses("default", [h.path for h in houses], variant)]
    tags = [
        guess.class_name in house.classes["scene"]
        for guess, house in zip(scenes, houses, strict=True)
        if guess.confidence >= thresholds[guess.class_name]
    ]
    assert len(tags) >= 0.9 * len(houses) and all(tags)
