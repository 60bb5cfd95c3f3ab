import json
import shutil
from dataclasses import replace

import lxml.html
import numpy as np
import pytest
import typer
from PIL import Image
from typer.testing import CliRunner

from photoclass_plugin.api import Library
from photoclass_plugin.cli import evaluate as commands
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.models.files import load_model
from photoclass_plugin.research.evaluate import evaluate
from tests.evaluation.conftest import COLOURS, write_labels

RED, GREEN, BLUE = COLOURS


@pytest.fixture
def measure(model_file, cache_home, tmp_path):
    def run(rows, heading="colour", **options):
        labels = write_labels(tmp_path / "labels.csv", rows, heading)
        return evaluate(labels, model=model_file, home=cache_home, **options)

    return run


def test_the_figures_are_those_of_classify(measure, test_images, model_file, home):
    (home / "config.toml").write_text("max_error = 0.4")
    with Library(model=model_file) as library:
        results = [result.as_json() for result in library.classify([p for p, _ in test_images])]
    pairs = [(n, r["labels"]["colour"]) for (_, n), r in zip(test_images, results, strict=True)]
    found = measure(test_images, max_error=0.4).as_json()["facets"]["colour"]
    for true, row in found["confusion"].items():
        assert row == {c: sum((n, got["class"]) == (true, c) for n, got in pairs) for c in COLOURS}
    wrong = [name != got["class"] for name, got in pairs if got["state"] == "accepted"]
    assert found["accuracy"] > 0.7
    assert found["accepted"] == pytest.approx(len(wrong) / 36, abs=1e-4)
    assert found["wrong_tags"] == pytest.approx(sum(wrong) / len(wrong), abs=1e-4)


def test_either_label_of_a_borderline_image_is_no_wrong_tag(measure, test_images):
    rows = [(path, f"{RED}|{GREEN}|{BLUE}") for path, _ in test_images]
    found = measure(rows, max_error=0.4).as_json()["facets"]["colour"]
    assert found["accuracy"] < 0.5
    assert (found["accuracy_either_label"], found["wrong_tags"]) == (1, 0)
    assert found["classes"][GREEN]["accuracy"] is None


def test_what_cannot_be_judged_is_named_and_the_rest_goes_on(measure, test_images, tmp_path):
    (first, name), (other, _) = test_images[:2]
    Image.new("RGB", (40, 40), "red").save(tmp_path / "flat.png")
    rows = [(first, name), (shutil.copy(first, tmp_path / "copy.png"), name), (other, "mauve")]
    done = measure([*rows, ("gone.png", name), ("flat.png", name)], max_error=0.5)
    assert [path.name for path, _ in done.failed] == ["gone.png"]
    assert "mauve" in done.notes[0] and "Identical" in done.notes[1]
    colour = done.facets["colour"]
    assert colour.refusals == [None, "a blank frame"] and not colour.accepted[1]


def test_a_facet_under_another_name_is_known_by_its_classes(measure, test_images):
    assert list(measure(test_images, heading="test-set").facets) == ["colour"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [([("a.png", "cat")], r"labels have colour \(cat\)"), ([("a.png", RED)], "No image could be")],
)
def test_labels_with_nothing_to_judge_are_refused(measure, rows, message):
    with pytest.raises(PhotoclassError, match=message):
        measure(rows)


@pytest.mark.parametrize("name", ["labels.csv", ".", "nowhere/report.html"])
def test_a_report_replaces_nothing_but_a_report(measure, test_images, tmp_path, name):
    with pytest.raises(PhotoclassError, match="report"):
        measure(test_images, report=tmp_path / name)
    assert (tmp_path / "labels.csv").read_text(encoding="utf-8").startswith("path")


def test_the_report_stands_alone_and_keeps_names_as_text(measure, test_images, tmp_path):
    mislabelled = [(test_images[0][0], BLUE), *test_images[1:]]
    measure(mislabelled, report=tmp_path / "report.html")
    page = lxml.html.parse(tmp_path / "report.html").getroot()
    assert len(page.xpath("//svg")) == 4
    for plot in page.xpath("//svg"):
        assert set(COLOURS) <= set(plot.xpath(".//text/text()"))
    assert RED in page.xpath("//th/text()") and not page.xpath("//th/b | //script")
    assert all(link.startswith(("#", "data:image/jpeg")) for link in page.xpath("//@src | //@href"))
    assert "1/0 & 0.png" in page.xpath("//div[starts-with(h3, 'Misclassified')]//img/@alt")
    assert len(page.xpath("//div[starts-with(h3, 'Rejected')]//img")) == 24


def test_importance_is_that_of_the_training_set(measure, test_images, model_file):
    recorded = load_model(model_file).parts[0].importance
    found = measure(test_images[:2]).facets["colour"].outcomes.importance
    assert found.masked.any() and np.array_equal(found.by_class, recorded.by_class)


def test_a_model_without_importance_shows_its_own_splits(
    model_file, cache_home, test_images, tmp_path
):
    model = load_model(model_file)
    older = model.with_part(replace(model.parts[0], importance=None))
    assert older.identity == model.identity
    labels, report = write_labels(tmp_path / "labels.csv", test_images), tmp_path / "report.html"
    evaluate(labels, model=older, home=cache_home, report=report)
    titles = " ".join(lxml.html.parse(report).xpath("//h3/text()"))
    assert "without surrogates" in titles and "masked" not in titles


@pytest.mark.filterwarnings("error")
def test_a_report_on_one_image(measure, test_images, tmp_path):
    measure(test_images[:1], report=tmp_path / "report.html")
    assert "nan" not in lxml.html.parse(tmp_path / "report.html").xpath("string(//table)")


def test_the_command_prints_tables_or_json(model_file, cache_home, test_images, tmp_path):
    app = typer.Typer()
    app.command()(commands.evaluate)
    labels = write_labels(tmp_path / "labels.csv", [*test_images, ("gone.png", RED)])
    runner = CliRunner(env={"PHOTOCLASS_HOME": str(cache_home.data)})
    plain, as_json = (
        runner.invoke(app, [str(labels), "--model", str(model_file), *more])
        for more in ([], ["--json"])
    )
    found = json.loads(as_json.stdout)["facets"]["colour"]
    assert plain.exit_code == as_json.exit_code == 1 and "gone.png" in plain.stderr
    assert found["images"] == 36 and found["rejection"][0]["accuracy"] == found["accuracy"]
    assert ["All", "36", f"{found['accuracy']:.1%}"] in [
        line.split()[:3] for line in plain.stdout.splitlines()
    ]
