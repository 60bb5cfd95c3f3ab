"""Each feature on a catalogued library, as a whole command and through the API."""

import os
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from timing import command, seconds, table, usage

from photoclass_plugin import Library
from photoclass_plugin.catalog.database import EVERYTHING
from photoclass_plugin.classify.predicting import apply_thresholds, classify_stored
from photoclass_plugin.folders import Home
from photoclass_plugin.records import no_progress
from photoclass_plugin.workflows.workspace import Workspace

BARE_WALK = """
import os, sys
for top, _, names in os.walk(sys.argv[1]):
    for name in names:
        os.stat(os.path.join(top, name))
"""


def report(home: Path, count: int, files: bool, words: bool) -> None:
    rows = _features(home, files, words)
    table(f"{count:,} photos", ["Feature", "Command, s", "API, s"], rows)
    if files:
        table("Rescanning them unchanged", ["", "Figure"], _rescan(home))


def report_new_settings(home: Path, count: int) -> None:
    """Last, since it replaces the made-up labels. XMP is left pending."""
    with closing(Workspace(Home.locate(home), None)) as space:
        settings = home.joinpath("config.toml").read_text()
        home.joinpath("config.toml").write_text("max_error = 0.01\n" + settings)
        threshold = seconds(lambda: apply_thresholds(space.catalog, space.models()), 1)
        with closing(sqlite3.connect(space.home.catalog_file)) as db, db:
            db.execute("UPDATE photos SET classified_by = ''")
        rescore = seconds(
            lambda: classify_stored(space.catalog, space.models(), EVERYTHING, no_progress), 1
        )
    rows = [["A new max_error", threshold], ["Rescoring from stored vectors", rescore]]
    table(f"New settings for {count:,} photos, without XMP writes", ["", "s"], rows)


def _features(home: Path, files: bool, words: bool) -> Iterator[list[object]]:
    photo = str(home.parent / "photos/seeds/00001.jpg")
    folder = f"path:{home.parent / 'photos/0001'}"
    searches = [["outdoor"], ["state:review"], ["text"], ["taken:2005-02", "^indoor"], [folder]]
    searches += [["dog", "beach"], ["dog", "sunset", "2005"]]
    searches += [["taken-"], [f"like:{photo}"], *([["about:dog on a beach"]] if words else [])]
    with Library(home) as library:
        features: dict[str, tuple[list[str], Callable[[], object]]] = {
            "status": (["status"], library.status)
        }
        for terms in searches:
            name = " ".join(term.split("/")[0] for term in terms)
            features[f"search {name} --limit 100"] = (
                ["search", *terms, "--limit", "100"],
                lambda terms=terms: list(library.search(terms, limit=100)),
            )
        features |= {
            "classify": (["classify", photo], lambda: list(library.classify(photo))),
            "features": (["features", photo], lambda: list(library.features(photo))),
            "explain": (["explain", photo], lambda: library.explain(photo)),
            "label": (["label", "indoor", photo], lambda: library.label("indoor", photo)),
            "undo, preview": (["undo"], library.undo),
        }
        if files:
            features["search, listing all"] = (["search"], lambda: sum(1 for _ in library.search()))
            features["scan, nothing changed"] = (["scan"], library.scan)
        yield ["--help", seconds(lambda: command(home, "--help"), 5), ""]
        for name, (words_typed, call) in features.items():
            yield [name, seconds(lambda typed=words_typed: command(home, *typed)), seconds(call)]


def _rescan(home: Path) -> Iterator[list[object]]:
    walk = [sys.executable, "-c", BARE_WALK, os.fspath(home.parent / "photos")]
    bare = seconds(lambda: subprocess.run(walk, check=True), 5)
    ours = seconds(lambda: command(home, "scan"), 5)
    yield ["A bare walk that stats each file, s", bare]
    yield ["scan, as a multiple of that", ours / bare]
    yield ["Its peak memory, MB", usage(home, "scan").parent_mb]
