"""What the page is sent. A game's snapshot is made from one seat's view and the public events alone."""

from collections.abc import Iterable
from typing import Any

from crib_agents.analysis import Analysis
from crib_agents.review import behind_text, chance_text, cost_of, grade_of, margin_text
from crib_app.table.board import outcome, pegs, rank_label, skunk_lines, teller_for
from crib_app.table.opponents import level_name
from crib_app.table.sitting import Sitting
from crib_env.deck.cards import card_text
from crib_env.deck.counting import Count, pips
from crib_env.engine import reading, rules
from crib_env.engine.events import Event
from crib_env.engine.reading import KEPT, Row, View
from crib_env.errors import BadInput
from crib_env.render.telling import reasons, side_seats
from crib_records.club import uncounted
from crib_records.replay import RecordedGame, cuts
from crib_records.telling import ClubTeller, call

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


def snapshot(sitting: Sitting, seat: int) -> Json:
    """The game as `seat` may see it. `page/game/types.d.ts` describes it for the page."""
    played, record = sitting.as_seen_by(seat), sitting.played.record
    game, teller, due = played.game, teller_for(record, seat), played.to_claim
    return _own_scene(played, seat) | {
        "id": sitting.id,
        "step": played.step,
        "deal": game.deal_number + 1,
        "asked": _asked(played, seat),
        "waiting_for": played.waiting_for,
        "cards_to_throw": rules.cards_dealt(game.players) - KEPT,
        "names": record.names,
        "people": [_person(sitting, each) for each in range(game.players)],
        "opponent": record.opponent,
        "level": level_name(record.opponent),
        "sides": side_seats(game.players),
        "skunk_lines": skunk_lines(game.target),
        "pegs": pegs(played),
        "cuts": [
            [[who, card_text(card)] for who, card in cut.items()]
            for cut in ([] if game.deal_number else cuts(record))
        ],
        "events": [_event(event, teller) for event in played.events],
        "to_claim": due and {"kind": due.kind, "seat": due.seat, "cards": texts(due.cards)},
        "uncounted": [_event(left, teller) for left in uncounted(game.state)] if game.over else [],
        "outcome": outcome(played, seat),
        "winners": played.winners,
        "if_resigned": int(rules.games_lost(sitting.played.game.scores[seat], game.target)),
        "muggins": bool(record.muggins),
        "hints": sitting.hints,
        "match": _match(sitting),
        "rematch": record.rematch,
        "seed_hash": record.seed_hash,
        "seed": record.seed if game.over else None,
    }


def last_deal(sitting: Sitting, seat: int) -> Json:
    """The deal before this one, all of whose cards have been shown."""
    played, teller = sitting.played.last_deal, teller_for(sitting.played.record, seat)
    if played is None:
        raise BadInput("this is the first deal")
    return _own_scene(played, seat) | {
        "deal": played.game.deal_number + 1,
        "names": sitting.played.record.names,
        "events": [_event(event, teller) for event in played.events],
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
            "decided": analysis.decided,
            "chance_text": chance_text(move),
            "margin_text": margin_text(move),
            "behind_text": behind_text(move, analysis),
        }
        for move in analysis.moves
    ]


def _own_scene(played: RecordedGame, seat: int) -> Json:
    """With any discards that were made ahead of their turn, which the view does not have yet."""
    seen, thrown = scene(played.game.view(seat)), played.record.deals[-1].discards
    seen["discards"] = texts(thrown[seat])
    seen["hand"] = [card for card in seen["hand"] if card not in seen["discards"]]
    seen["held"] = [
        min(held, KEPT) if cards else held for held, cards in zip(seen["held"], thrown, strict=True)
    ]
    if not all(thrown):  # A game resigned before the cut
        seen["starter"] = None
    return seen


def _asked(played: RecordedGame, seat: int) -> str | None:
    if played.game.deal_over:
        return "end" if played.game.over else "deal"
    if seat not in played.waiting_for:
        return None
    return "discard" if played.discarding else "claim" if played.to_claim else "lay"


def _person(sitting: Sitting, seat: int) -> Json | None:
    if (person := sitting.people.get(seat)) is None:
        return None
    state = {"linked": person.link is not None, "joined": person.joined, "behind": sitting.is_behind(seat)}
    return state | {"owner": seat == sitting.owner}


def _match(sitting: Sitting) -> Json | None:
    if (match := sitting.match) is None:
        return None
    sides = rules.side_count(sitting.played.game.players)
    return {
        "id": match.id,
        "best_of": match.best_of,
        "skunks": match.skunks,
        "number": sitting.number,
        "before": match.won(sides, sitting.number - 1),
        "won": match.won(sides, sitting.number),
        "decided": match.decided(sides, sitting.number),
        "next": sitting.next_game,
    }


def _event(event: Event, teller: ClubTeller) -> Json:
    return {
        "kind": event.kind,
        "seat": event.seat,
        "cards": texts(event.cards),
        "points": event.points,
        "combinations": counted(event.scored),
        "called": counted(event.scored.as_called()),
        "reasons": reasons(event.scored),
        "count": event.count,
        "leads": event.kind == "lay" and event.count == pips(event.cards),
        "text": f"{teller.event(event)}.",
        "call": call(event),
        "muggins": teller.muggins(event),
    }
