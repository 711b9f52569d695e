"""Users' agents and bots that give probabilities, or ask for a player for each game."""

import itertools
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from crib_agents import Agent, load
from crib_agents.core.probs import option_moves
from crib_agents.external.bots import request_for
from crib_agents.external.guarded import AgentFault
from crib_env import BadInput, Game, View
from crib_env import observation as seen
from crib_env.engine import dealing
from crib_env.engine.shown import shown_of
from crib_env.formats.position import Position
from crib_env.kernels.rng import mix, seed_key
from crib_env.observation import observe
from crib_training.arena import evaluate
from engine.playing import positions

BOT = """
import itertools, json, sys

def answer(position):
    moves = list(itertools.combinations(position["legal"], max(1, len(position["hand"]) - 4)))
    total = len(moves) * (len(moves) + 1) / 2
    return {answer}

for line in sys.stdin:
    print(json.dumps([answer(position) for position in json.loads(line)]), flush=True)
"""
RISING = '{"moves": [{"cards": move, "probability": (k + 1) / total} for k, move in enumerate(moves)]}'


def bot(folder, answer=RISING):
    (folder / "bot.py").write_text(BOT.format(answer=answer))
    return f"cmd:{shlex.join([sys.executable, '-S', str(folder / 'bot.py')])}"


def by_card_number(observation, action_mask):
    """Likelier the higher a card is."""
    weights = action_mask * np.arange(1.0, 53)
    return weights / weights.sum(axis=-1, keepdims=True)


@pytest.fixture(scope="module")
def views():
    games = [game for players in (2, 3, 4) for game in positions(players, 1) if not game.deal_over]
    return np.array([game.view(game.turn) for game in games])


