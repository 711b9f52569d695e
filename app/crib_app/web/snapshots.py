"""What the page is sent. A game's snapshot is made from the person's view and the public events alone."""

from collections.abc import Iterable
from typing import Any

from crib_agents.analysis import Analysis
from crib_agents.review import cost_of, grade_of
from crib_app.table.opponents import level_name
from crib_app.table.telling import Teller, outcome, pegs, rank_label, reasons, side_seats, skunk_lines
from crib_env import layout as at
from crib_env import reading, rules
from crib_env.cards import card_text
from crib_env.counting import Count
from crib_env.events import Event
from crib_env.layout import Row
from crib_env.replay import RecordedGame

Json = dict[str, Any]


def texts(cards: Iterable[int]) -> list[str]:
    return list(map(card_text, cards))


def scene(view: Row) -> Json:
    """A view, as the page draws it."""
    seat, players, starter = int(view[at.VIEWER]), int(view[at.PLAYERS]), reading.starter(view)
    in_deal = bool(view[at.PHASE] <= at.PLAYING)
    to_move, hand = in_deal and int(view[at.TURN]) == seat, reading.hand(view, seat)
    return {
        "players": players,
        "target": int(view[at.TARGET]),
        "seat": seat,
        "dealer": int(view[at.DEALER]),
        "own_crib": rules.side_of(players, seat) == rules.side_of(players, view[at.DEALER]),
        "turn": int(view[at.TURN]) if in_deal else None,
        "discarding": bool(view[at.PHASE] == at.DISCARDING),
        "scores": reading.scores(view),
        "hand": texts(hand),
        "discards": texts(reading.discards(view, seat)),
        "held": view[at.HELD : at.HELD + players].tolist(),
        "starter": None if starter is None else card_text(starter),
        "plays": [[who, card_text(card)] for who, card in reading.plays(view)],
        "count": int(view[at.COUNT]),
        "count_start": int(view[at.COUNT_START]),
        "legal": texts(hand[: rules.legal_count(view)]) if to_move else [],
        "cards_wanted": reading.cards_in_move(view) if to_move else 0,
    }


def snapshot(game_id: str, played: RecordedGame) -> Json:
    record, game, teller, standings = played.record, played.game, Teller(played.record), pegs(played)
    turns = [turn for turn in played.turns if turn.deal == game.deal_number]
    events = [_event(event, teller) for turn in turns for event in turn.events]
    return scene(game.view(record.seat)) | {
        "id": game_id,
        "step": played.step,
        "deal": game.deal_number + 1,
        "cards_to_throw": rules.cards_dealt(game.players) - at.KEPT,
        "names": record.names,
        "opponent": record.opponent,
        "level": level_name(record.opponent),
        "sides": side_seats(game.players),
        "skunk_lines": skunk_lines(game.target),
        "pegs": standings,
        "events": events,
        "outcome": outcome(played),
        "rematch": record.rematch,
        "seed_hash": record.seed_hash,
        "seed": record.seed if game.over else None,
    }


def counted(count: Count) -> list[Json]:
    return [
        {"kind": found.kind, "cards": texts(found.cards), "points": found.points, "phrase": phrase}
        for found, phrase in zip(count.combinations, count.phrases(), strict=True)
    ]


def ranking(analysis: Analysis) -> list[Json]:
    best = analysis.moves[0].win_probability
    return [
        vars(move)
        | {
            "cards": texts(move.cards),
            "likely_reply": None if move.likely_reply is None else rank_label(move.likely_reply),
            "gap": best - move.win_probability,
            "cost": cost_of(move, analysis),
            "grade": grade_of(move, analysis),
        }
        for move in analysis.moves
    ]


def _event(event: Event, teller: Teller) -> Json:
    return {
        "kind": event.kind,
        "seat": event.seat,
        "cards": texts(event.cards),
        "points": event.points,
        "combinations": counted(event.scored),
        "reasons": reasons(event.scored),
        "count": event.count,
        "text": teller.event(event),
    }
