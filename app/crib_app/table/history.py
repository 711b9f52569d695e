"""What a person's past games add up to. Replays of the same deals are kept out of it."""

import csv
import io
import math
import time
import zipfile
from typing import Any

from crib_agents.review import judge_version
from crib_app.table.opponents import level_name
from crib_app.table.store import Store
from crib_records.record import Record, parse_record

TREND_GAMES = 100
# What each level gives up in a two-handed decision, on average. From `python benchmarks/coach.py levels`.
LEVEL_COSTS = {"greedy": 0.0083, "guide": 0.003, "expert": 0.0008, "net": 0.00043}
LEAST_DECISIONS = 60
_LEVEL_GAMES = 20
_COUNTING_SECONDS = 0.3
_COMPARED = 200
# The first value of each query is an opponent, or NULL for all.
_AGAINST = "coalesce(?1 = opponent, 1) AND NOT replay"


def tallies(store: Store) -> list[dict[str, Any]]:
    """Finished games, by opponent and size of table."""
    return store.rows("""
        SELECT opponent, players, sum(outcome > 0) AS won, sum(outcome < 0) AS lost,
            sum(outcome = 2) AS skunks, sum(outcome = 3) AS double_skunks,
            sum(outcome = -2) AS skunked, sum(outcome = -3) AS double_skunked
        FROM games WHERE outcome IS NOT NULL AND NOT replay
        GROUP BY opponent, players ORDER BY count(*) DESC LIMIT 50
    """)


def opponents(store: Store) -> list[dict[str, Any]]:
    return store.rows("SELECT opponent FROM games GROUP BY opponent ORDER BY count(*) DESC LIMIT 500")


def averages(store: Store, opponent: str | None) -> dict[str, Any]:
    """Of finished games. `uncounted` are from an earlier version, and each call gets through some more."""
    until, waiting = (
        time.monotonic() + _COUNTING_SECONDS,
        "FROM games WHERE spread IS NULL AND outcome IS NOT NULL",
    )
    with store.transaction():
        for row in store.rows(f"SELECT id {waiting} LIMIT 1000"):
            store.add_up(row["id"])
            if time.monotonic() > until:
                break
    query = f"""
        SELECT count(*) AS games, avg(outcome > 0) AS win_rate, avg(spread) AS spread,
            1.0 * sum(hand_points) / sum(hands) AS hand, 1.0 * sum(crib_points) / sum(cribs) AS crib,
            1.0 * sum(play_points) / sum(plays) AS pegging, (SELECT count(*) {waiting}) AS uncounted
        FROM games WHERE outcome IS NOT NULL AND {_AGAINST}
    """
    return store.rows(query, opponent)[0]


def costs(store: Store, opponent: str | None) -> list[dict[str, Any]]:
    """What the player's errors cost in the latest whole games that have been reviewed, oldest first."""
    query = f"""
        SELECT id, started, cost, players, judge FROM games
        WHERE cost IS NOT NULL AND outcome IS NOT NULL AND {_AGAINST} ORDER BY started DESC LIMIT ?2
    """
    rows = store.rows(query, opponent, TREND_GAMES)[::-1]
    return [row | {"stale": row.pop("judge") != judge_version(row.pop("players"))} for row in rows]


def level(store: Store, opponent: str | None) -> dict[str, Any]:
    """The level whose errors are nearest to the player's latest, once there are enough to tell."""
    query = f"""
        SELECT total(cost) AS cost, total(decisions) AS decisions FROM
        (SELECT * FROM games WHERE judge = ?2 AND players = 2 AND {_AGAINST} ORDER BY started DESC LIMIT ?3)
    """
    cost, decisions = store.rows(query, opponent, judge_version(2), _LEVEL_GAMES)[0].values()
    if decisions < LEAST_DECISIONS:
        return {"name": None, "decisions": int(decisions), "needed": LEAST_DECISIONS}
    each = cost / decisions
    nearest = min(LEVEL_COSTS, key=lambda label: abs(math.log(max(each, 1e-6) / LEVEL_COSTS[label])))
    return {
        "name": level_name(nearest),
        "decisions": int(decisions),
        "cost": each,
        "levels_cost": LEVEL_COSTS[nearest],
    }


def first_played(store: Store, game_id: str) -> str | None:
    """The game that a replay has the deals of, if it is still here."""
    query = """
        SELECT first.id FROM games AS again JOIN games AS first USING (seed_hash)
        WHERE again.id = ? AND again.replay AND NOT first.replay AND first.outcome IS NOT NULL
        ORDER BY first.started LIMIT 1
    """
    return next((row["id"] for row in store.rows(query, game_id)), None)


def earlier_draft(store: Store, game_id: str, record: Record) -> dict[str, Any] | None:
    """Another written game that this one looks like a correction of."""
    query = """
        SELECT id, started, opponent, record FROM games JOIN records USING (id)
        WHERE seed_hash IS NULL AND id != ? AND players = ? ORDER BY games.rowid DESC LIMIT ?
    """
    parts = _parts(record)
    for row in store.rows(query, game_id, record.players, _COMPARED) if record.seed is None else ():
        pairs = [
            pair for pair in zip(parts, _parts(parse_record(row.pop("record"))), strict=False) if all(pair)
        ]
        if 2 * sum(one == other for one, other in pairs) >= len(pairs) > 1:
            return row
    return None


def everything(store: Store) -> bytes:
    """A zip file: each game's record, and games.csv. Games still being played keep their secrets."""
    packed, sheet = io.BytesIO(), io.StringIO()
    columns = ["id", "started", "opponent", "players", "target", "outcome", "spread", "replay", "cost"]
    query = f"""
        SELECT {", ".join(columns)}, record FROM games JOIN records USING (id)
        WHERE outcome IS NOT NULL OR seed_hash IS NULL ORDER BY started
    """
    writer = csv.DictWriter(sheet, columns)
    writer.writeheader()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as files:
        for row in store.rows(query):
            files.writestr(f"cribbage-{row['id']}.json", row.pop("record"))
            name = level_name(row["opponent"])
            # A spreadsheet would run a name such as =1+1.
            writer.writerow(row | {"opponent": "'" * name.startswith(("=", "+", "-", "@")) + name})
        files.writestr("games.csv", sheet.getvalue().encode("utf-8-sig"))
    return packed.getvalue()


def _parts(record: Record) -> list[list[int]]:
    """The ranks of each hand and of each play, where they were noted."""
    return [
        [card // 4 for card in cards if card not in (deal.unseen or ())]
        for deal in record.deals
        for cards in (*map(sorted, deal.hands), *map(sorted, deal.discards), [card for _, card in deal.plays])
    ]
