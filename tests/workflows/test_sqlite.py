"""A catalog that is damaged, and an SQLite that is old."""

import re

import pytest
from sqlalchemy import Engine, event

from photoclass_plugin import Library, PhotoclassError
from tests.pictures import put

NEWER_THAN_3_25 = re.compile(
    r"\b(RETURNING|NULLS (FIRST|LAST)|MATERIALIZED|DROP COLUMN|STRICT|GENERATED|VACUUM INTO"
    r"|(RIGHT|FULL)( OUTER)? JOIN|DISTINCT FROM|sqlite_schema|ON CONFLICT DO UPDATE)\b|->"
    r"|\b(FILTER|iif|unixepoch|concat|format|floor|ceil|pow|sqrt|ln|exp|jsonb?_\w+) ?\("
    r"|^UPDATE \w+ SET [^(]* FROM ",
    re.IGNORECASE,
)


def uses(library, photo):
    return [
        lambda: library.scan(photo.parent, dry_run=True),
        lambda: library.scan(photo.parent, restore=True),
        lambda: library.label("indoor", photo),
        lambda: [list(library.search(terms)) for terms in ("taken+", "^indoor confidence+")],
        library.status,
        library.queue,
        lambda: library.queue_lengths(),
        library.learn,
        lambda: library.undo(apply=True),
        lambda: library.forget(photo.parent),
    ]


def test_no_statement_needs_a_newer_sqlite(library, photos):
    statements = set()

    def note(connection, cursor, statement, *_):
        if "alembic_version" not in statement:  # There SQLAlchemy minds the version.
            statements.add(" ".join(statement.split()))

    put(photos / "b.jpg", "unsure")
    event.listen(Engine, "before_cursor_execute", note)
    try:
        for use in uses(library, put(photos / "a.jpg", "outdoor")):
            use()
    finally:
        event.remove(Engine, "before_cursor_execute", note)
    assert len(statements) > 50
    assert list(filter(NEWER_THAN_3_25.search, statements)) == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"no longer a database",
        lambda data: data[: len(data) // 2],
        lambda data: data[:16384].ljust(len(data), b"\0"),
    ],
    ids=["replaced", "cut short", "zeroed"],
)
def test_a_damaged_catalog_is_named_with_the_way_out(library, tagged, home, damage):
    library.close()
    file = home / "catalog.sqlite"
    file.write_bytes(damage(file.read_bytes()))
    with Library() as again:
        for use in uses(again, tagged):
            with pytest.raises(PhotoclassError, match=re.escape(str(file)) + ".*move it away"):
                use()


def test_any_lost_page_is_harmless_or_named(library, tagged, home):
    library.close()
    whole, faults = (home / "catalog.sqlite").read_bytes(), []
    for start in range(4096, len(whole), 3 * 4096):
        (home / "catalog.sqlite").write_bytes(whole[:start] + bytes(4096) + whole[start + 4096 :])
        with Library() as again:
            for use in uses(again, tagged)[:6]:
                try:
                    use()
                except PhotoclassError as error:
                    faults.append(str(error))
    assert faults and all(str(home / "catalog.sqlite") in fault for fault in faults)
