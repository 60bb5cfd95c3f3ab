import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import typer
from PIL import Image
from typer.testing import CliRunner

from photoclass_plugin.api import Library
from photoclass_plugin.cli import explain as command
from photoclass_plugin.forest.estimator import ForestClassifier
from photoclass_plugin.forest.rejection import LocalRule
from photoclass_plugin.models.calibration import LEVELS, Calibration
from photoclass_plugin.models.files import save_model
from photoclass_plugin.models.head import Head
from photoclass_plugin.models.model import UNRELIABLE, FacetModel, Model
from photoclass_plugin.models.own_facet import OwnFacet
from photoclass_plugin.models.store import ModelStore
from photoclass_plugin.records import Facet, digest


def explain(file, model, max_error=0.02):
    with Library(model=file.with_name("changed.npz")) as library:
        save_model(model, file.with_name("changed.npz"))
        Path(os.environ["PHOTOCLASS_HOME"], "config.toml").write_text(f"max_error = {max_error}")
        return library.explain(file)


def part(facet, group, rows, bounds):
    """Five trees that each tell the two rows apart."""
    estimator = ForestClassifier(n_trees=5, pruning="none", bootstrap=False, random_state=0)
    forest = estimator.fit(np.array(rows * 5), [0, 1] * 5).forest_
    return FacetModel(facet, (group,), forest, Calibration(np.array([bounds, bounds])))


# Coloured images are photos, sure from 80% of the vote. Scenes are never within 2% error.
KIND = part(
    Facet("kind", ("photo", "text")),
    "colouredness",
    [[1, 0], [0, 0]],
    np.where(LEVELS < 0.8, 0.3, 0.01),
)
SCENE = part(
    Facet("scene", ("close-up", "outdoor"), ("kind", "photo")),
    "skin",
    [[1], [0]],
    np.full(len(LEVELS), 0.095),
)
MODEL = Model("small", (KIND, SCENE), previews=False)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explained")
    shade = np.kron(np.random.default_rng(0).uniform(0.5, 1, (12, 16, 1)), np.ones((8, 8, 1)))
    for name, pixels in {
        "face": shade * (241, 172, 135),
        "page": shade * (255, 255, 255),
        "blank": np.zeros((96, 128, 3)),
    }.items():
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{name}.png")
    (folder / "broken.jpg").write_bytes(b"no picture")
    save_model(MODEL, folder / "small.npz")
    return folder


@pytest.fixture
def library(files, home):
    with Library(model=files / "small.npz") as library:
        yield library


def run(files, name, *options):
    app = typer.Typer()
    app.command()(command.explain)
    arguments = [str(files / name), "--model", str(files / "small.npz"), *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def outcomes(explanation):
    return {
        name: (facet.guess.class_name, facet.guess.confidence, facet.state)
        for name, facet in explanation.facets.items()
        if facet.state
    }


def assert_agrees_with_classify(library, path):
    found = library.explain(path)
    (result,) = library.classify(path)
    labels = result.labels.items()
    assert outcomes(found) == {name: (x.class_name, x.confidence, x.state) for name, x in labels}
    assert found.error == result.error
    return found


def test_the_command_gives_votes_reasons_and_features(files):
    result = run(files, "face.png")
    assert result.exit_code == 0
    text = " ".join(result.stdout.split())
    for expected in (
        f"Judged by the model {MODEL.identity}.",
        "kind: photo, accepted Votes of 5 trees: photo 5, text 0",
        "Its confidence, 100%, reaches the threshold for photo, 80%.",
        "+50.0 share of coloured pixels: high (100%; the trees divide at about 50%)",
        "scene: close-up, for review",
        "close-up is never accepted",
        "within max_error (2%). It would take max_error = 0.1.",
    ):
        assert expected in text


def test_the_command_s_json(files):
    found = json.loads(run(files, "face.png", "--json").stdout)
    kind, scene = found.pop("facets").values()
    assert (found["path"], found["error"], found["blank"]) == (str(files / "face.png"), None, False)
    assert (kind["state"], kind["threshold"], kind["shares"]["photo"]) == ("accepted", 0.8, 1)
    assert (scene["state"], scene["threshold"]) == ("review", None)
    assert [(each["feature"], each["weight"]) for each in scene["features"]] == [
        ("skin_share", 0.5)
    ]


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("page.png", 0, "scene: does not apply. It is for kind:photo only, and this is kind:text."),
        ("blank.png", 0, "The frame is blank"),
        ("missing.jpg", 1, "missing.jpg: No such file"),
    ],
)
def test_the_command_says_why_there_is_no_label(files, name, status, words):
    result = run(files, name)
    assert result.exit_code == status
    assert words in (result.stderr if status else result.stdout)


