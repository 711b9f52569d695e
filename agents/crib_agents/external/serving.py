"""The answering side of the bot protocol."""

import io
import json
from typing import Any, BinaryIO, TextIO, cast

import numpy as np

from crib_agents.agent import Agent
from crib_env import layout as at
from crib_env.deck.cards import card_text
from crib_env.errors import BadInput
from crib_env.formats.files import parse_json, read_lines, validated
from crib_env.formats.position import Position
from crib_env.layout import Row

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
            position = validated(Position, given)
            view = position.to_view()
            agent.check_players(position.players)
            by_table.setdefault(position.players, {})[index] = view
        except BadInput as error:
            answers[index] = {"error": str(error)}
    for views in by_table.values():
        answers.update(zip(views, _moves(agent, list(views.values())), strict=True))
    return [answers[index] for index in range(len(positions))]


def _moves(agent: Agent, views: list[Row]) -> list[dict[str, Any]]:
    try:
        moves = agent.choose(np.stack(views)).tolist()
    except BadInput as error:
        return [{"error": str(error)}] * len(views)
    return [{"cards": [card_text(card) for card in move if card != at.NONE]} for move in moves]