def by_option(view, chance_of):
    """Added up the slow way, from the chance of each whole move."""
    known, odds = View(view), np.zeros(15)
    same = (lambda cards: set(cards)) if known.discarding else (lambda cards: {card // 4 for card in cards})
    offered = [same([card for card in move if card >= 0]) for move in option_moves(view[None])[0].tolist()]
    moves = list(itertools.combinations(known.legal_cards, max(1, len(known.hand) - 4)))
    for move in moves:
        odds[offered.index(same(move))] += chance_of(move, moves, known.legal_cards)
    return odds


def card_by_card(move, moves, legal):
    total = sum(card + 1 for card in legal)
    if len(move) == 1:
        return (move[0] + 1) / total
    return sum((a + 1) / total * (b + 1) / (total - a - 1) for a, b in (move, move[::-1]))


@pytest.mark.parametrize(
    "agent",
    [
        by_card_number,
        lambda observation, mask: mask * np.arange(1, 53) / (mask * np.arange(1, 53)).sum(),  # takes no batch
        lambda observation, mask: by_card_number(observation, mask).tolist(),
        lambda observation, mask: torch.tensor(by_card_number(observation, mask), requires_grad=True),
    ],
)
def test_a_python_agent_gives_its_true_odds_to_several_threads(agent, views):
    agent, wanted = load(agent), [by_option(view, card_by_card) for view in views]
    with ThreadPoolExecutor(2) as pool:
        for odds in pool.map(agent.odds, [views, views]):
            np.testing.assert_allclose(odds, wanted, atol=1e-12)
    np.testing.assert_allclose(agent.policy(*observe(views)), by_card_number(*observe(views)))
    assert agent.odds(views[:0]).shape == (0, 15)


def test_a_bot_gives_its_true_odds(views, tmp_path):
    def rising(move, moves, legal):
        return (moves.index(move) + 1) / sum(range(len(moves) + 1))

    agent = load(bot(tmp_path))
    np.testing.assert_allclose(agent.odds(views), [by_option(view, rising) for view in views])
    game = Game()
    cards = game.legal_cards()
    game.play(cards[3])  # The throws that begin with it are the 13th and 14th.
    assert agent.policy(*observe(game.view(game.turn)[None]))[0, cards[4:]] == pytest.approx(
        [13 / 27, 14 / 27]
    )


def test_a_request_holds_each_position(views):
    assert request_for(views) == json.dumps([Position.from_view(view).as_json() for view in views])


@pytest.mark.parametrize("kind", ["python", "bot"])
def test_draws_follow_the_odds_and_the_seed_alone(kind, views, tmp_path):
    agent = load(by_card_number if kind == "python" else bot(tmp_path))
    many = views[:1].repeat(600, axis=0)
    moves = np.sort(agent.seeded(1).choose(many))
    drawn = (moves[:, None] == option_moves(views[:1])).all(axis=2).mean(axis=0)
    assert drawn == pytest.approx(agent.odds(views[:1])[0], abs=0.05)
    assert np.array_equal(np.sort(agent.seeded(1).choose(many)), moves)  # though the requests have grown
    assert not np.array_equal(np.sort(agent.seeded(2).choose(many)), moves)
    one, three = (evaluate(agent, "random", 52, target=61, adjust=False, cores=cores) for cores in (1, 3))
    assert one == three


@pytest.mark.parametrize("spec", ["random", "soft.py:agent", "soft.py:even"])
def test_a_served_agent_gives_its_odds_and_a_move_for_clients_that_know_none(spec, crib, views, tmp_path):
    (tmp_path / "soft.py").write_text(
        "import crib_agents\nagent = crib_agents.load('net', temperature=9)\n"
        "even = lambda seen, mask: mask / mask.sum()"
    )
    (answer,) = crib("bot", spec, stdin=request_for(views[:1]).encode()).json()
    assert set(answer["cards"]) in [set(move["cards"]) for move in answer["moves"]]
    np.testing.assert_allclose(load(bot(tmp_path, answer)).odds(views[:1]), load(spec).odds(views[:1]))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda odds: odds * 2, "add up to 2, not 1"),
        (lambda odds: odds * np.nan, "a probability of nan"),
        (lambda odds: -odds, "a probability of -0"),
        (lambda odds: np.full(52, 1 / 52), "0.0192 to .., which is not legal"),
        (lambda odds: odds[:51], "neither a card nor 52 probabilities"),
        (lambda odds: ["1"] * 52, "neither a card nor 52 probabilities"),
    ],
)
def test_bad_probabilities_are_named_with_their_very_position(spoil, cause, views):
    def spoilt(observation, mask):
        halfway = observation[seen.HELD] == 5 and observation[seen.SCORES] > 0
        return spoil(by_card_number(observation, mask)) if halfway else by_card_number(observation, mask)

    whole = [view for view in views if len(View(view).hand) != 5 and View(view).players == 2]
    first = next(
        View(view) for view in whole if len(View(view).hand) == 6 and View(view).scores[View(view).seat]
    )
    with pytest.raises(AgentFault, match=cause) as raised:
        load(spoilt).odds(np.array(whole))
    position = json.loads(str(raised.value).partition("\nThe position: ")[2])
    assert (position["seat"], position["scores"]) == (first.seat, first.scores)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ('{"moves": []}', "a mix looks like"),
        ('{"moves": [{"cards": moves[0], "probability": "1"}]}', "a mix looks like"),
        ('{"moves": [{"cards": moves[0], "probability": 0.5}]}', "add up to 0.5, not 1"),
        ('{"moves": [{"cards": moves[0], "probability": 10**400}]}', "too large"),
        ('{"moves": [{"cards": moves[0][:1] * 2, "probability": 1}]}', "illegal move"),
    ],
)
def test_a_bots_bad_mix_is_named(answer, cause, views, tmp_path):
    with pytest.raises(AgentFault, match=cause):
        load(bot(tmp_path, answer)).odds(views[:1])


class Diarist:
    """Each of its players lays its lowest card, and notes all that it is told."""

    def __init__(self):
        self.players, self.heard = [], []

    def new_game(self, seed):
        self.players.append(player := Diarist())
        player.seed = seed
        return player

    def act(self, observation, action_mask):
        self.heard.append(observation.tolist())
        return action_mask.argmax()

    def deal_over(self, shown):
        self.heard.append(shown.tolist())


