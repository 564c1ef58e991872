"""The catalogue's tables. An entry is an event, an activity or a segment."""

VERSION = 2

SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
BEGIN;
CREATE TABLE entries (
    id INTEGER PRIMARY KEY,  -- its first seq; below 0 for activity and segments with no record
    footage INTEGER NOT NULL,  -- layout.Footage
    stem TEXT NOT NULL,
    day TEXT NOT NULL,
    time TEXT NOT NULL,
    start_unix_s REAL NOT NULL,
    offset_s REAL,  -- null if the record of its start is lost
    duration_s REAL,  -- null while an event is open
    details BLOB,  -- JSON that is only shown
    clip_failure TEXT,
    interrupted INTEGER NOT NULL DEFAULT 0,
    aged_from REAL,  -- a Unix time that we trust, at or after its start
    kept INTEGER NOT NULL DEFAULT 0,
    doomed INTEGER NOT NULL DEFAULT 0,  -- its files are being deleted
    stuck INTEGER NOT NULL DEFAULT 0  -- its files could not be deleted
);
CREATE INDEX entries_by_footage ON entries (footage);
CREATE INDEX entries_by_day ON entries (day, footage);
CREATE INDEX entries_by_age ON entries (aged_from);
CREATE INDEX entries_by_stem ON entries (stem) WHERE footage < 2;
CREATE INDEX open_events ON entries (id) WHERE duration_s IS NULL;
CREATE INDEX kept_entries ON entries (id) WHERE kept;
CREATE INDEX doomed_entries ON entries (id) WHERE doomed;
CREATE INDEX stuck_entries ON entries (id) WHERE stuck;

CREATE TABLE labels (
    entry INTEGER REFERENCES entries ON DELETE CASCADE,
    facet TEXT,  -- zone or object
    name TEXT,
    rank INTEGER,
    PRIMARY KEY (entry, facet, name)
) WITHOUT ROWID;
CREATE INDEX labels_by_name ON labels (facet, name, entry);

CREATE TABLE files (
    entry INTEGER REFERENCES entries ON DELETE CASCADE,
    path TEXT,
    seq INTEGER NOT NULL,  -- 0 if it has no record
    size_bytes INTEGER,  -- null once it has been removed
    part INTEGER,  -- this and the rest are a video's
    start_unix_s REAL,
    duration_s REAL,
    interrupted INTEGER,
    PRIMARY KEY (entry, path)
) WITHOUT ROWID;
CREATE UNIQUE INDEX files_by_path ON files (path);

-- Day folders whose files were as listed above when they had this modification time.
CREATE TABLE folders (path TEXT PRIMARY KEY, changed_ns INTEGER) WITHOUT ROWID;

-- Lines of the log that speak of activity and segments that have been removed.
CREATE TABLE dead_lines (seq INTEGER PRIMARY KEY);

CREATE TABLE blind_spans (
    cause TEXT NOT NULL,
    from_unix_s REAL,
    start_is_known INTEGER NOT NULL,
    detail TEXT NOT NULL,
    until_unix_s REAL,
    until_seq INTEGER
);
CREATE INDEX blind_spans_by_end ON blind_spans (until_unix_s);

-- Two equal rows, so that damage to either shows. `is_new` until it has been made in full.
CREATE TABLE totals (seq INTEGER, events INTEGER, size_bytes INTEGER, is_new INTEGER);
INSERT INTO totals VALUES (0, 0, 0, 1), (0, 0, 0, 1);
CREATE TRIGGER event_added AFTER INSERT ON entries WHEN new.footage = 2
    BEGIN UPDATE totals SET events = events + 1; END;
CREATE TRIGGER event_removed AFTER DELETE ON entries WHEN old.footage = 2
    BEGIN UPDATE totals SET events = events - 1; END;
CREATE TRIGGER lines_died BEFORE DELETE ON entries WHEN old.footage < 2 AND old.id > 0
    BEGIN INSERT OR IGNORE INTO dead_lines
        SELECT old.id UNION SELECT seq FROM files WHERE entry = old.id; END;
CREATE TRIGGER file_added AFTER INSERT ON files
    BEGIN UPDATE totals SET size_bytes = size_bytes + ifnull(new.size_bytes, 0); END;
CREATE TRIGGER file_changed AFTER UPDATE OF size_bytes ON files
    BEGIN UPDATE totals
        SET size_bytes = size_bytes + ifnull(new.size_bytes, 0) - ifnull(old.size_bytes, 0); END;
CREATE TRIGGER file_removed AFTER DELETE ON files
    BEGIN UPDATE totals SET size_bytes = size_bytes - ifnull(old.size_bytes, 0); END;
PRAGMA user_version = {VERSION};
COMMIT;
"""
