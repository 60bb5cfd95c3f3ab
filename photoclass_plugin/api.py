"""The Python API. The commands and the page do everything through it."""

from __future__ import annotations

import copy
import os
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from photoclass_plugin import workflows
from photoclass_plugin.encoders.warming import load_decoders, load_decoders_and_network
from photoclass_plugin.folders import Home
from photoclass_plugin.records import Asked, Pile, Progress, Result, State, Terms, no_progress
from photoclass_plugin.reports import (
    Breakdown,
    Connection,
    Duplicates,
    FacetSummary,
    Grid,
    Learning,
    Question,
    Queue,
    Receipt,
    Report,
    Status,
    Thumbnail,
)
from photoclass_plugin.workflows.workspace import Workspace

if TYPE_CHECKING:
    from photoclass_plugin.classify.explaining import Explanation as Explanation
    from photoclass_plugin.classify.explaining import FacetExplanation as FacetExplanation
    from photoclass_plugin.research.evaluation.assessment import Evaluation as Evaluation
    from photoclass_plugin.research.evaluation.experiments import Experiments as Experiments
    from photoclass_plugin.research.evaluation.tables import Table as Table
    from photoclass_plugin.research.train import Training as Training
    from photoclass_plugin.workflows.inspect import Features as Features
    from photoclass_plugin.workflows.page import PageAccess as PageAccess

File = str | os.PathLike[str]
Files = File | Iterable[File]


