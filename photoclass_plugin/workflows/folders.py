"""The folders that are scanned."""

import os

from photoclass_plugin.ingest.roots import forget_root
from photoclass_plugin.workflows.workspace import Workspace


def forget(space: Workspace, folder: str | os.PathLike[str]) -> None:
    with space.scan_lock(), space.catalog.write() as db:
        forget_root(db, folder)
