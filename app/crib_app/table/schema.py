"""The tables of games.sqlite, as the steps that lead to them from an empty file."""

import contextlib
import sqlite3
from pathlib import Path

# The bulky columns have tables of their own, so that the history reads few pages.
_STEPS = [
    """
    CREATE TABLE games (
        id TEXT PRIMARY KEY, started TEXT NOT NULL, players INTEGER NOT NULL, target INTEGER NOT NULL,
        opponent TEXT NOT NULL, seat INTEGER NOT NULL, step INTEGER NOT NULL, scores TEXT NOT NULL,
        outcome INTEGER, cost REAL
    );
    CREATE INDEX games_by_date ON games (started);
    CREATE INDEX games_by_opponent ON games (opponent, players, outcome);
    CREATE TABLE records (id TEXT PRIMARY KEY REFERENCES games ON DELETE CASCADE, record TEXT NOT NULL);
    CREATE TABLE reviews (id TEXT PRIMARY KEY REFERENCES games ON DELETE CASCADE, review BLOB NOT NULL)
    """,
    """
    CREATE TABLE matches (
        id TEXT PRIMARY KEY, agent TEXT NOT NULL, best_of INTEGER NOT NULL, skunks INTEGER NOT NULL,
        hints INTEGER NOT NULL, results TEXT NOT NULL
    );
    CREATE TABLE seats (
        match TEXT NOT NULL REFERENCES matches ON DELETE CASCADE, seat INTEGER NOT NULL, link TEXT UNIQUE,
        joined INTEGER NOT NULL, behind INTEGER NOT NULL, PRIMARY KEY (match, seat)
    );
    ALTER TABLE games ADD COLUMN match TEXT REFERENCES matches;
    ALTER TABLE games ADD COLUMN number INTEGER NOT NULL DEFAULT 1;
    CREATE INDEX games_by_match ON games (match, number)
    """,
    # `spread` and the sums after it are the owner's, and are NULL until a finished game has been added up.
    """
    ALTER TABLE games ADD COLUMN seed_hash TEXT;
    ALTER TABLE games ADD COLUMN replay INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE games ADD COLUMN judge TEXT;
    ALTER TABLE games ADD COLUMN decisions INTEGER;
    ALTER TABLE games ADD COLUMN spread INTEGER;
    ALTER TABLE games ADD COLUMN hands INTEGER;
    ALTER TABLE games ADD COLUMN hand_points INTEGER;
    ALTER TABLE games ADD COLUMN cribs INTEGER;
    ALTER TABLE games ADD COLUMN crib_points INTEGER;
    ALTER TABLE games ADD COLUMN plays INTEGER;
    ALTER TABLE games ADD COLUMN play_points INTEGER;
    UPDATE games SET (seed_hash, replay) = (
        SELECT json_extract(record, '$.seed_hash'), coalesce(json_extract(record, '$.rematch'), 0)
        FROM records WHERE id = games.id
    ) WHERE id IN (SELECT id FROM records WHERE json_valid(record));
    UPDATE games SET opponent = (
        SELECT group_concat(value, ' & ') FROM records, json_each(record, '$.names')
        WHERE records.id = games.id AND key != seat AND (players < 4 OR key % 2 != seat % 2)
    ) WHERE opponent = '' AND id IN (SELECT id FROM records WHERE json_valid(record));
    CREATE INDEX games_by_seed ON games (seed_hash)
    """,
]
VERSION = len(_STEPS)


def version_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: sqlite3.Connection, path: Path) -> None:
    """Bring the file up to date, inside the caller's transaction. An older file is copied first."""
    version = version_of(db)
    if 0 < version < VERSION:
        _keep_a_copy(path, version)
    for step in _STEPS[version:]:
        for statement in step.split(";"):
            db.execute(statement)
    db.execute(f"PRAGMA user_version = {VERSION}")


def _keep_a_copy(path: Path, version: int) -> None:
    """Through SQLite, since the latest moves may be only in the write-ahead log."""
    copy, number = path.with_suffix(f".v{version}.sqlite"), 1
    while copy.exists():
        number += 1
        copy = path.with_suffix(f".v{version}-{number}.sqlite")
    partial = copy.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    with (
        contextlib.closing(sqlite3.connect(path)) as old,
        contextlib.closing(sqlite3.connect(partial)) as new,
    ):
        old.backup(new)
    partial.replace(copy)
