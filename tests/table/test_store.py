import contextlib
import json
import shutil
import sqlite3
import stat
import sys

import pytest

from crib_app.table import schema, seating
from crib_app.table.archive import read_games
from crib_app.table.database import FILE_NAME, StoreFailed
from crib_app.table.dealing import Terms
from crib_app.table.history import History
from crib_app.table.host import Host
from crib_app.table.opponents import Opponents
from crib_app.table.players import Players, hash_of_token
from crib_app.table.store import Store
from crib_app.table.stored_game import OWNER
from crib_env import Game, View
from crib_env.errors import BadInput
from crib_records.replay import shuffle_fault
from table.games import SAMPLE, SAMPLES

RELEASES = {1: "games.sqlite", 2: "games-v2.sqlite", 3: "games-v3.sqlite", 4: "games-v4.sqlite"}


def rows(path):
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.row_factory = sqlite3.Row
        tables = [
            list(map(dict, db.execute(f"SELECT * FROM {name}"))) for name in ("games", "records", "reviews")
        ]
        return schema.version_of(db), *tables


@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_earlier_release_opens_whole_as_the_owners(tmp_path, version):
    path = shutil.copy(SAMPLES / RELEASES[version], tmp_path / FILE_NAME)
    before = _, games, records, reviews = rows(path)
    assert len(list(read_games(tmp_path))) == len(games) and rows(path) == before
    with contextlib.closing(Store(tmp_path)) as store:
        assert rows(tmp_path / f"games.v{version}.sqlite") == before
        assert rows(path)[0] == schema.VERSION and rows(path)[2:] == (records, reviews)
        assert store.rows("PRAGMA foreign_key_check") == []
        for old in games:
            [new] = store.rows("SELECT * FROM own_games WHERE id = ? AND player = ?", old["id"], OWNER)
            kept = {name for name, value in old.items() if value not in (None, "", "friends")}
            assert {name: new[name] for name in kept} == {name: old[name] for name in kept}
            assert store.load(old["id"]).game.scores == json.loads(old["scores"])
    Store(tmp_path).close()
    assert len(list(tmp_path.glob("*.sqlite"))) == 2


def test_the_first_release_plays_on_with_the_same_cards(tmp_path):
    shutil.copy(SAMPLES / FILE_NAME, tmp_path)
    with contextlib.closing(Store(tmp_path)) as store:
        unfinished, finished = History(store, OWNER).latest(5)
        assert store.load(finished.id).record.as_text() == SAMPLE.read_text(encoding="utf-8")
        assert store.review(finished.id)["scores"] == finished.scores

        host = Host(store, Opponents("greedy"))
        played = store.load(unfinished.id)
        deals_before = len(played.record.deals)
        while not played.game.over:
            if played.waiting_for[:1] == [0]:
                cards = played.game.legal_cards()[: played.cards_wanted]
                played = host.move(unfinished.id, 0, played.step, cards).played
            else:
                played = host.advance(unfinished.id, 0, played.step).played
    # The release dealt as the environments do, and their dealing is pinned.
    game = Game(played.game.players, played.game.target, int(played.record.seed, 16))
    for turn in played.turns:
        if game.deal_over:
            game.next_deal()
        assert View(game.view(turn.seat)) == View(turn.view)
        for card in turn.cards:
            game.play(card)
    assert len(played.record.deals) > deals_before and shuffle_fault(played.record) is None


def test_a_migration_that_fails_halfway_changes_nothing(tmp_path, monkeypatch):
    before = rows(path := shutil.copy(SAMPLES / FILE_NAME, tmp_path))
    with monkeypatch.context() as patch, pytest.raises(StoreFailed):
        patch.setattr(schema, "_STEPS", [*schema._STEPS, "nonsense"])
        Store(tmp_path)
    assert rows(path) == before
    Store(tmp_path).close()
    assert rows(path)[0] == schema.VERSION and rows(tmp_path / "games.v1-2.sqlite") == before


def test_a_guest_from_an_earlier_release_gets_their_games_with_their_old_link(tmp_path):
    path = shutil.copy(SAMPLES / RELEASES[2], tmp_path / FILE_NAME)
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE seats SET link = ? WHERE link IS NOT NULL", (hash_of_token("old link"),))
    with contextlib.closing(Store(tmp_path)) as store:
        second, first = History(store, OWNER).latest(5)
        assert store.game(first.id).next_game == second.id and second.match_score.won == [1, 0]
        assert first.level == second.level == "Ann"

        ann, _ = Players(store).add("Ann")
        assert seating.accept(Host(store, Opponents("greedy")), "old link", ann.id, "Ann") == second.id
        hers = History(store, ann.id).latest(5)
        assert [(game.id, game.outcome) for game in hers] == [(second.id, None), (first.id, -first.outcome)]
        assert not store.game(second.id).handed_over


def test_the_sample_with_players_opens(tmp_path):
    shutil.copy(SAMPLES / RELEASES[4], tmp_path / FILE_NAME)
    with contextlib.closing(Store(tmp_path)) as store:
        guest = Players(store).holding("the-sample-guests-token")
        assert [match.score.outcome for match in History(store, guest.id).matches(5)] == [None, 1]
        assert [game.level for game in History(store, guest.id).latest(5)] == [
            "A hidden agent",
            *["Host"] * 3,
        ]


def test_a_move_that_cannot_be_saved_is_not_made(host):
    game_id = host.start(Terms(best_of=3))
    with host.store.transaction() as db:
        db.execute("CREATE TRIGGER full BEFORE INSERT ON records BEGIN SELECT raise(FAIL, 'full'); END")
    with pytest.raises(StoreFailed, match="full"):
        host.resign(game_id, 0)
    stored = host.store.game(game_id)
    assert not stored.played.game.over and stored.match.results == []
    assert History(host.store, OWNER).count() == 1


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
@pytest.mark.parametrize(("before", "after"), [(0o755, 0o700), (0o1777, 0o1777)])
def test_an_old_folder_is_made_private_unless_it_is_everyones(tmp_path, before, after):
    shutil.copy(SAMPLES / FILE_NAME, tmp_path)
    (tmp_path / FILE_NAME).chmod(0o644)
    tmp_path.chmod(before)
    with contextlib.closing(Store(tmp_path)) as store:
        token = Players(store).owner_token
        assert {stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()} == {0o600}
    assert stat.S_IMODE(tmp_path.stat().st_mode) == after and (tmp_path / "owner-token").read_text() == token


def test_a_token_file_is_read_as_an_editor_saves_it(host):
    file = host.store.folder / "owner-token"
    file.write_text("my-own-long-enough-token\r\n", encoding="utf-8-sig")
    assert Players(host.store).holding("my-own-long-enough-token").owner
    file.write_text("short")
    with pytest.raises(BadInput, match="20 to 200"):
        Players(host.store)
