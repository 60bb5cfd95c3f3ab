"""The models learnt from the owner's answers, and the one record of which models are active.

These are files beside the catalog, so that `classify` needs no catalog and they outlive one.
"""

import json
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.folders import private_folder, replacing
from photoclass_plugin.records import OWN_MODEL, digest

KEPT_RUNS = 10

Learnt = dict[str, str]
"""File names by key: a digest of the improved model's identity, or "own:" and a facet's name."""
Taught = dict[str, list[str]]
"""By facet, the answers that a model was learnt from."""


@dataclass
class ActiveRecord:
    source: str | None = None
    """The model that the catalog was last scanned with: a shipped one's name, or a path."""
    identity: str = ""
    """Of that model, before any learning."""
    max_error: float | None = None
    """As last applied to the catalog."""
    history: list[Learnt] = field(default_factory=lambda: [{}])
    """What was learnt, after each training run. The last is in use."""
    minimum_thresholds: dict[str, dict[str, float]] = field(default_factory=dict)
    """By model identity and facet, the confidence that spot checks demand of new tags."""
    paused: list[str] = field(default_factory=list)
    """The facets that were rolled back. They learn again only when the user asks."""
    unfinished_change: list[str | None] = field(default_factory=list)
    """A rename or removal of a facet or class that has yet to reach everything."""

    @property
    def learnt(self) -> Learnt:
        return self.history[-1]


class ModelStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._record_file = folder / "active.json"

    def record(self) -> ActiveRecord:
        try:
            fields = _read_json(self._record_file)
            return ActiveRecord(**fields if "history" in fields else self._from_files() | fields)
        except (ValueError, TypeError) as error:
            raise PhotoclassError(
                f"{self._record_file} is damaged: {error}. Delete it, and scan again."
            ) from None

    @contextmanager
    def updating(self) -> Iterator[ActiveRecord]:
        """Changes to the record take effect together, as the block ends."""
        from filelock import FileLock

        with FileLock(private_folder(self.folder) / "active.lock"):
            before, record = self.record(), self.record()
            yield record
            if record != before:
                record.history = [each for each, _ in groupby(record.history)][-KEPT_RUNS - 1 :]
                _write_json(self._record_file, asdict(record))
                if record.history != before.history:
                    for name in {file.name for file in self._files()} - files_in(record.history):
                        for suffix in (".npz", ".json"):
                            (self.folder / name).with_suffix(suffix).unlink(missing_ok=True)

    def save(
        self, definition: object, write: Callable[[Path], None], identity: str, taught: Taught
    ) -> str:
        """Returns the new file's name. It is not in use until the record names it."""
        with self.updating() as record:  # Without a record, every file would count as in use.
            _write_json(self._record_file, asdict(record))
        number = max((int(file.stem.split("-")[1]) for file in self._files()), default=0) + 1
        file = self.folder / f"learnt-{number:06}-{digest(definition)}.npz"
        _write_json(file.with_suffix(".json"), {"identity": identity, "taught": taught})
        write(file)
        return file.name

    def taught(self, name: str) -> Taught:
        about = self._about(name)
        if "facet" in about:  # As in a home of catalog 0001.
            return {about["facet"]: about.get("taught", [])}
        return about.get("taught", {})

    def identity(self, name: str) -> str:
        from photoclass_plugin.models.files import load_model
        from photoclass_plugin.models.own_facet import OwnFacet

        load = OwnFacet.load if _is_own(self.folder / name) else load_model
        return self._about(name).get("identity") or load(self.folder / name).identity

    def _about(self, name: str) -> dict[str, Any]:
        return _read_json((self.folder / name).with_suffix(".json"))

    def _from_files(self) -> dict[str, Any]:
        """Without a record, as in a home of catalog 0001, the newest files are in use."""
        history: list[Learnt] = [{}]
        for file in self._files():
            facet = next(iter(self.taught(file.name)), "")
            key = OWN_MODEL + facet if _is_own(file) else file.stem.split("-")[2]
            history.append(history[-1] | {key: file.name})
        return {
            "history": history,
            "minimum_thresholds": _read_json(self.folder / "tightened.json"),
        }

    def _files(self) -> list[Path]:
        return sorted(self.folder.glob("learnt-[0-9]*-*.npz"))


def was_fitted_to(name: str, definition: object) -> bool:
    return name.endswith(f"-{digest(definition)}.npz")


def files_in(history: list[Learnt]) -> set[str]:
    return {name for learnt in history for name in learnt.values()}


def without_files(history: list[Learnt], files: Collection[str]) -> list[Learnt]:
    """As if these had never been learnt: what was in use before each stays in use."""
    kept: list[Learnt] = [{}]
    for learnt in history:
        earlier = {key: kept[-1][key] for key in learnt.keys() & kept[-1].keys()}
        kept.append(earlier | {key: name for key, name in learnt.items() if name not in files})
    return kept[1:]


def _is_own(file: Path) -> bool:
    return zipfile.is_zipfile(file) and zipfile.Path(file, "head.npy").exists()


def _read_json(file: Path) -> dict[str, Any]:
    return json.loads(file.read_bytes()) if file.exists() else {}


def _write_json(file: Path, value: object) -> None:
    with replacing(file) as draft:
        draft.write(json.dumps(value).encode())
