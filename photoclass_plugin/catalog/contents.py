"""What is stored by content hash: a picture's fingerprint and its vectors."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy import Row, bindparam, delete, exists, func, insert, literal, or_, select

from photoclass_plugin.catalog.database import Condition, Db, batched
from photoclass_plugin.catalog.schema import contents, photos, vectors
from photoclass_plugin.encoders import evidence
from photoclass_plugin.encoders.extraction import FRAMES, smallest_preview
from photoclass_plugin.encoders.networks import DINOV2, Network

if TYPE_CHECKING:
    from photoclass_plugin.media.fingerprint import Fingerprint

Content = Row[Any]
Vectors = Mapping[str, np.ndarray]
"""By feature group."""

_BY_HASH = select(contents).where(contents.c.sha256 == bindparam("sha256"))
_REPLACE = insert(vectors).prefix_with("OR REPLACE")


def with_hash(db: Db, sha256: bytes) -> Content | None:
    return db.execute(_BY_HASH, {"sha256": sha256}).first()


def by_id(db: Db, ids: Collection[int]) -> dict[int, Content]:
    return {row.id: row for row in db.execute(select(contents).where(contents.c.id.in_(ids)))}


def shapes(db: Db, ids: Iterable[int]) -> dict[int, tuple[int, int]]:
    """Each picture's width and height."""
    c = contents.c
    query = select(c.id, c.width, c.height)
    return {
        content_id: (width, height)
        for batch in batched(ids)
        for content_id, width, height in db.execute(query.where(c.id.in_(batch)))
    }


def hashes(db: Db, photo_ids: Collection[int]) -> dict[int, bytes]:
    query = select(photos.c.id, contents.c.sha256).join(contents).where(photos.c.id.in_(photo_ids))
    return dict(db.execute(query).all())


def add(db: Db, sha256: bytes, size: int, picture: "Fingerprint") -> int:
    values = vars(picture) | {"sha256": sha256, "size": size, "fingerprint": picture.data}
    return db.execute(insert(contents), values).lastrowid


def fingerprint_of(content: Content) -> "Fingerprint":
    from photoclass_plugin.media.fingerprint import Fingerprint

    picture = content.width, content.height, content.taken, content.fingerprint
    return Fingerprint(*picture, content.pixel_digest, content.duration, content.live_id)


def clone(db: Db, content_id: int, sha256: bytes, size: int) -> int:
    """The same picture in other bytes, as after we embed keywords."""
    if known := with_hash(db, sha256):
        return known.id
    new_id = add(db, sha256, size, fingerprint_of(by_id(db, [content_id])[content_id]))
    kept = [column for column in vectors.c if column.name not in ("id", "content_id")]
    copies = select(literal(new_id), *kept).where(vectors.c.content_id == content_id)
    db.execute(insert(vectors).from_select([vectors.c.content_id, *kept], copies))
    return new_id


def drop_unused(db: Db, ids: Iterable[int]) -> None:
    unused = ~exists().where(photos.c.content_id == contents.c.id)
    for batch in batched(ids):
        db.execute(delete(contents).where(contents.c.id.in_(batch), unused))


def save_vectors(
    db: Db, extracted: Iterable[tuple[int, str, Vectors]], versions: Mapping[str, int]
) -> None:
    """Takes the content's id, "preview" or "decode", and the vectors."""
    versions = _with_frames(versions)
    rows = [
        {
            "content_id": content_id,
            "group_name": group,
            "version": versions[group],
            "source": source,
            "dtype": vector.dtype.str,
            "data": vector.tobytes(),
        }
        for content_id, source, by_group in extracted
        for group, vector in by_group.items()
    ]
    if rows:
        db.execute(_REPLACE, rows)


def load_vectors(
    db: Db, content_ids: Iterable[int], versions: Mapping[str, int], previews: bool = True
) -> dict[int, dict[str, np.ndarray]]:
    """Each content's vectors, as far as they are stored in these versions."""
    found: dict[int, dict[str, np.ndarray]] = defaultdict(dict)
    c, versions = vectors.c, _with_frames(versions)
    query = select(c.content_id, c.group_name, c.version, c.source, c.dtype, c.data)
    for batch in batched(content_ids):
        rows = db.execute(
            query.where(c.content_id.in_(batch), c.group_name.concat("").in_(versions))
        )
        for content_id, group, version, source, dtype, data in rows.all():
            if version == versions[group] and (
                previews or source == "decode" or smallest_preview(group)
            ):
                found[content_id][group] = np.frombuffer(data, dtype)
    return found


def _with_frames(versions: Mapping[str, int]) -> Mapping[str, int]:
    return {**versions, FRAMES: versions[DINOV2.name]} if DINOV2.name in versions else versions


def vectors_of(db: Db, content_ids: Sequence[int], network: Network) -> list[np.ndarray | None]:
    found = load_vectors(db, set(content_ids), network.stored_as)
    return [found[content_id].get(network.name) for content_id in content_ids]


def sources_of(db: Db, content_id: int) -> set[str]:
    """Of "preview" and "decode", those that the picture was classified from."""
    query = select(vectors.c.group_name, vectors.c.source).where(vectors.c.content_id == content_id)
    return {
        source
        for group, source in db.execute(query)
        if not (smallest_preview(group) or group in evidence.VERSIONS)
    }


def drop_vectors(db: Db, photo_id: int) -> None:
    content_id = select(photos.c.content_id).where(photos.c.id == photo_id).scalar_subquery()
    db.execute(delete(vectors).where(vectors.c.content_id == content_id))


def lacks_vector(versions: Mapping[str, int], previews: bool = True) -> Condition:
    """The photos without one of these groups, or that have it from a preview only."""
    own = [vectors.c.content_id == photos.c.content_id]
    own += [] if previews else [vectors.c.source == "decode"]
    return or_(
        *(
            ~exists().where(*own, vectors.c.group_name == group, vectors.c.version == version)
            for group, version in versions.items()
        )
    )


def all_have_vector(db: Db, network: Network) -> bool:
    """Counts index entries, which is far quicker than asking each photo."""
    of_group = vectors.c.group_name == network.name
    oldest = db.scalar(select(vectors.c.version).where(of_group).order_by(vectors.c.id).limit(1))
    count = db.scalar(select(func.count()).select_from(vectors).where(of_group))
    return oldest == network.version and count == db.scalar(
        select(func.count()).select_from(contents)
    )
