"""Results for files, without the catalog and without writing anything."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from photoclass_plugin.catalog.labels import Verdicts, labels_of
from photoclass_plugin.encoders.extraction import NETWORKS, Extractor, expand_groups
from photoclass_plugin.errors import FileError, cause_of
from photoclass_plugin.features.groups import feature_names
from photoclass_plugin.library.judge.panel import Guesses, Panel
from photoclass_plugin.library.judge.scoring import take_guesses
from photoclass_plugin.library.judge.verdicts import settle
from photoclass_plugin.library.scan.describing import describe, regular_file_status
from photoclass_plugin.library.scan.examining import Examiner, Finding, in_order
from photoclass_plugin.library.scan.roots import Paths, without_sidecars
from photoclass_plugin.library.workspace import Workspace
from photoclass_plugin.records import Result


@dataclass(frozen=True)
class Features:
    path: Path
    features: dict[str, float | None] = field(default_factory=dict)
    """None for a camera value that the file lacks."""
    error: str | None = None

    def as_json(self) -> dict[str, object]:
        return {"path": str(self.path), "error": self.error, "features": self.features}


def classify(space: Workspace, files: Paths) -> Iterator[Result]:
    panel = space.panel()
    for finding in examine_files(space, without_sidecars(files)):
        labels = {} if finding.error else labels_of(judge(panel, finding)[1])
        taken = finding.description.fingerprint.taken if finding.description else None
        yield Result(Path(finding.path), labels, finding.error, taken=taken)


def examine_files(space: Workspace, files: Paths) -> Iterator[Finding]:
    """With the vectors that a scan stores, those for classes by words included."""
    panel = space.panel()
    groups = [*panel.model.groups, *({"words"} & panel.versions.keys())]
    extractor = Extractor.prepare(groups, panel.config.network_folders)
    return Examiner(panel, extractor, space.workers).examine(map(os.path.abspath, files))


def judge(panel: Panel, finding: Finding) -> tuple[Guesses, Verdicts]:
    (guesses,), verdicts = panel.guess([finding.vectors]), Verdicts()
    take_guesses(verdicts, guesses, panel)
    settle(verdicts, panel.facets)
    return guesses, verdicts


def features(space: Workspace, files: Paths, sets: Iterable[str]) -> Iterator[Features]:
    extractor = Extractor.prepare(expand_groups(sets), space.config.network_folders)

    def measure(path: str) -> Features:
        try:
            regular_file_status(path)
            vectors = space.workers.submit(describe, path, extractor, False).result().vectors
        except (FileError, OSError) as error:
            return Features(Path(path), error=cause_of(error))
        named: dict[str, float | None] = {}
        for group, vector in vectors.items():
            numbered = (f"{group}_{at}" for at in range(len(vector)))
            names = numbered if group in NETWORKS else feature_names(group)
            values = (value if value == value else None for value in vector.tolist())
            named |= dict(zip(names, values, strict=True))
        return Features(Path(path), named)

    return in_order(space.workers, measure, map(os.path.abspath, without_sidecars(files)))