def test_it_agrees_with_classify_and_writes_nothing(library, files, home):
    before = sorted(files.iterdir())
    for name in ("face.png", "page.png", "blank.png", "broken.jpg", "."):
        assert_agrees_with_classify(library, files / name)
    assert sorted(files.iterdir()) == before
    assert not any(home.iterdir())


def test_it_follows_the_config_the_learnt_model_and_spot_checks(library, files, home):
    (home / "config.toml").write_text("max_error = 0.1")  # What the reason above advises.
    swapped = part(SCENE.facet, "skin", [[0], [1]], SCENE.calibration.bounds[0])
    learnt, store = MODEL.with_part(swapped), ModelStore(home / "models")
    name = store.save(MODEL.identity, lambda file: save_model(learnt, file), learnt.identity, {})
    with store.updating() as record:
        record.history.append({digest(MODEL.identity): name})
        record.minimum_thresholds[MODEL.identity] = {"kind": 0.95}
    found = assert_agrees_with_classify(library, files / "face.png")
    assert found.model == learnt.identity
    assert outcomes(found)["scene"] == ("outdoor", 1, "accepted")
    assert "photo, 95%. Spot checks raised it" in found.facets["kind"].reason


def test_a_split_vote_is_under_the_threshold(files):
    rows = np.random.default_rng(1).random((60, 2))
    forest = ForestClassifier(n_trees=20, pruning="none", random_state=0).fit(rows, [0, 1] * 30)
    unanimous_only = Calibration(np.array([np.where(LEVELS < 1, 0.3, 0.01)] * 2))
    unsure = replace(KIND, forest=forest.forest_, calibration=unanimous_only)
    kind = explain(files / "face.png", model=MODEL.with_part(unsure)).facets["kind"]
    assert kind.state == "review"
    assert f"{kind.guess.confidence:.0%}, is under the threshold" in kind.reason


def test_a_refusal_is_named_and_holds_back_the_scene_s_keyword(files):
    doubtful = MODEL.with_part(replace(KIND, local_rule=LocalRule(threshold=1.1)))
    kind, scene = explain(files / "page.png", model=doubtful, max_error=0.1).facets.values()
    assert (kind.state, scene.state) == ("review", "accepted")
    assert UNRELIABLE in kind.reason
    assert scene.reason.endswith("No keyword is written while kind is under review.")


def test_the_default_model_and_an_own_facet_on_a_camera_s_photo(shared, home):
    photo = shared / "wild/camera/Canon_EOS_450D.jpg"
    (home / "config.toml").write_text('[facets.pet]\nclasses = ["cat"]')
    weights = np.zeros((769, 2), np.float32)
    weights[-1] = np.log([0.3, 0.7])
    store, pet = ModelStore(home / "models"), Facet("pet", ("cat",))
    name = store.save("pet", OwnFacet(pet, "semantic", Head(weights)).save, "own:pet", {})
    with store.updating() as record:
        record.history.append({"own:pet": name})
    with Library() as library:
        found = assert_agrees_with_classify(library, photo)
    heaviest = found.facets["kind"].influences[0]
    assert heaviest.feature.startswith("semantic_")
    assert "the content" in heaviest.words
    text = " ".join(run(photo.parent, photo.name, "--model", "default").stdout.split())
    assert "pet: none, for review Probabilities: cat 30%, none 70%" in text
    assert "a fixed rule" in text