def heard_one_by_one(number, side, players, purpose):
    game, sides = Game(players, 61), 3 if players == 3 else 2
    game.key = mix(seed_key(0, purpose), number)
    dealing.start_game(game.state, players, 61, game.key)
    heard = {seat: [] for seat in range(side, players, sides)}
    while not game.over:
        if game.deal_over:
            game.next_deal()
        heard.get(game.turn, []).append(observe(game.view(game.turn)[None])[0][0].tolist())
        game.play(game.legal_cards()[0])
        for notes in heard.values() if game.deal_over else ():
            notes.append(shown_of(game.state).tolist())
    return heard.values()


@pytest.mark.parametrize(("players", "independent"), [(2, False), (2, True), (3, True), (4, False)])
def test_a_player_hears_of_its_own_seat_in_its_own_game_alone_in_order(players, independent):
    agent, sides = Diarist(), 3 if players == 3 else 2
    table = {"players": players, "target": 61, "adjust": False, "paired": not independent}
    evaluate(agent, lambda observation, mask: mask.argmax(axis=-1), 6, **table)
    games = [(game if independent else game // sides, game % sides, players) for game in range(6)]
    purpose = "arena against <lambda>" if independent else "arena"
    wanted = [notes for game in games for notes in heard_one_by_one(*game, purpose)]
    assert sorted(player.heard for player in agent.players) == sorted(wanted)
    assert len({player.seed for player in agent.players}) == len(wanted) and not agent.heard


def test_players_that_draw_by_their_seeds_repeat_on_any_number_of_cores():
    class Maker(Agent):
        choose = None

        def new_game(self, seed):
            chance = np.random.default_rng(seed)
            return lambda observation, mask: chance.choice(np.flatnonzero(mask))

    one, two = (evaluate("random", Maker(), 52, target=61, adjust=False, cores=cores) for cores in (1, 2))
    assert one == two


@pytest.mark.parametrize(
    ("method", "misdeed", "cause"),
    [
        ("new_game", lambda self, seed: None, "gave None from new_game"),
        ("new_game", lambda self, seed: self, "one player twice"),
        ("new_game", lambda self, seed: 1 / 0, "raised ZeroDivisionError.*, in new_game"),
        ("deal_over", lambda self, shown: 1 / 0, "raised ZeroDivisionError.*, in deal_over"),
        ("act", lambda self, observation, mask: 1 / 0, "raised ZeroDivisionError.*\nThe position"),
    ],
)
def test_a_fault_of_an_agent_that_remembers_is_named(method, misdeed, cause, monkeypatch):
    monkeypatch.setattr(Diarist, method, misdeed)
    with pytest.raises(AgentFault, match=cause):
        evaluate(Diarist, "random", 4, adjust=False)


def test_an_agent_that_remembers_is_never_asked_out_of_its_game(views):
    for ask in (load(Diarist).odds, load(Diarist).choose, lambda views: load(Diarist).act(*observe(views))):
        with pytest.raises(BadInput, match="remembers its game"):
            ask(views)


@pytest.mark.parametrize("name", ["random", "greedy", "guide", "expert", "net", "best", by_card_number])
def test_an_observation_and_a_view_are_not_taken_for_each_other(name, views):
    agent, (observations, masks) = load(name), observe(views[:2])
    for method in (agent.choose, agent.odds, getattr(agent, "values", agent.odds)):
        for wrong, cause in [
            (observations, "given an observation"),
            (views[0], r"\[None\]"),
            (Game(), "a Game"),
        ]:
            with pytest.raises(BadInput, match=cause):
                method(wrong)
    for wrong, cause in [(views[0], "not a view"), (Game(), "or a game"), ({"observation": 0}, "their dict")]:
        with pytest.raises(BadInput, match=cause):
            agent.act(wrong, masks[0])


@pytest.mark.slow
def test_a_torch_agent_keeps_to_the_threads_that_its_program_set():
    program = """
import psutil, torch
from crib_agents.external import workers

torch.set_num_threads(1)
layer = torch.nn.Linear(1773, 32)
workers.submit(lambda: None).result()
before = psutil.Process().num_threads()
workers.submit(lambda: layer(torch.ones(16, 1773))).result()
print(psutil.Process().num_threads() - before)
"""
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", program], env=environment).split() == [b"0"]
