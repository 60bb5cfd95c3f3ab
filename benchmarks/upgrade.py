"""Opening a large catalog of revision 0001, grown from the one that the tests keep."""

import shutil
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

from timing import seconds, table

from photoclass_plugin import Library

STORED = Path(__file__).parents[1] / "tests/stored/version-1-history/home"
ORIGINAL = "(SELECT {} FROM photos WHERE name = CAST('late.jpg' AS BLOB))"
WRITTEN = "(SELECT min(id) FROM journal)"
# By table: the rows to copy for each new photo `n`, and the columns in which the copies differ.
COPIES = {
    "contents": (f"id = {ORIGINAL.format('content_id')}", {"id": "n", "sha256": "randomblob(32)"}),
    "vectors": (f"content_id = {ORIGINAL.format('content_id')}", {"id": "NULL", "content_id": "n"}),
    "photos": (
        f"id = {ORIGINAL.format('id')}",
        {
            "id": "n",
            "content_id": "n",
            "folder": "CAST(folder || (n / 250) || '/' AS BLOB)",
            "name": "CAST(n || name AS BLOB)",
            "taken": "datetime('2005-01-01', (10 * n) || ' minutes')",
        },
    ),
    "labels": (f"photo_id = {ORIGINAL.format('id')}", {"photo_id": "n"}),
    "journal": (f"id = {WRITTEN}", {"id": "NULL", "photo_id": "n"}),
}


def report(count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home = shutil.copytree(STORED, Path(scratch, "home"))
        _grow(catalog := home / "catalog.sqlite", count)
        size, cpu = catalog.stat().st_size / 1e9, time.process_time()
        with Library(home) as library:
            wall = seconds(library.status, 1)
        row = [size, wall, time.process_time() - cpu]
    table(f"Upgrading {count:,} photos, with the backup", ["Catalog, GB", "s", "CPU s"], [row])


def _grow(catalog: Path, count: int) -> None:
    with closing(sqlite3.connect(catalog)) as db, db:
        db.execute("PRAGMA journal_mode = OFF")
        db.execute("PRAGMA page_size = 4096")  # The stored one is packed small.
        db.execute("VACUUM")
        db.execute("CREATE TEMPORARY TABLE numbers (n INTEGER PRIMARY KEY)")
        db.executemany("INSERT INTO numbers VALUES (?)", zip(range(100, 100 + count)))
        for name, (which, differing) in COPIES.items():
            columns = [row[1] for row in db.execute(f"PRAGMA table_info({name})")]
            values = ", ".join(differing.get(column, column) for column in columns)
            db.execute(f"CREATE TEMPORARY TABLE of_{name} AS SELECT * FROM {name} WHERE {which}")
            db.execute(f"INSERT INTO {name} SELECT {values} FROM numbers CROSS JOIN of_{name}")
