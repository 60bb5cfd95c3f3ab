from pathlib import Path

import pytest

from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.features.groups import feature_names
from photoclass_plugin.research.training.recipes import NAMED, Settings, load_recipe


def load(folder, text):
    (file := folder / "recipe.toml").write_text(text, encoding="utf-8-sig")
    return load_recipe(file)


def test_the_papers_recipes_are_as_published():
    forests, single = load_recipe("forests-paper"), load_recipe("pictorial-paper")
    assert sum(len(feature_names(group)) for group in forests.groups(["scene"])) == 68
    assert (forests.general.trees, forests.general.features_per_split) == (25, 1)
    assert (single.general.trees, single.general.bootstrap) == (1, False)
    assert [name for name in NAMED if load_recipe(name).previews] == ["default"]


def test_a_file_changes_its_base_and_a_facets_table_changes_that(tmp_path):
    recipe = load(tmp_path, 'Trees = 7\ngroups = ["skin@centre"]\n[facets.Scene]\ntrees = 3')
    assert [recipe.settings(facet).trees for facet in ("kind", "scene", "other")] == [7, 3, 7]
    assert recipe.groups(["kind", "scene"]) == ("skin@centre",)
    assert recipe.settings("kind").library_mix and not recipe.settings("scene").library_mix


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tress = 3", "Did you mean trees"),
        ("trees = 0", "trees: .*greater"),
        ('criterion = "entropy"', "'gini' or 'deviance'"),
        ('groups = ["wavelet"]', "wavelets"),
        ('based_on = "forest"', "Choose from: default"),
        ("priors = [1, 2]", "a positive number for each class"),
        ("facets = 3", "one table for each facet"),
        ("[facets.kind]\npreviews = true", "facets.kind: Unknown setting"),
        ("trees = ", "not valid TOML"),
    ],
)
def test_a_bad_recipe_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(PhotoclassError, match=cause):
        load(tmp_path, text)


def test_an_unknown_name_lists_the_recipes():
    with pytest.raises(PhotoclassError, match="forests-paper"):
        load_recipe("forest")


def test_every_setting_is_documented():
    page = (Path(__file__).parents[2] / "docs/training.md").read_text(encoding="utf-8")
    assert [name for name in Settings.model_fields if f"`{name}`" not in page] == []
