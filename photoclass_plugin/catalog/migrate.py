"""Brings a catalog to the current schema. Imported only when it is not there yet."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from filelock import FileLock, Timeout
from sqlalchemy.exc import OperationalError

from photoclass_plugin.catalog.database import Catalog, copy_catalog, stored_revision
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.records import Progress

PACKAGE = Path(__file__).parents[1]
ROOM = 1.5
"""For the backup and the tables built anew, as a multiple of the catalog's size."""


def migrations_folder() -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    shipped = PACKAGE / "_migrations"
    return shipped if shipped.is_dir() else PACKAGE.parent / "migrations"


def upgrade(catalog: Catalog, progress: Progress) -> None:
    config = Config()
    config.set_main_option("script_location", str(migrations_folder()).replace("%", "%%"))
    known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    with _turn_to_upgrade(catalog.file, progress), catalog.read() as db:
        stored = stored_revision(db)
        if stored and stored not in known:
            raise PhotoclassError(
                f"The catalog {catalog.file} was written by a newer photoclass, and is left"
                " as it is. Upgrade photoclass to open it."
            )
        if stored == known[0]:
            return
        db.detach()  # So that these settings end with it.
        db.exec_driver_sql("PRAGMA journal_mode = WAL")
        db.exec_driver_sql("PRAGMA foreign_keys = OFF")  # Or no table could be built anew.
        db.exec_driver_sql("PRAGMA secure_delete = OFF")  # Or each dropped table is overwritten.
        db.exec_driver_sql("PRAGMA cache_size = -200000")  # In kB, for sorting the indexes.
        db.exec_driver_sql("BEGIN IMMEDIATE")  # Before the backup, which then misses nothing.
        with _backed_up(catalog.file, stored, progress) if stored else nullcontext():
            config.attributes.update(connection=db, progress=progress, folder=catalog.file.parent)
            command.upgrade(config, "head")
            db.commit()
        db.exec_driver_sql("PRAGMA busy_timeout = 0")
        db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")  # It holds every table built anew.


@contextmanager
def _turn_to_upgrade(file: Path, progress: Progress) -> Iterator[None]:
    while True:
        with suppress(Timeout):
            held = FileLock(file.with_name("upgrade.lock")).acquire(timeout=0.3)
            break
        progress("Waiting for the catalog's upgrade", 0, None)
    with held:
        yield


@contextmanager
def _backed_up(file: Path, revision: str, progress: Progress) -> Iterator[None]:
    """If the upgrade fails, the catalog is as it was, and no copy is left to fill the disk."""
    backup, draft = (file.with_suffix(f".{revision}.{end}") for end in ("backup", "part"))
    try:
        with FileLock(file.with_name("watch.lock"), blocking=False):
            copy_catalog(file, draft, progress)
            draft.replace(backup)
            yield
    except Timeout:  # It would run on, and tag nothing.
        raise PhotoclassError(
            "An older `photoclass watch` is running on this catalog. Stop or restart it, so that"
            " the catalog can be upgraded."
        ) from None
    except (PhotoclassError, OperationalError, OSError) as error:
        backup.unlink(missing_ok=True)
        cause = getattr(error.__cause__, "orig", error.__cause__) or error
        raise PhotoclassError(
            f"The catalog {file} could not be upgraded, and is left as it is: {cause}. That takes"
            f" about {1 + ROOM * file.stat().st_size / 1e6:,.0f} MB of free space beside it."
        ) from error
    finally:
        draft.unlink(missing_ok=True)
