"""The answering side of the bot protocol."""

import io
import json
from typing import Any, BinaryIO, TextIO, cast

import numpy as np

from crib_agents.agent import Agent, MixingAgent, Moves
from crib_agents.external.answers import Answers
from crib_agents.external.guarded import GuardedAgent
from crib_env import layout as at
from crib_env.deck.cards import card_text
from crib_env.errors import BadInput
from crib_env.formats.files import parse_json, read_lines
from crib_env.formats.position import parse_position
from crib_env.layout import Row, Rows

MAX_LINE = 16_000_000
MAX_POSITIONS = 20_000


def serve(agent: Agent, requests: BinaryIO, replies: TextIO) -> None:
    """Answer each line until the input ends. A line that cannot be read gets one error for a reply."""
    for line in read_lines(cast(io.BufferedReader, requests), MAX_LINE):
        try:
            if isinstance(line, BadInput):
                raise line
            reply = _answers(agent, parse_json(line))
        except BadInput as error:
            reply = [{"error": str(error)}]
        print(json.dumps(reply), file=replies, flush=True)


def _answers(agent: Agent, positions: Any) -> list[dict[str, Any]]:
    if not isinstance(positions, list):
        raise BadInput("a request is an array of positions: put [ ] round a single one")
    if len(positions) > MAX_POSITIONS:
        raise BadInput(f"the request has {len(positions):,} positions; the limit is {MAX_POSITIONS:,}")
    answers: dict[int, dict[str, Any]] = {}
    by_table: dict[int, dict[int, Row]] = {}
    for index, given in enumerate(positions):
        try:
            position = parse_position(given, short_decks=True)
            view = position.to_view()
            agent.check_players(position.players)
            by_table.setdefault(position.players, {})[index] = view
        except BadInput as error:
            answers[index] = {"error": str(error)}
    for views in by_table.values():
        answers.update(zip(views, _moves(agent, list(views.values())), strict=True))
    return [answers[index] for index in range(len(positions))]


def _moves(agent: Agent, views: list[Row]) -> list[dict[str, Any]]:
    """An agent that mixes gives its policy, and a draw from it for a client that reads only `cards`."""
    try:
        moves, mix = _chosen(agent, np.stack(views))
    except BadInput as error:
        return [{"error": str(error)}] * len(views)
    answers: list[dict[str, Any]] = [{"cards": _texts(move)} for move in moves.tolist()]
    mixed = np.bincount(mix.rows)[mix.rows] > 1
    for row, move, prob in zip(*(column[mixed].tolist() for column in mix), strict=True):
        answers[row].setdefault("moves", []).append({"cards": _texts(move), "probability": prob})
    return answers


def _chosen(agent: Agent, views: Rows) -> tuple[Moves, Answers]:
    if isinstance(agent, GuardedAgent):
        mix = agent.answers(views)
        return mix.drawn(agent.uniforms(len(views))[:, 0]).moves, mix
    if type(agent).odds is Agent.odds:
        return (moves := agent.choose(views)), Answers.certain(moves)
    probs = agent.odds(views)
    moves = agent.draw(views, probs) if isinstance(agent, MixingAgent) else agent.choose(views)
    return moves, Answers.of_options(views, probs)


def _texts(move: list[int]) -> list[str]:
    return [card_text(card) for card in move if card != at.NONE]