def _ignore(_: object) -> None:
    pass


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
        self._space = Workspace(Home.locate(home), model, progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._space.close()

    def reporting_to(self, progress: Progress) -> Self:
        """The same library, with another listener for its progress."""
        other = copy.copy(self)
        other._space = self._space.reporting_to(progress)
        return other

    # Tagging

    def scan(
        self,
        folders: Files = (),
        *,
        dry_run: bool = False,
        restore: bool = False,
        update_keywords: bool = False,
    ) -> Report:
        """Classifies what is new or changed, and writes catalog and XMP. Remembers its folders."""
        if not self._space.home.catalog_file.exists() and self._space.wanted_model == "default":
            self._space.workers.warm_up(load_decoders_and_network)  # Every picture will be new.
        options = workflows.scan.Options(restore, update_keywords)
        return workflows.scan.scan(self._space, _several(folders), dry_run, options)

    def watch(
        self,
        folders: Files = (),
        *,
        stop: threading.Event | None = None,
        on_report: Callable[[Report], None] = _ignore,
    ) -> None:
        """Scans, then keeps watching until `stop` is set."""
        workflows.watch.watch(self._space, _several(folders), stop or threading.Event(), on_report)

    def subfolders(self, folder: File) -> list[Path]:
        """Those that a scan would go into."""
        return workflows.folders.subfolders(self._space, Path(folder))

    def count_files(self, folder: File) -> int:
        """How many a scan of the folder would find. Opens none of them, and writes nothing."""
        return workflows.folders.count_files(self._space, Path(folder))

    def forget(self, folder: File) -> None:
        """Stops scanning a folder. Its photos count as gone; their labels and XMP stay."""
        workflows.scan.forget(self._space, folder)

    def undo(self, terms: Terms = (), *, everything: bool = False, apply: bool = False) -> Report:
        """Previews taking back our XMP for a search, for everything, or else for the last run."""
        return workflows.undo.undo(self._space, terms, everything, apply)

    def service(
        self, system: str, folders: Files = (), options: Sequence[str] = ()
    ) -> tuple[str, str]:
        """A "systemd" or "launchd" unit that runs `watch` with `options`, and how to install it."""
        unit = workflows.service.unit(self._space.home, system, _several(folders), options)
        return unit, workflows.service.STEPS[system]

    def page_access(self) -> PageAccess:
        """The page's secret and port, which outlast a restart."""
        return workflows.page.PageAccess(self._space)

    # Photo programs

    def connect_immich(
        self, address: str | None = None, key: str | None = None, folders: Files = ()
    ) -> Connection:
        """Sets up tagging through Immich's API. Without arguments, checks what is set up."""
        return workflows.immich.connect(self._space, address, key, _several(folders))

    def sync_immich(self) -> Report:
        """One exchange, for a program that gives answers and runs no `watch`. It never waits."""
        return workflows.exporting.sync_immich(self._space)

    def install_darktable(self, config_dir: File | None = None, *, remove: bool = False) -> Path:
        """Puts our Lua script in darktable's config folder, or takes it out. Returns its path."""
        return workflows.darktable.install(self._space, config_dir, remove)

    def answer_darktable(self, request: bytes) -> tuple[bytes, Report]:
        """For that script: given what some images have, the tags to attach and detach."""
        return workflows.darktable.answer(self._space, request)

    # Looking at files, which touches neither them nor the catalog

    def classify(self, files: Files) -> Iterator[Result]:
        return workflows.inspect.classify(self._space, _several(files))

    def features(self, files: Files, sets: str | Iterable[str] = "forests68") -> Iterator[Features]:
        names = [sets] if isinstance(sets, str) else sets
        return workflows.inspect.features(self._space, _several(files), names)

    def explain(self, file: File) -> Explanation:
        """The votes, why each label was accepted or rejected, and what weighed most."""
        return workflows.inspect.explain(self._space, file)

    # Finding

    def search(
        self,
        terms: Terms = (),
        *,
        limit: int | None = None,
        offset: int = 0,
        on_note: Callable[[str], None] = _ignore,
    ) -> Iterator[Result]:
        """Without a limit, `like:` and `about:` give the best hundred."""
        return workflows.find.search(self._space, terms, limit, offset, on_note)

    def paths(
        self,
        terms: Terms = (),
        *,
        limit: int | None = None,
        on_note: Callable[[str], None] = _ignore,
    ) -> Iterator[str]:
        """The same photos as `search` gives, and much sooner for leaving out their labels."""
        return workflows.find.paths(self._space, terms, limit, on_note)

    def companions(self, files: Files) -> Iterator[tuple[str, list[str]]]:
        """Each file, with its sidecars and paired files: what has to be moved along with it."""
        return workflows.find.companions(self._space, _several(files))

    def duplicates(
        self,
        terms: Terms = (),
        kinds: str | Collection[str] = ("identical", "copy", "burst"),
        *,
        on_note: Callable[[str], None] = _ignore,
    ) -> Iterator[Duplicates]:
        """Groups among the matching photos, found as you go, each with the best first."""
        kinds = [kinds] if isinstance(kinds, str) else kinds
        return workflows.duplicates.groups(self._space, terms, kinds, on_note)

    def spare_files(
        self, terms: Terms = (), *, on_note: Callable[[str], None] = _ignore
    ) -> list[str]:
        """The identical files and copies that can go, with their companions."""
        return workflows.duplicates.spare(self._space, terms, on_note)

    def ids(self, terms: Terms = ()) -> list[int]:
        return workflows.browse.matching_ids(self._space, terms)

    def photos(self, ids: Collection[int]) -> list[Result]:
        return workflows.find.by_id(self._space, ids)

    def count(self, terms: Terms = ()) -> tuple[int, dict[tuple[str, str | None, State], int]]:
        """The matching photos, and their labels by facet, class and state."""
        return workflows.find.count(self._space, terms)

    def breakdown(self, terms: Terms = ()) -> Breakdown:
        """The matching photos by folder, year and label."""
        return workflows.browse.breakdown(self._space, terms)

    def covers(self) -> dict[tuple[str, str], int]:
        """By facet or subject key and class, the id of a photo that shows it well."""
        return workflows.browse.covers(self._space)

    def paths_of(self, ids: Iterable[int]) -> dict[int, str]:
        return workflows.browse.paths_of(self._space, ids)

    def original(self, photo_id: int) -> Path:
        """Raises FileError unless the file is there, and as the last scan saw it."""
        return workflows.browse.original(self._space, photo_id)

    def search_terms(self) -> list[str]:
        """For completion."""
        return workflows.find.known_terms(self._space)

    def thumbnail(self, photo_id: int, side: int, *, quick: bool = False) -> Thumbnail:
        """With `quick`, a camera's small preview will do until the sharp one has been made."""
        return self._space.thumbnails.get(photo_id, side, quick)

    def checksums(self, photo_ids: Collection[int]) -> dict[int, str]:
        """For caching thumbnails: a short text for each photo that changes when its bytes do."""
        return self._space.thumbnails.checksums(photo_ids)

    def prepare_thumbnails(self) -> None:
        """Starts the workers in the background."""
        self._space.workers.warm_up(load_decoders)

    def status(self) -> Status:
        return workflows.status.status(self._space)

    def model_details(self) -> dict[str, Any]:
        return workflows.status.model_details(self._space)

    # Answering

    def label(self, label: str, files: Files, *, negative: bool = False) -> Report:
        """The owner's decision, as FACET:CLASS or FACET:none. `negative` refuses a subject."""
        return workflows.answer.label(self._space, label, _several(files), negative)

    def unlabel(self, facet: str, files: Files) -> Report:
        """Takes the owner's decision back, so that the model's guess stands again."""
        return workflows.answer.unlabel(self._space, facet, _several(files))

    def answer(self, ids_by_label: Mapping[str, Iterable[int]], *, exact: bool = False) -> Receipt:
        """As `label`, for photos by their ids. `^subject:dog` refuses. `withdraw` takes it back.

        An `exact` answer reaches no copies, and skips the photos that its facet does not apply to.
        """
        return workflows.answer.answer(self._space, ids_by_label, exact)

    def spot_check(self, photo_id: int, facet: str, class_name: str | None) -> Receipt:
        """Counts towards the measured error, and is an exact answer. None is "either is fine"."""
        return workflows.answer.spot_check(self._space, (photo_id, facet), class_name)

    def withdraw(self, receipt: Receipt) -> Report:
        return workflows.answer.withdraw(self._space, receipt)

    def queue(self, terms: Terms = (), *, limit: int = 20, shown: Sequence[Asked] = ()) -> Queue:
        """The questions whose answers would teach the most, but for those already `shown`."""
        with workflows.ask.review_queue(self._space, terms, shown) as waiting:
            return waiting.most_telling(limit)

    def grid(
        self,
        terms: Terms = (),
        *,
        limit: int = 20,
        pile: Pile | None = None,
        shown: Sequence[Asked] = (),
    ) -> Grid:
        """Questions that share one facet and guess: `pile`, or else the commonest."""
        with workflows.ask.review_queue(self._space, terms, shown) as waiting:
            return waiting.grid(limit, pile)

    def suggestions(
        self, word: str, *, limit: int = 20, shown: Collection[int] = ()
    ) -> list[Result]:
        """The photos that may show a subject, the surest first, but for those already `shown`."""
        return workflows.browse.suggestions(self._space, word, limit, shown)

    def draw_spot_checks(self, count: int) -> list[Question]:
        return workflows.ask.draw_spot_checks(self._space, count)

    def queue_lengths(self) -> dict[str, dict[float, int]]:
        """By facet, how long the queue would be at other values of `max_error`."""
        return workflows.ask.queue_lengths(self._space)

    # Changing the models

    def facets(self, name: str | None = None) -> list[FacetSummary]:
        """All, or the one named, with each class's counts and measured figures."""
        return workflows.facet_list.summaries(self._space, name)

    def add_facet(
        self, name: str, classes: Sequence[str], words: bool | Mapping[str, str] = False
    ) -> None:
        workflows.facets.add(self._space, name, classes, words)

    def add_class(self, name: str, words: bool | str = False) -> None:
        """As FACET:CLASS. `words` may describe it."""
        workflows.facets.add_class(self._space, name, words)

    def add_subject(self, word: str, examples: Files = ()) -> Learning:
        """The photos with that keyword are examples too. With ten, the word is learnt at once."""
        return workflows.own_subjects.add_subject(self._space, word, _several(examples))

    def rename_facet(self, name: str, new: str) -> Report:
        """A facet or FACET:CLASS of the user's. Its answers, model and keywords follow."""
        return workflows.facets.change(self._space, name, new)

    def remove_facet(self, name: str) -> Report:
        """A facet or FACET:CLASS of the user's, with its answers and keywords."""
        return workflows.facets.change(self._space, name, None)

    def learn(self) -> Learning:
        """Adapts the models to the owner's answers, and applies those that prove better."""
        return workflows.retrain.learn(self._space, asked=True)

    def roll_back(self) -> Learning:
        """Returns to the models from before the last training run that changed any."""
        return workflows.retrain.roll_back(self._space)

    def take_back_weak_tags(self, facet: str) -> Report:
        """Returns to the queue what the threshold raised by spot checks would now reject."""
        return workflows.relabel.reapply_thresholds(self._space, [facet])

    def restart_spot_checks(self, facet: str) -> Report:
        return workflows.relabel.restart_spot_checks(self._space, facet)

    # Research

    def train(
        self, labels: File, output: File | None = None, *, recipe: File = "default"
    ) -> Training:
        """Makes a model file from class folders or a CSV: by default, among the user's models."""
        from photoclass_plugin.research.train import train

        file = Path(output or self._space.home.models / f"{Path(labels).resolve().stem}.npz")
        return train(Path(labels), file, recipe=os.fspath(recipe), **self._research_settings())

    def evaluate(self, labels: File, *, report: File | None = None) -> Evaluation:
        """Measures the model in use on class folders or a CSV. `report` names an HTML file."""
        from photoclass_plugin.research.evaluate import evaluate

        model, file = self._space.models().model, Path(report) if report else None
        return evaluate(Path(labels), model=model, report=file, **self._research_settings())

    def experiments(self, labels: File, *, report: File | None = None) -> Experiments:
        """Reruns both papers' experiments on class folders or a CSV."""
        from photoclass_plugin.research.evaluate import run_experiments

        space, file = self._space, Path(report) if report else None
        return run_experiments(Path(labels), home=space.home, progress=space.progress, report=file)

    def _research_settings(self) -> dict[str, Any]:
        space, config = self._space, self._space.config
        settings = {"max_error": config.max_error, "network_folder": config.network_folder}
        return {"home": space.home, "progress": space.progress, **settings}


def _several(files: Files) -> Iterable[File]:
    return [files] if isinstance(files, str | os.PathLike) else files
