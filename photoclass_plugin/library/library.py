"""The public Python API. Each method imports its use case, so that start-up stays quick."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self

from photoclass_plugin.folders import Home
from photoclass_plugin.library.warming import load_decoders_and_network
from photoclass_plugin.library.workspace import Workspace
from photoclass_plugin.records import Progress, no_progress

if TYPE_CHECKING:
    from photoclass_plugin.library.judge.classifying import Features
    from photoclass_plugin.library.judge.explaining import Explanation
    from photoclass_plugin.library.learn.learning import Learning
    from photoclass_plugin.library.learn.training import Training
    from photoclass_plugin.library.reports import Report
    from photoclass_plugin.library.review.queue import Queue
    from photoclass_plugin.library.search.searching import Terms
    from photoclass_plugin.library.status import Status
    from photoclass_plugin.records import Result
    from photoclass_plugin.research.evaluation.assessment import Evaluation
    from photoclass_plugin.research.evaluation.experiments import Experiments

File = str | os.PathLike[str]
Files = File | Iterable[File]


class Library:
    """One catalog with its config and models. Use it in a `with` block, or call `close`.

    `home` stands in for `$PHOTOCLASS_HOME`, and `model` for the config's setting.
    """

    def __init__(
        self,
        home: File | None = None,
        *,
        model: File | None = None,
        progress: Progress = no_progress,
    ) -> None:
        self.workspace = Workspace(Home.locate(home), model)
        self._progress = progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.workspace.close()

    def scan(self, folders: Files = (), *, dry_run: bool = False, restore: bool = False) -> Report:
        """Classifies what is new or changed, and writes catalog and XMP. Remembers its folders."""
        if not self.workspace.home.catalog_file.exists() and self.workspace.model == "default":
            self.workspace.workers.warm_up(load_decoders_and_network)  # Every picture will be new.
        from photoclass_plugin.library.scan.scanning import scan

        return scan(self.workspace, _several(folders), dry_run, restore, self._progress)

    def watch(
        self,
        folders: Files = (),
        *,
        stop: threading.Event | None = None,
        on_report: Callable[[Report], None] = lambda report: None,
    ) -> None:
        """Scans, then keeps watching until `stop` is set."""
        from photoclass_plugin.library.scan.watching import watch

        watch(
            self.workspace, _several(folders), stop or threading.Event(), on_report, self._progress
        )

    def forget(self, folder: File) -> None:
        """Stops scanning a folder. Its photos count as gone; their labels and XMP stay."""
        from photoclass_plugin.library.scan.roots import forget

        forget(self.workspace, folder)

    def classify(self, files: Files) -> Iterator[Result]:
        """Touches neither the catalog nor the files."""
        from photoclass_plugin.library.judge.classifying import classify

        return classify(self.workspace, _several(files))

    def features(self, files: Files, sets: str | Iterable[str] = "forests68") -> Iterator[Features]:
        from photoclass_plugin.library.judge.classifying import features

        return features(self.workspace, _several(files), [sets] if isinstance(sets, str) else sets)

    def explain(self, file: File) -> Explanation:
        """The votes, why each label was accepted or rejected, and what weighed most."""
        from photoclass_plugin.library.judge.explaining import explain

        return explain(self.workspace, file)

    def search(
        self,
        terms: Terms = (),
        *,
        limit: int | None = None,
        offset: int = 0,
        on_note: Callable[[str], None] = lambda note: None,
    ) -> Iterator[Result]:
        """Without a limit, `like:` and `about:` give the best hundred."""
        from photoclass_plugin.library.search.searching import search

        return search(self.workspace, terms, limit, offset, on_note)

    def label(self, label: str, files: Files) -> Report:
        """The owner's decision, as FACET:CLASS or FACET:none."""
        from photoclass_plugin.library.review.answering import label as give_label

        return give_label(self.workspace, label, _several(files), self._progress)

    def unlabel(self, facet: str, files: Files) -> Report:
        """Takes the owner's decision back, so that the model's guess stands again."""
        from photoclass_plugin.library.review.answering import unlabel

        return unlabel(self.workspace, facet, _several(files), self._progress)

    def queue(self, terms: Terms = (), *, limit: int = 20) -> Queue:
        """The questions whose answers would teach the most."""
        from photoclass_plugin.library.review.queue import review_queue

        return review_queue(self.workspace, terms, limit)

    def status(self) -> Status:
        from photoclass_plugin.library.status import status

        return status(self.workspace)

    def undo(self, terms: Terms = (), *, everything: bool = False, apply: bool = False) -> Report:
        """Previews taking back our XMP for a search, for everything, or else for the last run."""
        from photoclass_plugin.library.sync.undoing import undo

        return undo(self.workspace, terms, everything, apply, self._progress)

    def learn(self) -> Learning:
        """Adapts the models to the owner's answers, and applies those that prove better."""
        from photoclass_plugin.library.learn.learning import learn

        return learn(self.workspace, self._progress, again=True)

    def roll_back(self) -> Learning:
        """Returns to the model from before the last round of learning that was used."""
        from photoclass_plugin.library.learn.learning import roll_back

        return roll_back(self.workspace, self._progress)

    def train(self, labels: File, output: File, *, recipe: File = "default") -> Training:
        """Makes a model file from class folders or a CSV."""
        from photoclass_plugin.library.learn.training import train

        space = self.workspace
        return train(
            Path(labels),
            Path(output),
            recipe=os.fspath(recipe),
            home=space.home,
            network_folder=space.config.network_folder,
            progress=self._progress,
            max_error=space.config.max_error,
        )

    def evaluate(self, labels: File, *, report: File | None = None) -> Evaluation:
        """Measures the model in use on class folders or a CSV. `report` names an HTML file."""
        from photoclass_plugin.library.learn.evaluating import evaluate

        space = self.workspace
        return evaluate(
            Path(labels),
            model=space.panel().model,
            home=space.home,
            max_error=space.config.max_error,
            network_folder=space.config.network_folder,
            progress=self._progress,
            report=Path(report) if report else None,
        )

    def experiments(self, labels: File, *, report: File | None = None) -> Experiments:
        """Reruns both papers' experiments on class folders or a CSV."""
        from photoclass_plugin.library.learn.evaluating import run_experiments

        file = Path(report) if report else None
        return run_experiments(
            Path(labels), home=self.workspace.home, progress=self._progress, report=file
        )


def _several(files: Files) -> Iterable[File]:
    return [files] if isinstance(files, str | os.PathLike) else files
