import contextlib
import shutil
import sqlite3

import pytest

from crib_app.table import schema
from crib_app.table.host import Host, Terms
from crib_app.table.opponents import Opponents
from crib_app.table.store import FILE_NAME, Store, StoreFailed
from crib_env import Game, View
from crib_records.replay import shuffle_fault
from table.sitting import SAMPLE, SAMPLES


def rows(path):
    with contextlib.closing(sqlite3.connect(path)) as db:
        tables = [db.execute(f"SELECT * FROM {name}").fetchall() for name in ("games", "records", "reviews")]
        return schema.version_of(db), *tables


def test_the_first_release_opens_whole_and_plays_on_with_the_same_cards(tmp_path):
    path = shutil.copy(SAMPLES / FILE_NAME, tmp_path)
    version, games, records, reviews = rows(path)
    with contextlib.closing(Store(tmp_path)) as store:
        assert rows(tmp_path / "games.v1.sqlite") == (1, games, records, reviews) and version == 1
        now, migrated, *bulky = rows(path)
        assert now == schema.VERSION and bulky == [records, reviews]
        assert [game[: len(games[0]) + 2] for game in migrated] == [(*game, None, 1) for game in games]
        unfinished, finished = store.latest(5)
        assert store.load(finished["id"]).record.as_text() == SAMPLE.read_text(encoding="utf-8")
        assert store.review(finished["id"])["scores"] == finished["scores"]

        host, played = Host(store, Opponents("greedy")), store.load(unfinished["id"])
        deals_before = len(played.record.deals)
        while not played.game.over:
            if played.waiting_for[:1] == [0]:
                cards = played.game.legal_cards()[: played.cards_wanted]
                played = host.move(unfinished["id"], 0, played.step, cards).played
            else:
                played = host.advance(unfinished["id"], played.step).played
    # The release dealt as the environments do, and their dealing is pinned.
    game = Game(played.game.players, played.game.target, int(played.record.seed, 16))
    for turn in played.turns:
        if game.deal_over:
            game.next_deal()
        assert View(game.view(turn.seat)) == View(turn.view)
        for card in turn.cards:
            game.play(card)
    assert len(played.record.deals) > deals_before and shuffle_fault(played.record) is None
    Store(tmp_path).close()
    assert sorted(file.name for file in tmp_path.glob("*.sqlite")) == ["games.sqlite", "games.v1.sqlite"]


def test_a_migration_that_fails_halfway_changes_nothing(tmp_path, monkeypatch):
    before = rows(path := shutil.copy(SAMPLES / FILE_NAME, tmp_path))
    with monkeypatch.context() as patch, pytest.raises(StoreFailed):
        patch.setattr(schema, "_STEPS", [schema._STEPS[0], f"{schema._STEPS[1]}; nonsense"])
        Store(tmp_path)
    assert rows(path) == before
    Store(tmp_path).close()
    assert rows(path)[0] == schema.VERSION and rows(tmp_path / "games.v1-2.sqlite") == before


def test_the_sample_with_seats_and_a_match_opens(tmp_path):
    shutil.copy(SAMPLES / "games-v2.sqlite", tmp_path / FILE_NAME)
    with contextlib.closing(Store(tmp_path)) as store:
        second, first = (store.sitting(game["id"]) for game in store.latest(5))
        assert first.next_game == second.id and second.match.won(2) == [1, 0] and second.match.best_of == 3
        assert (
            store.seat_of(second.people[1].link) == (first.id, 1) and second.played.record.names[1] == "Ann"
        )


def test_a_move_that_cannot_be_saved_is_not_made(host):
    game_id = host.start(Terms(best_of=3))
    host.store._db.execute(
        "CREATE TRIGGER full BEFORE INSERT ON records BEGIN SELECT raise(FAIL, 'full'); END"
    )
    with pytest.raises(StoreFailed, match="full"):
        host.resign(game_id, 0)
    sitting = host.store.sitting(game_id)
    assert not sitting.played.game.over and sitting.match.results == [] and host.store.count() == 1
