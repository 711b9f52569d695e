import contextlib
import io
import re
import sys

import pytest

from crib_app.table.history import History
from crib_app.table.store import Store
from crib_app.table.stored_game import OWNER, StoredGame
from crib_env.deck.cards import card_text
from table.games import new_game, random_steps

pytestmark = pytest.mark.usefixtures("known_shuffles")
PLAY = ("play", "--terminal", "--opponent", "greedy", "--target", 61, "--data", "data")


def latest_game(folder):
    with contextlib.closing(Store(folder / "data")) as store:
        return store.load(History(store, OWNER).latest(1)[0].id)


@pytest.fixture
def typing(monkeypatch, tmp_path):
    """Types the given lines, and then legal cards for ever."""

    def type_lines(*lines):
        waiting = list(lines)

        def answer(prompt):
            print(prompt, end="")
            if waiting and isinstance(line := waiting.pop(0), str):
                return line
            if lines and lines[-1] is KeyboardInterrupt and not waiting:
                raise KeyboardInterrupt
            played = latest_game(tmp_path)
            return ", ".join(map(card_text, played.game.legal_cards()[: played.cards_wanted]))

        monkeypatch.setattr("builtins.input", answer)

    return type_lines


@pytest.mark.parametrize("players", [2, 4])
def test_a_whole_game_leaves_a_record_that_verifies(crib, typing, tmp_path, players):
    typing("hint")
    ran = crib(*PLAY, "--players", players)
    assert ran.status == 0 and re.search(r"Throw +Win +Hand +Crib", ran.out)
    assert "The show" in ran.out and "fifteen two" in ran.out and re.search(r"\bwins?\.", ran.out)
    played, record = latest_game(tmp_path), re.search('crib review "(.*)"', ran.out)[1]
    assert played.game.over and ran.out.index(played.record.seed) > ran.out.rindex("Deal ")
    assert crib("verify", record, "--hash", re.search("[0-9a-f]{64}", ran.out)[0]).status == 0


def test_a_bad_entry_gets_a_second_try(crib, typing, tmp_path):
    typing("banana", "5h", "3 3", "q q", "", "quit")
    ran = crib(*PLAY)
    for cause in ("'banana' is not a card", "Expected 2 cards, got 1", "You hold no"):
        assert cause in ran.out
    assert ran.status == 0 and latest_game(tmp_path).record.deals[0].discards[0] == []


def test_muggins_and_resigning_at_the_keyboard(crib, typing, tmp_path):
    with contextlib.closing(Store(tmp_path / "data")) as store:
        steps = random_steps(new_game(muggins=True, first_dealer=1))
        store.add(StoredGame.alone("id", played := next(played for played in steps if played.to_claim)))
    typing("thirty", "0", "resign", "no", "resign", "y")
    out = crib(*PLAY, "--resume").out
    assert "from 0 to 29" in out and f"You claim 0. Muggins! West pegs {played.to_claim.points}." in out
    assert "You resign. West wins. You are skunked." in out and latest_game(tmp_path).record.resigned == 0


def test_leaving_saves_the_game(crib, typing, tmp_path):
    assert "no unfinished game" in crib(*PLAY, "--resume").err
    ended = crib(*PLAY, stdin=b"\xff\xfe\n")
    assert ended.status == 0 and "saved" in ended.out
    typing(None, None, KeyboardInterrupt)
    interrupted = crib(*PLAY, "--resume")
    assert interrupted.status == 0 and "saved" in interrupted.out
    assert sum(turn.seat == 0 for turn in latest_game(tmp_path).turns) == 2


def test_a_terminal_without_unicode_gets_letters(crib, typing, monkeypatch):
    typing("hint")
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert crib(*PLAY).status == 0
    text = stream.buffer.getvalue().decode()
    assert "?" not in text and re.search(r"You hold (\w+[CDHS] ){5}", text)
