"""What is stored by content hash: a picture's description and its vectors."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    bindparam,
    delete,
    exists,
    func,
    literal,
    select,
)
from sqlalchemy.dialects.sqlite import insert

from photoclass_plugin.catalog.database import batched
from photoclass_plugin.catalog.schema import contents, photos, vectors

Content = Row[Any]
Vectors = Mapping[str, np.ndarray]
"""By feature group."""

_BY_HASH = select(contents).where(contents.c.sha256 == bindparam("sha256"))
_REPLACE = insert(vectors).prefix_with("OR REPLACE")


def content_with_hash(db: Connection, sha256: bytes) -> Content | None:
    return db.execute(_BY_HASH, {"sha256": sha256}).first()


def contents_by_id(db: Connection, ids: Collection[int]) -> dict[int, Content]:
    return {row.id: row for row in db.execute(select(contents).where(contents.c.id.in_(ids)))}


def add_content(db: Connection, **values: Any) -> int:
    return db.execute(insert(contents), values).lastrowid


def clone_content(db: Connection, content_id: int, sha256: bytes, size: int) -> int:
    """The same picture in other bytes, as after we embed keywords."""
    if known := content_with_hash(db, sha256):
        return known.id
    old = contents_by_id(db, [content_id])[content_id]
    clone = add_content(db, **old._asdict() | {"id": None, "sha256": sha256, "size": size})
    kept = [column for column in vectors.c if column.name not in ("id", "content_id")]
    copies = select(literal(clone), *kept).where(vectors.c.content_id == content_id)
    db.execute(insert(vectors).from_select([vectors.c.content_id, *kept], copies))
    return clone


def drop_unused_contents(db: Connection, ids: Iterable[int]) -> None:
    unused = ~exists().where(photos.c.content_id == contents.c.id)
    for batch in batched(ids):
        db.execute(delete(contents).where(contents.c.id.in_(batch), unused))


def save_vectors(
    db: Connection, described: Iterable[tuple[int, str, Vectors]], versions: Mapping[str, int]
) -> None:
    """Takes the content's id, "preview" or "decode", and the vectors."""
    rows = [
        {
            "content_id": content_id,
            "group_name": group,
            "version": versions[group],
            "source": source,
            "dtype": vector.dtype.str,
            "data": vector.tobytes(),
        }
        for content_id, source, by_group in described
        for group, vector in by_group.items()
    ]
    if rows:
        db.execute(_REPLACE, rows)


def load_vectors(
    db: Connection, content_ids: Iterable[int], versions: Mapping[str, int], previews: bool = True
) -> dict[int, dict[str, np.ndarray]]:
    """Each content's vectors, as far as they are stored in these versions."""
    found: dict[int, dict[str, np.ndarray]] = defaultdict(dict)
    c = vectors.c
    query = select(c.content_id, c.group_name, c.version, c.source, c.dtype, c.data)
    for batch in batched(content_ids):
        rows = db.execute(
            query.where(c.content_id.in_(batch), c.group_name.concat("").in_(versions))
        )
        for content_id, group, version, source, dtype, data in rows.all():
            if version == versions[group] and (previews or source == "decode" or group == "words"):
                found[content_id][group] = np.frombuffer(data, dtype)
    return found


def sources_of(db: Connection, content_id: int) -> set[str]:
    """Of "preview" and "decode", those that the picture was classified from."""
    chosen = vectors.c.content_id == content_id, vectors.c.group_name != "words"
    return set(db.scalars(select(vectors.c.source).where(*chosen)))


def drop_vectors(db: Connection, photo_id: int) -> None:
    content_id = select(photos.c.content_id).where(photos.c.id == photo_id).scalar_subquery()
    db.execute(delete(vectors).where(vectors.c.content_id == content_id))


def has_vector(group: str, version: int) -> ColumnElement[bool]:
    """For a query on photos."""
    return exists().where(
        vectors.c.content_id == photos.c.content_id,
        vectors.c.group_name == group,
        vectors.c.version == version,
    )


def all_have_vector(db: Connection, group: str, version: int) -> bool:
    """Counts index entries, which is far quicker than asking each photo."""
    of_group = vectors.c.group_name == group
    oldest = db.scalar(select(vectors.c.version).where(of_group).order_by(vectors.c.id).limit(1))
    count = db.scalar(select(func.count()).select_from(vectors).where(of_group))
    return oldest == version and count == db.scalar(select(func.count()).select_from(contents))
