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
    # Games belong to players. All that depends on whose game it is moves to `seats`, a row for each person.
    """
    CREATE TABLE players (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
    INSERT INTO players VALUES (1, '');
    CREATE TABLE tokens (hash TEXT PRIMARY KEY, player INTEGER NOT NULL REFERENCES players);
    CREATE TABLE device_links (
        player INTEGER PRIMARY KEY REFERENCES players, hash TEXT NOT NULL UNIQUE, expires REAL NOT NULL
    );

    CREATE TABLE new_seats (
        game TEXT NOT NULL REFERENCES games ON DELETE CASCADE, seat INTEGER NOT NULL,
        player INTEGER REFERENCES players, link TEXT, behind INTEGER NOT NULL DEFAULT 0,
        removed INTEGER NOT NULL DEFAULT 0, hints INTEGER NOT NULL DEFAULT 0, opponent TEXT NOT NULL,
        outcome INTEGER, cost REAL, decisions INTEGER, judge TEXT, spread INTEGER, hands INTEGER,
        hand_points INTEGER, cribs INTEGER, crib_points INTEGER, plays INTEGER, play_points INTEGER,
        PRIMARY KEY (game, seat)
    );
    INSERT INTO new_seats
        SELECT id, seat, 1, NULL, coalesce(behind, 0), 0, 0, opponent, outcome,
            CASE WHEN decisions IS NOT 0 THEN cost END, decisions, judge, spread, hands,
            hand_points, cribs, crib_points, plays, play_points
        FROM games LEFT JOIN seats USING (match, seat);
    INSERT INTO new_seats (game, seat, link, behind, opponent)
        SELECT id, seats.seat, link, behind, opponent FROM games JOIN seats USING (match)
        WHERE seats.seat != games.seat;

    CREATE TABLE new_games (
        id TEXT PRIMARY KEY, started TEXT NOT NULL, moved TEXT NOT NULL, players INTEGER NOT NULL,
        target INTEGER NOT NULL, agent TEXT NOT NULL, step INTEGER NOT NULL, scores TEXT NOT NULL,
        match TEXT REFERENCES matches, number INTEGER NOT NULL, seed_hash TEXT, replay INTEGER NOT NULL,
        imported INTEGER NOT NULL, handed_over INTEGER NOT NULL
    );
    INSERT INTO new_games
        SELECT games.id, started, started, players, target, coalesce(agent, opponent), step, scores,
            match, number, seed_hash, replay, seed_hash IS NULL, 0
        FROM games LEFT JOIN matches ON matches.id = match ORDER BY games.rowid;

    CREATE TABLE new_matches (
        id TEXT PRIMARY KEY, best_of INTEGER NOT NULL, skunks INTEGER NOT NULL, hints INTEGER NOT NULL,
        blind INTEGER NOT NULL, over INTEGER NOT NULL, rematch TEXT REFERENCES matches ON DELETE SET NULL,
        names TEXT NOT NULL, results TEXT NOT NULL
    );
    INSERT INTO new_matches
        SELECT id, best_of, skunks, hints, 0,
            NOT EXISTS (SELECT 1 FROM games WHERE match = matches.id AND outcome IS NULL), NULL, '[]', results
        FROM matches;

    DROP TABLE seats;
    DROP TABLE games;
    DROP TABLE matches;
    ALTER TABLE new_matches RENAME TO matches;
    ALTER TABLE new_games RENAME TO games;
    ALTER TABLE new_seats RENAME TO seats;
    CREATE INDEX games_by_match ON games (match, number);
    CREATE INDEX games_by_seed ON games (seed_hash);
    CREATE INDEX seats_by_player ON seats (player);
    CREATE INDEX seats_by_link ON seats (link);
    CREATE VIEW own_games AS
        SELECT *, seed_hash IS NULL AS written FROM seats JOIN games ON id = game WHERE NOT removed
    """,
]
VERSION = len(_STEPS)


def version_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: sqlite3.Connection) -> None:
    """Bring the tables up to date, inside the caller's transaction.

    Foreign keys must be off, or rebuilding a table would delete the rows that refer to it.
    """
    for step in _STEPS[version_of(db) :]:
        for statement in step.split(";"):
            db.execute(statement)
    db.execute(f"PRAGMA user_version = {VERSION}")


def keep_a_copy(path: Path, version: int) -> None:
    """Copy a file through SQLite, since the latest moves may be only in the write-ahead log."""
    copy = path.with_suffix(f".v{version}.sqlite")
    number = 1
    while copy.exists():
        number += 1
        copy = path.with_suffix(f".v{version}-{number}.sqlite")
    partial = copy.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    partial.touch(0o600)
    with (
        contextlib.closing(sqlite3.connect(path)) as old,
        contextlib.closing(sqlite3.connect(partial)) as new,
    ):
        old.backup(new)
    partial.replace(copy)
