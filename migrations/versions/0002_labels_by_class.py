"""Predictions, answers and exports by class id, and an outbox for each target.

No photo is read. The statements run in one transaction, so a kill leaves the old catalog.
"""

import json

from alembic import context, op

from photoclass_plugin.folders import private_folder, replacing

revision = "0002"
down_revision = "0001"

BY_PHOTO_AND_CLASS = """
    CREATE TABLE {} (
        photo_id INTEGER NOT NULL REFERENCES photos (id),
        class_id INTEGER NOT NULL REFERENCES classes (id),
        {}, PRIMARY KEY (photo_id, class_id)
    ) WITHOUT ROWID"""

PREDICTION = """confidence FLOAT NOT NULL, accepted BOOLEAN NOT NULL, model TEXT NOT NULL,
    shares TEXT, refusal TEXT"""

# Each old label row with the class that one of its columns names.
WITH_CLASS = """
    FROM old_labels CROSS JOIN facets ON facets.name = facet
    CROSS JOIN classes ON facet_id = facets.id AND classes.name = coalesce({}, '')"""

COUNT_LABELS = """
    INSERT INTO label_counts SELECT {row}.class_id, {row}.state, {step} FROM {source}
    ON CONFLICT (class_id, state) DO UPDATE SET photos = photos + excluded.photos;"""


def count_label(row: str, step: int) -> str:
    source = f"photos WHERE id = {row}.photo_id AND presence = 'present' AND NOT hidden"
    return COUNT_LABELS.format(row=row, step=step, source=source)


def count_photo(row: str, step: int) -> str:
    return (
        f"INSERT INTO photo_counts VALUES ({row}.presence, {step} * (NOT {row}.hidden))"
        " ON CONFLICT (presence) DO UPDATE SET photos = photos + excluded.photos;"
    )


IS_SHOWN = "({0}.presence = 'present' AND NOT {0}.hidden)"
OLD_TRIGGERS = "count_new_photo count_presence tally_new_label tally_dropped_label"
OLD_TRIGGERS += " tally_changed_label tally_presence"
TRIGGERS = {
    "count_new_photo": f"AFTER INSERT ON photos BEGIN {count_photo('new', 1)} END",
    "count_presence": (
        "AFTER UPDATE OF presence, hidden ON photos"
        f" BEGIN {count_photo('old', -1)} {count_photo('new', 1)} END"
    ),
    "count_new_label": f"AFTER INSERT ON labels BEGIN {count_label('new', 1)} END",
    "count_dropped_label": f"AFTER DELETE ON labels BEGIN {count_label('old', -1)} END",
    "count_changed_label": (
        "AFTER UPDATE ON labels WHEN old.state != new.state"
        f" BEGIN {count_label('old', -1)} {count_label('new', 1)} END"
    ),
    "count_labels_by_presence": (
        "AFTER UPDATE OF presence, hidden ON photos"
        f" WHEN {IS_SHOWN.format('old')} != {IS_SHOWN.format('new')} BEGIN"
        + COUNT_LABELS.format(
            row="labels",
            step=f"CASE WHEN {IS_SHOWN.format('new')} THEN 1 ELSE -1 END",
            source="labels WHERE photo_id = new.id",
        )
        + "END"
    ),
}

NAMES = """
    CREATE TABLE facets (
        id INTEGER NOT NULL PRIMARY KEY, name TEXT NOT NULL, multiple BOOLEAN NOT NULL,
        position INTEGER, only_for INTEGER
    );
    CREATE UNIQUE INDEX ix_facets_name ON facets (name, multiple);
    CREATE TABLE classes (
        id INTEGER NOT NULL PRIMARY KEY, facet_id INTEGER NOT NULL REFERENCES facets (id),
        name TEXT NOT NULL, position INTEGER
    );
    CREATE UNIQUE INDEX ix_classes_name ON classes (facet_id, name);
    ALTER TABLE labels RENAME TO old_labels;
    DROP INDEX ix_labels_class;
    CREATE TEMPORARY TABLE used AS SELECT DISTINCT facet, guess, answer, class_name FROM old_labels
"""

