"""Where photoclass keeps its own files."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import platformdirs

APP = "photoclass"


@dataclass(frozen=True)
class Home:
    """The folders of one library's config, catalog and trained models, and of its caches."""

    config_file: Path
    data: Path
    cache: Path

    @classmethod
    def locate(cls, folder: str | os.PathLike[str] | None = None) -> "Home":
        """All in `folder` or `$PHOTOCLASS_HOME`, or else in the platform's usual places."""
        if chosen := folder or os.environ.get("PHOTOCLASS_HOME"):
            root = Path(chosen).expanduser().absolute()
            return cls(root / "config.toml", root, root / "cache")
        usual = platformdirs.PlatformDirs(APP, appauthor=False)
        return cls(
            usual.user_config_path / "config.toml",
            usual.user_data_path,
            usual.user_cache_path / "library",
        )

    @property
    def is_chosen(self) -> bool:
        """As opposed to the platform's usual places."""
        return self.cache == self.data / "cache"

    @property
    def catalog_file(self) -> Path:
        return self.data / "catalog.sqlite"

    @property
    def immich_key(self) -> Path:
        """Not beside the config, which people share and keep in git."""
        return self.data / "immich.key"

    @property
    def page_file(self) -> Path:
        return self.data / "page.json"

    @property
    def models(self) -> Path:
        return self.data / "models"


def networks_folder() -> Path:
    """Converted networks are large and the same for every library, so they live outside Home."""
    return platformdirs.user_cache_path(APP, appauthor=False) / "networks"


def private_folder(folder: Path) -> Path:
    """Creates a folder that only its user can read, unless it is there."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def write_secret(path: Path, text: str) -> None:
    """No other user can read it at any moment."""
    private_folder(path.parent)
    with replacing(path, private=True) as file:
        file.write(text.encode() + b"\n")


@contextmanager
def replacing(path: Path, durable: bool = True, private: bool = False) -> Iterator[BinaryIO]:
    """What is written takes the place of `path` whole, or not at all."""
    draft = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}.new")
    try:
        if private:
            draft.touch(mode=0o600)
        with draft.open("wb") as file:
            if path.exists() and not private:
                shutil.copymode(path, draft)
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
