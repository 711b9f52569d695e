"""The asking side of the bot protocol: another program as an agent."""

import json
import os
import shlex
import shutil
import sysconfig
from typing import Any

import numpy as np

from crib_agents.external.answers import Answers, Failure, Uniforms
from crib_agents.external.checking import checked_moves, checked_probs
from crib_agents.external.guarded import TIMEOUT, GuardedAgent
from crib_agents.external.processes import Program
from crib_env import layout as at
from crib_env.deck.cards import card_text, parse_card, parse_cards, ranks_text
from crib_env.engine.short_deck import batch_ranks
from crib_env.errors import BadInput
from crib_env.formats.files import parse_json, plain_keys
from crib_env.layout import Rows
from crib_env.observation import observe

_CARDS = {card_text(card): card for card in range(52)}
_QUOTED = [*map(json.dumps, _CARDS)]
_MOVE_KEYS = {"cards", "moves", "probability"}
_NUMBERS = int, float
_MOST_MOVES = 100  # A discard has 30, counting both orders of its cards.


class BotAgent(GuardedAgent):
    def __init__(self, command: str, timeout: float = TIMEOUT) -> None:
        super().__init__(f"cmd:{command}", timeout)
        self._bot = Program(_words(command))

    def ask(self, views: Rows, uniforms: Uniforms | None) -> Answers:
        try:
            reply = _reply(self._bot.exchange(request_for(views), self.wait), len(views))
        except BaseException:
            self.close()  # Its later replies could belong to any request.
            raise
        offered = [(row, *move) for row, answer in enumerate(reply) for move in _moves(answer, row)]
        numbers, cards, given = zip(*offered, strict=True)
        rows = np.array(numbers)
        probs = checked_probs(rows, np.array(given, np.float64), len(views))
        possible = np.flatnonzero(probs)
        moves = checked_moves(views, [cards[index] for index in possible], rows[possible])
        return Answers(rows[possible], moves, probs[possible])

    def close(self) -> None:
        self._bot.stop()


def request_for(views: Rows) -> str:
    """Each view's `Position` as JSON. Making the models would take longer than most bots take to answer."""
    positions = []
    legal_counts = observe(views)[1].sum(axis=1).tolist()
    for view, legal, rank_set in zip(views.tolist(), legal_counts, batch_ranks(views).tolist(), strict=True):
        seat = view[at.TURN]
        players = view[at.PLAYERS]
        laid = view[at.LAID]
        slots = view[at.HANDS + at.MAX_DEALT * seat :][: at.MAX_DEALT]
        held = view[at.HELD + seat]
        hand = [_QUOTED[card] for card in slots[:held]]
        discards = [_QUOTED[card] for card in slots[max(held, at.KEPT) :] if card != at.NONE]
        plays = [f"[{view[at.PLAYED_BY + play]}, {_QUOTED[view[at.PLAYS + play]]}]" for play in range(laid)]
        deck = f', "ranks": "{ranks_text(rank_set)}"' if rank_set else ""
        positions.append(
            f'{{"players": {players}, "target": {view[at.TARGET]}, "seat": {seat}, '
            f'"dealer": {view[at.DEALER]}, "scores": {view[at.SCORES : at.SCORES + players]}, '
            f'"hand": [{", ".join(hand)}], "discards": [{", ".join(discards)}], '
            f'"starter": {"null" if view[at.PHASE] == at.DISCARDING else _QUOTED[view[at.STARTER]]}, '
            f'"plays": [{", ".join(plays)}], "count": {view[at.COUNT]}, '
            f'"legal": [{", ".join(hand[:legal])}]{deck}}}'
        )
    return f"[{', '.join(positions)}]"


def _words(command: str) -> list[str]:
    try:
        # On Windows a backslash is part of a path.
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise BadInput(f"cannot split the command {command!r:.200} into words: {error}") from None
    if not words:
        raise BadInput("cmd: needs a command after it, as in 'cmd:python my_bot.py'")
    # `cmd:crib bot net` should work from an environment that was never activated.
    program = os.path.expanduser(words[0])  # noqa: PTH111 (Path would drop a leading ./)
    found = shutil.which(program) or shutil.which(program, path=sysconfig.get_path("scripts"))
    return [found or program, *words[1:]]


def _reply(line: str, count: int) -> list[Any]:
    try:
        reply = parse_json(line)
    except BadInput:
        reply = None
    if not isinstance(reply, list):
        raise Failure(f"answered {line[:80]!r}, which is not a JSON array (logs belong on stderr)")
    if len(reply) != count:
        raise Failure(f"answered {count} position{'s' * (count > 1)} with {len(reply)} moves: {line[:80]!r}")
    return reply


def _moves(answer: Any, index: int) -> list[tuple[list[int], float]]:
    """Each move's cards and probability. Beside `cards`, a `moves` without probabilities is the bot's own."""
    try:
        answer = _plain(answer)
        if isinstance(answer, dict) and answer.get("error"):
            raise Failure(f"reported an error: {answer['error']!r:.300}", index)
        if not isinstance(answer, dict) or "moves" not in answer:
            return [(_cards(answer), 1)]
        moves = list(map(_plain, answer["moves"])) if isinstance(answer["moves"], list) else []
        if 0 < len(moves) <= _MOST_MOVES and all(map(_has_probability, moves)):
            return [(_cards(move), float(move["probability"])) for move in moves]
        if "cards" in answer:
            return [(_cards(answer), 1)]
        raise BadInput('a mix looks like {"moves": [{"cards": ["4C"], "probability": 1}]}')
    except (BadInput, OverflowError) as error:
        raise Failure(f"answered {json.dumps(answer):.80}: {error}", index) from None


def _plain(move: Any) -> Any:
    return move if isinstance(move, dict) and move.keys() <= _MOVE_KEYS else plain_keys(move)


def _has_probability(move: Any) -> bool:
    return isinstance(move, dict) and type(move.get("probability")) in _NUMBERS


def _cards(move: Any) -> list[int]:
    if not isinstance(move, dict) or not isinstance(cards := move.get("cards"), list | str):
        raise BadInput('a move looks like {"cards": ["4C"]}')
    if isinstance(cards, str):
        return parse_cards(cards)
    return [_CARDS[card] if isinstance(card, str) and card in _CARDS else parse_card(card) for card in cards]