LABELS = f"""
    INSERT OR IGNORE INTO facets (name, multiple)
        SELECT facet, 0 FROM used UNION SELECT facet, 0 FROM rounds
        UNION SELECT facet, 0 FROM spot_checks;
    INSERT OR IGNORE INTO classes (facet_id, name)
        SELECT facets.id, coalesce(guess, '') FROM (
            SELECT facet, guess FROM used UNION SELECT facet, answer FROM used
            UNION SELECT facet, class_name FROM used UNION SELECT name, NULL FROM facets
        ) JOIN facets ON facets.name = facet;
    DROP TABLE used;

    {BY_PHOTO_AND_CLASS.format("predictions", PREDICTION)};
    INSERT INTO predictions SELECT photo_id, classes.id, vote, sure, model, shares, refusal
        {WITH_CLASS.format("guess")} WHERE model != '';

    {BY_PHOTO_AND_CLASS.format("answers", "choice TEXT NOT NULL, time FLOAT NOT NULL")};
    INSERT INTO answers SELECT photo_id, classes.id, 'yes', 0
        {WITH_CLASS.format("answer")} WHERE answered;

    {BY_PHOTO_AND_CLASS.format("exports", "state TEXT, conflict BOOLEAN NOT NULL")};
    INSERT INTO exports SELECT photo_id, classes.id, replace(wish, 'wanted', 'forced'), doubted
        {WITH_CLASS.format("NULL")} WHERE wish IS NOT NULL OR doubted;
    CREATE INDEX ix_exports_state ON exports (state);

    {BY_PHOTO_AND_CLASS.format("labels", "state TEXT NOT NULL, confidence FLOAT NOT NULL")};
    INSERT INTO labels SELECT photo_id, classes.id, state, confidence
        {WITH_CLASS.format("class_name")} WHERE state IS NOT NULL;
    CREATE INDEX ix_labels_class ON labels (class_id, state, confidence);
    DROP TABLE old_labels;

    CREATE TABLE label_counts (
        class_id INTEGER NOT NULL, state TEXT NOT NULL, photos INTEGER NOT NULL,
        PRIMARY KEY (class_id, state)
    ) WITHOUT ROWID;
    INSERT INTO label_counts SELECT classes.id, state, photos FROM tallies
        JOIN facets ON facets.name = facet
        JOIN classes ON facet_id = facets.id AND classes.name = class_name;
    DROP TABLE tallies;
    ALTER TABLE presences RENAME TO photo_counts
"""

