"""What every workflow hands to its steps: config, catalog, models, workers and locks."""

import copy
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from photoclass_plugin.config import Config, load_config
from photoclass_plugin.folders import Home, private_folder
from photoclass_plugin.models.store import ModelStore
from photoclass_plugin.records import Facet, Progress, no_progress

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from photoclass_plugin.catalog.database import Catalog
    from photoclass_plugin.models.active import ActiveModels
    from photoclass_plugin.search.thumbnails import Thumbnails
    from photoclass_plugin.workers import Workers

Part = TypeVar("Part")


class Workspace:
    """Opens each part on first use, and again when another process has changed its files."""

    def __init__(
        self, home: Home, model: str | os.PathLike[str] | None, progress: Progress = no_progress
    ) -> None:
        self.home, self.progress, self.store = home, progress, ModelStore(home.models)
        self.chosen_model = os.fspath(model) if model else None
        self._parts: dict[str, tuple[object, Any]] = {}
        self._opening = threading.RLock()

    def reporting_to(self, progress: Progress) -> Self:
        """Shares every part with this one."""
        other = copy.copy(self)
        other.progress = progress
        return other

    @property
    def config(self) -> Config:
        return self._part("config", self.config_stamp(), lambda: load_config(self.home.config_file))

    @property
    def catalog(self) -> "Catalog":
        from photoclass_plugin.catalog.database import Catalog

        return self._part("catalog", None, lambda: Catalog(self.home.catalog_file, self.progress))

    @property
    def workers(self) -> "Workers":
        from photoclass_plugin.workers import Workers

        return self._part("workers", None, lambda: Workers(self.config.workers))

    @property
    def thumbnails(self) -> "Thumbnails":
        from photoclass_plugin.search.thumbnails import Thumbnails

        parts = (self.catalog, self.workers, self.home.cache)
        return self._part("thumbnails", parts, lambda: Thumbnails(*parts))

    @property
    def wanted_model(self) -> str:
        """As the caller or the config says: a shipped one's name, or a file's path."""
        name = self.chosen_model or self.config.model
        if name.lower() in ("default", "pictorial"):
            return name.lower()
        base = Path() if self.chosen_model else self.home.config_file.parent
        return str((base / Path(name).expanduser()).resolve())

    def models(self, source: str | None = None) -> "ActiveModels":
        """The wanted model, or `source`, with all that has been learnt."""
        from photoclass_plugin.models.active import ActiveModels

        name, config, record = source or self.wanted_model, self.config, self.store.record()
        state = (name, config, _stamp(Path(name)), record.learnt, record.minimum_thresholds)
        return self._part("models", state, lambda: ActiveModels(name, config, self.store, record))

    def catalog_models(self) -> "ActiveModels":
        """Those that the catalog was last scanned with, for work on its stored labels."""
        _ = self.catalog  # Opening an old catalog moves its choice of model to the record.
        return self.models(None if self.chosen_model else self.store.record().source)

    def model_facets(self) -> Sequence[Facet]:
        """Those of the catalog's models, without loading one if it can be helped."""
        from photoclass_plugin.catalog.facets import Classes

        with self.catalog.read() as db:
            return Classes(db).model_facets or self.models().model.facets

    def facets(self) -> list[Facet]:
        """The models', the user's, and what photos still have of those taken out of the config."""
        from photoclass_plugin.catalog.own_facets import with_left_overs

        defined = self.config.with_own_facets(self.model_facets())
        with self.catalog.read() as db:
            return with_left_overs(db, defined)

    def lock(self, job: str) -> "BaseFileLock":
        """Held across processes, and freed by the system if its holder is killed."""
        from filelock import FileLock

        file = private_folder(self.home.data) / f"{job}.lock"
        return self._part(job + " lock", None, lambda: FileLock(file, poll_interval=0.005))

    @contextmanager
    def scan_lock(self) -> Iterator[None]:
        """One scan or training run at a time. The active models change only under this lock."""
        from filelock import Timeout

        while True:
            with suppress(Timeout):
                held = self.lock("scan").acquire(timeout=0.3, poll_interval=0.05)
                break
            self.progress("Waiting for another scan", 0, None)
        with held:
            yield

    def is_scanning(self) -> bool:
        """In any process."""
        from filelock import Timeout

        with suppress(Timeout), self.lock("scan").acquire(blocking=False):
            return False
        return True

    def is_upgraded(self) -> bool:
        """Whether an earlier version's labels are left. A sample tells, as this has to be quick."""
        from photoclass_plugin.catalog import photos
        from photoclass_plugin.models.checksum import shipped_checksum

        with self.catalog.read() as db:
            sample = photos.spread(db, 16)
        return not all(photo.classified_by.startswith(shipped_checksum()) for photo in sample)

    def config_stamp(self) -> object:
        """Differs once the config has been edited."""
        return _stamp(self.home.config_file)

    def close(self) -> None:
        if "workers" in self._parts:
            self._parts.pop("workers")[1].shutdown()
        if "catalog" in self._parts:
            self.catalog.close()

    def _part(self, name: str, state: object, make: Callable[[], Part]) -> Part:
        with self._opening:
            if name not in self._parts or self._parts[name][0] != state:
                self._parts[name] = (state, make())
            return self._parts[name][1]


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size
    return None
