"""Results for files, without the catalog and without writing anything."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from photoclass_plugin.classify.accepting import take_guesses
from photoclass_plugin.classify.explaining import Explanation, explain_facets, explain_subjects
from photoclass_plugin.encoders.extraction import FRAMES, Extractor, expand_groups
from photoclass_plugin.encoders.networks import NETWORKS
from photoclass_plugin.errors import FileError
from photoclass_plugin.export.xmp.user_metadata import read_user_metadata
from photoclass_plugin.features.groups import feature_names
from photoclass_plugin.ingest.extracting import FileReader, PhotoFile
from photoclass_plugin.labels import PhotoLabels
from photoclass_plugin.models.active import ActiveModels, Guesses
from photoclass_plugin.paths import Paths, without_sidecars
from photoclass_plugin.records import Label, Result
from photoclass_plugin.workflows.workspace import Workspace


@dataclass(frozen=True)
class Features:
    path: Path
    features: dict[str, float | None] = field(default_factory=dict)
    """None for a camera value that the file lacks."""
    error: str | None = None

    def as_json(self) -> dict[str, object]:
        return {"path": str(self.path), "error": self.error, "features": self.features}


def classify(space: Workspace, files: Paths) -> Iterator[Result]:
    models = space.models()
    for file in _read(
        space, models.versions, models.model.previews, without_sidecars(files), models
    ):
        if file.extracted:
            path, picture = Path(file.path), file.extracted.fingerprint
            taken = picture.taken
            with suppress(FileError, OSError):
                taken = read_user_metadata(path, taken).taken
            sizes = {"size": file.size, "width": picture.width, "height": picture.height}
            yield Result.of(
                path, _label(models, file)[1], taken=taken, duration=picture.duration, **sizes
            )
        else:
            yield Result(Path(file.path), error=file.error)


def explain(space: Workspace, path: str | os.PathLike[str]) -> Explanation:
    models = space.models()
    (file,) = _read(space, models.versions, models.model.previews, [path], models)
    heading = Path(file.path), models.model.identity, models.config.max_error
    if file.extracted is None:
        return Explanation(*heading, error=file.error)
    guesses, labels = _label(models, file)
    facets = explain_facets(models, file.vectors, guesses, labels)
    subjects = explain_subjects(models, Result.of(heading[0], labels).subjects, guesses)
    return Explanation(*heading, None, file.extracted.source, not facets, facets, subjects)


def features(space: Workspace, files: Paths, sets: Iterable[str]) -> Iterator[Features]:
    read = _read(space, expand_groups(sets), False, without_sidecars(files))
    return (Features(Path(file.path), dict(_named_values(file)), file.error) for file in read)


def _read(
    space: Workspace,
    groups: Iterable[str],
    previews: bool,
    files: Paths,
    models: ActiveModels | None = None,
) -> Iterator[PhotoFile]:
    reader = FileReader(
        Extractor.prepare(groups, space.config), space.workers, previews, models=models
    )
    return reader.read(map(os.path.abspath, files))


def _label(models: ActiveModels, file: PhotoFile) -> tuple[Guesses, dict[str, Label]]:
    (guesses,), photo = models.guess([file.vectors], [file.facts]), PhotoLabels()
    take_guesses(photo, guesses, models)
    return guesses, photo.resolve(models.facets)


def _named_values(file: PhotoFile) -> Iterator[tuple[str, float | None]]:
    for group, vector in file.vectors.items():
        if group == FRAMES:
            continue
        numbered = (f"{group}_{at}" for at in range(len(vector)))
        names = numbered if group in NETWORKS else feature_names(group)
        yield from zip(names, (v if v == v else None for v in vector.tolist()), strict=True)
