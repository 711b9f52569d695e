"""What the page is sent. A game's snapshot is made from the person's view and the public events alone."""

from collections.abc import Iterable
from typing import Any

from crib_agents.analysis import Analysis
from crib_agents.review import cost_of, grade_of
from crib_app.table.opponents import level_name
from crib_app.table.telling import Teller, outcome, pegs, rank_label, reasons, side_seats, skunk_lines
from crib_env.deck.cards import card_text
from crib_env.deck.counting import Count
from crib_env.engine import reading, rules
from crib_env.engine.events import Event
from crib_env.engine.reading import KEPT, Row, View
from crib_env.formats.replay import RecordedGame

Json = dict[str, Any]


def texts(cards: Iterable[int]) -> list[str]:
    return list(map(card_text, cards))


def scene(view: Row) -> Json:
    """A view, as the page draws it."""
    seen = View(view)
    return {
        "players": seen.players,
        "target": seen.target,
        "seat": seen.seat,
        "dealer": seen.dealer,
        "own_crib": rules.side_of(seen.players, seen.seat) == rules.side_of(seen.players, seen.dealer),
        "turn": seen.turn,
        "discarding": seen.discarding,
        "scores": seen.scores,
        "hand": texts(seen.hand),
        "discards": texts(seen.discards),
        "held": seen.held,
        "starter": None if seen.starter is None else card_text(seen.starter),
        "plays": [[who, card_text(card)] for who, card in seen.plays],
        "count": seen.count,
        "count_start": seen.count_start,
        "legal": texts(seen.legal_cards),
        "cards_wanted": reading.cards_in_move(view) if seen.legal_cards else 0,
    }


def snapshot(game_id: str, played: RecordedGame) -> Json:
    record, game, teller, standings = played.record, played.game, Teller(played.record), pegs(played)
    turns = [turn for turn in played.turns if turn.deal == game.deal_number]
    events = [_event(event, teller) for turn in turns for event in turn.events]
    return scene(game.view(record.seat)) | {
        "id": game_id,
        "step": played.step,
        "deal": game.deal_number + 1,
        "cards_to_throw": rules.cards_dealt(game.players) - KEPT,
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
