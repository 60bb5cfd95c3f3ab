"""Brings a catalog to the current schema. Imported only when it is not there yet."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from filelock import FileLock

from photoclass_plugin.catalog.database import Catalog, copy_catalog, stored_revision
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.records import Progress

PACKAGE = Path(__file__).parents[1]


def migrations_folder() -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    shipped = PACKAGE / "_migrations"
    return shipped if shipped.is_dir() else PACKAGE.parent / "migrations"


def upgrade(catalog: Catalog, progress: Progress) -> None:
    config = Config()
    config.set_main_option("script_location", str(migrations_folder()).replace("%", "%%"))
    known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    with FileLock(catalog.file.with_name("upgrade.lock")):
        with catalog.read() as db:
            stored = stored_revision(db)
            if stored and stored not in known:
                raise PhotoclassError(
                    f"The catalog {catalog.file} was written by a newer photoclass, and is left"
                    " as it is. Upgrade photoclass to open it."
                )
            if stored == known[0]:
                return
            db.exec_driver_sql("PRAGMA journal_mode = WAL")
        if stored:
            copy_catalog(catalog.file, catalog.file.with_suffix(f".{stored}.backup"), progress)
        with catalog.read() as db:
            db.detach()  # So that the next setting ends with it.
            db.exec_driver_sql("PRAGMA foreign_keys = OFF")  # Or no table could be built anew.
            db.exec_driver_sql("BEGIN IMMEDIATE")
            config.attributes.update(connection=db, progress=progress, folder=catalog.file.parent)
            command.upgrade(config, "head")
            db.commit()