# SQLite before 3.35 cannot drop a column, so these tables are built anew.
PHOTOS = """
    CREATE TABLE targets (name TEXT NOT NULL PRIMARY KEY, settings TEXT NOT NULL, state JSON);
    CREATE TABLE outbox (
        photo_id INTEGER NOT NULL REFERENCES photos (id), target TEXT NOT NULL,
        revision INTEGER NOT NULL DEFAULT '0', error BLOB, moved_from BLOB,
        PRIMARY KEY (photo_id, target)
    ) WITHOUT ROWID;
    INSERT INTO outbox SELECT id, 'xmp', 0, xmp_error, moved_from FROM photos
        WHERE pending OR moved_from IS NOT NULL;
    CREATE TABLE new_photos (
        id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, folder BLOB NOT NULL, name BLOB NOT NULL,
        presence TEXT NOT NULL, stamp TEXT NOT NULL, sidecar_stamp TEXT NOT NULL DEFAULT '',
        sidecar_orientation INTEGER NOT NULL DEFAULT '0',
        content_id INTEGER REFERENCES contents (id), taken TEXT, error BLOB,
        blank BOOLEAN NOT NULL DEFAULT '0', classified_by TEXT NOT NULL DEFAULT '', inode INTEGER,
        taken_from TEXT, keywords BLOB NOT NULL DEFAULT x'', still_id INTEGER
    );
    INSERT INTO new_photos
        SELECT id, folder, name, presence, stamp, xmp_stamp, 0, content_id, taken, error, blank,
            scored_by, NULL, NULL, x'', NULL FROM photos;
    DROP TABLE photos;
    ALTER TABLE new_photos RENAME TO photos;
    ALTER TABLE photos ADD COLUMN evidence_due BOOLEAN NOT NULL DEFAULT '0';
    CREATE INDEX ix_photos_evidence_due ON photos (id) WHERE evidence_due = 1;
    ALTER TABLE photos ADD COLUMN hidden BOOLEAN NOT NULL DEFAULT '0';
    CREATE INDEX ix_photos_hidden ON photos (id) WHERE hidden = 1;
    CREATE INDEX ix_photos_presence ON photos (presence);
    CREATE INDEX ix_photos_taken ON photos (taken);
    CREATE INDEX ix_photos_path ON photos (folder, name);
    CREATE INDEX ix_photos_content ON photos (content_id, presence, hidden);
    CREATE INDEX ix_photos_metadata_due ON photos (id) WHERE taken_from IS NULL;
    CREATE INDEX ix_photos_still ON photos (still_id) WHERE still_id IS NOT NULL;
    CREATE INDEX ix_photos_blank ON photos (id) WHERE blank = 1;

    ALTER TABLE spot_checks RENAME TO old_spot_checks;
    CREATE TABLE spot_checks (
        photo_id INTEGER NOT NULL REFERENCES photos (id),
        facet_id INTEGER NOT NULL REFERENCES facets (id),
        model TEXT NOT NULL, confidence FLOAT NOT NULL, wrong BOOLEAN NOT NULL,
        PRIMARY KEY (photo_id, facet_id)
    );
    INSERT INTO spot_checks SELECT photo_id, facets.id, model, confidence, wrong
        FROM old_spot_checks JOIN facets ON facets.name = facet;
    DROP TABLE old_spot_checks;
    CREATE TABLE training_runs (
        id INTEGER NOT NULL PRIMARY KEY, class_id INTEGER NOT NULL REFERENCES classes (id),
        finished TEXT NOT NULL, training_set TEXT NOT NULL, answers INTEGER NOT NULL,
        adopted BOOLEAN NOT NULL, cleared INTEGER NOT NULL, note TEXT NOT NULL,
        added INTEGER NOT NULL, removed INTEGER NOT NULL
    );
    INSERT INTO training_runs
        SELECT rounds.id, classes.id, finished, lesson, answers, adopted, cleared, note, 0, 0
        FROM rounds JOIN facets ON facets.name = facet
        JOIN classes ON facet_id = facets.id AND classes.name = '';
    DROP TABLE rounds;
    DROP TABLE facts;

    ALTER TABLE contents RENAME COLUMN sketch TO fingerprint;
    ALTER TABLE contents ADD COLUMN pixel_digest BLOB;
    CREATE INDEX ix_contents_pixel_digest ON contents (pixel_digest);
    CREATE INDEX ix_contents_taken ON contents (taken);
    ALTER TABLE contents ADD COLUMN duration FLOAT;
    ALTER TABLE contents ADD COLUMN live_id TEXT;
    CREATE INDEX ix_contents_videos ON contents (duration) WHERE duration IS NOT NULL;
    CREATE INDEX ix_contents_live_id ON contents (live_id) WHERE live_id != '';
    DROP INDEX ix_vectors_content;
    CREATE UNIQUE INDEX ix_vectors_content ON vectors (content_id, group_name, version);

    CREATE TABLE comparisons (
        better INTEGER NOT NULL, other INTEGER NOT NULL, likeness TEXT NOT NULL,
        PRIMARY KEY (better, other),
        FOREIGN KEY(better) REFERENCES contents (id) ON DELETE CASCADE,
        FOREIGN KEY(other) REFERENCES contents (id) ON DELETE CASCADE
    ) WITHOUT ROWID;
    CREATE INDEX ix_comparisons_other ON comparisons (other);
    CREATE TABLE whole_hashes (
        photo_id INTEGER NOT NULL PRIMARY KEY, stamp TEXT NOT NULL, sha256 BLOB NOT NULL,
        FOREIGN KEY(photo_id) REFERENCES photos (id) ON DELETE CASCADE
    );

    ALTER TABLE journal RENAME COLUMN facets TO changed_keys;
    ALTER TABLE journal RENAME COLUMN memory TO last_written;
    ALTER TABLE journal ADD COLUMN target TEXT NOT NULL DEFAULT 'xmp'
"""

