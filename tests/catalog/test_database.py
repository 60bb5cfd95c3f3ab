import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st

from photoclass_plugin import PhotoclassError
from photoclass_plugin.catalog import contents, database, labels, migrate, photos, schema
from photoclass_plugin.catalog.database import Catalog, stored_revision
from photoclass_plugin.catalog.similarity import VectorIndex
from photoclass_plugin.catalog.status import totals
from photoclass_plugin.encoders.networks import DINOV2
from photoclass_plugin.labels import Answer, Prediction
from photoclass_plugin.media.fingerprint import Fingerprint


@pytest.fixture
def catalog(tmp_path):
    with closing(Catalog(tmp_path / "50% odd?#" / "catalog.sqlite")) as opened:
        yield opened


def test_the_migrations_make_the_schema(catalog):
    with catalog.read() as db:
        assert stored_revision(db) == schema.REVISION
        assert compare_metadata(MigrationContext.configure(db), schema.metadata) == []


def test_a_newer_catalog_is_refused_untouched(catalog):
    with catalog.write() as db:
        db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    catalog.close()
    before = catalog.file.read_bytes()
    with pytest.raises(PhotoclassError, match="newer photoclass"):
        Catalog(catalog.file)
    assert catalog.file.read_bytes() == before


def test_a_file_that_is_no_catalog_is_named(tmp_path):
    (file := tmp_path / "catalog.sqlite").write_text("not a database " * 20)
    with pytest.raises(PhotoclassError, match=r"catalog\.sqlite: file is not a database"):
        Catalog(file)


@pytest.mark.parametrize("fails", [False, True])
def test_a_migration_takes_a_backup_and_is_all_or_nothing(catalog, tmp_path, monkeypatch, fails):
    folder = shutil.copytree(migrate.migrations_folder(), tmp_path / "migrations")
    (folder / "versions/next.py").write_text(
        f"from alembic import op\nrevision, down_revision = 'next', '{schema.REVISION}'\n"
        f"def upgrade():\n    op.drop_table('inbox')\n    assert not {fails}\n"
    )
    monkeypatch.setattr(migrate, "migrations_folder", lambda: folder)
    monkeypatch.setattr(database, "REVISION", "next")
    try:
        Catalog(catalog.file).close()
    except AssertionError:
        assert fails

    def has_inbox(file):
        with closing(sqlite3.connect(file)) as db:
            return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = 'inbox'").fetchone())

    assert has_inbox(catalog.file.with_suffix(f".{schema.REVISION}.backup"))
    assert has_inbox(catalog.file) == fails


steps = st.tuples(
    st.integers(0, 2),
    st.sampled_from(schema.Presence)
    | st.tuples(
        st.sampled_from(["kind", "scene"]),
        st.sampled_from(["a", "b", None]),
        st.sampled_from(["accepted", "review", "confirmed", None]),
    ),
)


@given(st.lists(steps, max_size=20))
def test_stored_counts_equal_a_count_of_the_present_photos_labels(catalog, changes):
    def give(photo, facet, name, state):
        photo.predictions.pop(facet, None)
        photo.answers.pop(facet, None)
        if state == "confirmed":
            photo.answers[facet] = Answer(name, 1)
        elif state:
            photo.predictions[facet] = Prediction(name, 0.5, state == "accepted", "m", {}, None)

    with catalog.read() as db:
        db.exec_driver_sql("BEGIN")  # Never committed.
        ids = [photos.add(db, f"/{at}", presence="present", stamp="") for at in range(3)]
        absent, given = set(), {}
        for at, change in changes:
            if isinstance(change, tuple):
                given[at, change[0]] = change
                labels.revise(db, [ids[at]], lambda _, photo, change=change: give(photo, *change))
            else:
                photos.set_presence(db, [ids[at]], change)
                absent = absent - {at} if change == "present" else absent | {at}
        expected = Counter(key for (at, _), key in given.items() if key[2] and at not in absent)
        assert labels.counts(db) == expected
        assert totals(db)["photos"] == 3 - len(absent)


def test_the_index_ranks_like_exact_cosines_and_notices_another_catalog(tmp_path):
    for seed in (1, 2):
        embeddings = np.random.default_rng(seed).normal(size=(700, 768))
        embeddings = (embeddings / np.linalg.norm(embeddings, axis=1)[:, None]).astype(np.float16)
        with closing(Catalog(tmp_path / f"{seed}.sqlite")) as catalog:
            index = VectorIndex(catalog, tmp_path / "one cache", DINOV2)
            for part in (range(600), range(600, 700)):
                with catalog.write() as db:
                    for at in part:
                        content = contents.add(
                            db, str(at).encode(), 1, Fingerprint(1, 1, None, b"", None)
                        )
                        described = [(content, "decode", {"semantic": embeddings[at]})]
                        contents.save_vectors(db, described, {"semantic": 1})
                index.catch_up()
            ranked = [pair for portion in index.ranked(embeddings[650]) for pair in portion.items()]
        exact = embeddings.astype(float) @ embeddings[650]
        assert (len(ranked), ranked[0][0]) == (700, 651)
        assert max(abs(cosine - exact[content - 1]) for content, cosine in ranked) < 0.002
