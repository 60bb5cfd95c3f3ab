import json
import re
from pathlib import Path

import lxml.html
import pytest
from PIL import Image

from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.research.evaluate import run_experiments
from tests.evaluation.conftest import COLOURS, write_labels

SCENES = dict(zip(COLOURS, ("indoor", "outdoor", "close-up"), strict=True))


@pytest.fixture(scope="module")
def run(folder, cache_home, test_images):
    steps = []
    rows = [(path, SCENES[name]) for path, name in test_images]
    for path, name in rows[::2]:
        Image.open(path).save(path.with_suffix(".bmp"))
        rows.append((path.with_suffix(".bmp"), name))
    labels = write_labels(folder / "experiments.csv", rows, "scene")
    done = run_experiments(
        labels, home=cache_home, progress=lambda *s: steps.append(s), report=folder / "papers.html"
    )
    tables = {table.title.split(":")[0]: table for study in done.studies for table in study.tables}
    return done, tables, steps


def test_table_8_sums_up_the_confusion_matrices(run):
    _, tables, _ = run
    for summary, number in zip(tables["Table 8"].rows, (3, 4, 6, 7), strict=True):
        matrix = tables[f"Table {number}"].rows
        diagonal = [row[1 + index] for index, row in enumerate(matrix)]
        assert summary[1:] == pytest.approx(diagonal, nan_ok=True)
    assert [sum(row[1:]) for row in tables["Table 5"].rows] == pytest.approx([1, 1, 1])


def test_copies_are_neither_trained_nor_tested_on(run):
    done, _, _ = run
    assert "18 images to train and 18 to test" in done.studies[0].method
    assert "18 left out" in done.notes[0]


def test_published_figures_stand_only_beside_the_papers_own_classes(run, folder):
    _, tables, _ = run
    assert tables["Table 4"].published_rows[0] == ["", "(88.1%)", "(5.0%)", "(6.9%)"]
    assert not tables["Direct tree"].published
    page = lxml.html.parse(folder / "papers.html")
    assert len(page.xpath("//div[starts-with(h3, 'Table 8')]//td/span")) == 12
    assert tables["Table 2"].rows[-1][:2] == ["All", 68]


def test_the_docs_map_every_heading_that_names_a_paper(run, folder):
    page = lxml.html.parse(folder / "papers.html")
    named = [title for title in page.xpath("//h3/text()") if re.search(r"[FP], |Table|Fig", title)]
    docs = (Path(__file__).parents[2] / "docs/papers.md").read_text(encoding="utf-8")
    assert len(named) > 20
    assert [title for title in named if re.split(r":| \(", title)[0] not in docs] == []
    assert not page.xpath("//img[@src='data:,']")


def test_one_step_and_two_both_learn(run):
    means = {row[0]: row[-1] for row in run[1]["Direct against hierarchical"].rows}
    assert {"Direct", "Hierarchical"} < means.keys() and min(means.values()) > 0.5


def test_colour_is_worth_more_than_edges_for_telling_colours_apart(run):
    alone = {row[0]: row[2] for row in run[1]["The classes' mean accuracy"].rows}
    assert alone["hsv_moments"] > alone["edge_directions"] + 0.2
    assert "camera" not in alone


def test_progress_ends_at_its_total(run):
    _, done, total = run[2][-1]
    assert done == total


def test_json_and_the_report_hold_every_table(run, folder):
    done, tables, _ = run
    studies = json.loads(json.dumps(done.as_json(), allow_nan=False))["studies"]
    titles = [table["title"] for study in studies for table in study["tables"]]
    page = lxml.html.parse(folder / "papers.html")
    assert len(titles) == len(tables) and set(titles) < set(page.xpath("//h3/text()"))


def test_too_few_labels_are_refused_before_any_image_is_read(cache_home, tmp_path):
    labels = write_labels(tmp_path / "few.csv", [(f"{n}.png", c) for n, c in enumerate(COLOURS)])
    with pytest.raises(PhotoclassError, match="too few examples"):
        run_experiments(labels, home=cache_home)