IMMICH = """
    CREATE TABLE immich_assets (
        id TEXT NOT NULL PRIMARY KEY, path BLOB NOT NULL, owner TEXT NOT NULL, library TEXT,
        standing TEXT NOT NULL, ready BOOLEAN NOT NULL, updated FLOAT NOT NULL,
        noticed FLOAT NOT NULL, read FLOAT NOT NULL, photo_id INTEGER REFERENCES photos (id),
        tags JSON NOT NULL, writer TEXT NOT NULL, sent JSON, goal TEXT NOT NULL,
        tries INTEGER NOT NULL
    );
    CREATE INDEX ix_immich_assets_path ON immich_assets (path);
    CREATE INDEX ix_immich_assets_photo_id ON immich_assets (photo_id);
    CREATE INDEX ix_immich_assets_library ON immich_assets (library, writer);
    CREATE INDEX ix_immich_assets_sent ON immich_assets (id) WHERE sent IS NOT NULL
"""

# Some layouts of TIFF were decoded wrongly. Without this vector, the next scan reads them again.
TIFFS = """
    CREATE TEMPORARY TABLE tiffs AS SELECT content_id FROM photos
        WHERE CAST(name AS TEXT) LIKE '%.tif' OR CAST(name AS TEXT) LIKE '%.tiff';
    UPDATE photos SET classified_by = '' WHERE content_id IN tiffs;
    DELETE FROM vectors WHERE group_name || '' = 'detail' AND content_id IN tiffs
"""


def upgrade() -> None:
    db, given = op.get_bind(), context.config.attributes
    facts = {name: json.loads(value) for name, value in db.exec_driver_sql("SELECT * FROM facts")}
    for name in OLD_TRIGGERS.split():
        db.exec_driver_sql(f"DROP TRIGGER {name}")
    first, rest = NAMES.split(";"), f"{LABELS};{PHOTOS};{IMMICH};{TIFFS}".split(";")
    for done, statement in enumerate(first + rest):
        if done == len(first):
            _add_model_facets(facts.get("facets", []))
        if facts:  # A new catalog takes no time.
            given["progress"]("Upgrading the catalog", done, len(first + rest))
        db.exec_driver_sql(statement)
    for name, definition in TRIGGERS.items():
        db.exec_driver_sql(f"CREATE TRIGGER {name} {definition}")

    last = facts.get("last scan", {})
    settings = last.get("wording", "") + (" embed" if last.get("embed") else "")
    db.exec_driver_sql("INSERT INTO targets VALUES ('xmp', ?, NULL)", (settings,))
    if last:
        file = private_folder(given["folder"] / "models") / "active.json"
        record = json.loads(file.read_bytes()) if file.exists() else {}
        record |= {
            "source": last["model"],
            "identity": last["identity"],
            "max_error": last["max_error"],
        }
        with replacing(file) as draft:
            draft.write(json.dumps(record).encode())


def _add_model_facets(facets: list) -> None:
    run, ids = op.get_bind().exec_driver_sql, {}
    for position, (facet, classes, _) in enumerate(facets, 1):
        run("INSERT INTO facets VALUES (?, ?, 0, ?, NULL)", (position, facet, position))
        for place, name in enumerate(classes):
            added = run("INSERT INTO classes VALUES (NULL, ?, ?, ?)", (position, name, place))
            ids[facet, name] = added.lastrowid
    for facet, _, only_for in facets:
        run(
            "UPDATE facets SET only_for = ? WHERE name = ?", (ids.get(tuple(only_for or ())), facet)
        )
