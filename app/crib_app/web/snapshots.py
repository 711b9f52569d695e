"""A game as one seat is sent it, made from that seat's view and the public events alone."""

from collections.abc import Sequence
from typing import Literal

from crib_app.table.board import outcome, pegs, skunk_lines, teller_for
from crib_app.table.opponents import level_name
from crib_app.table.stored_game import StoredGame
from crib_app.web.judged import Combination, counted
from crib_app.web.replies import Reply
from crib_app.web.scenes import Scene, scene, texts
from crib_env.deck.cards import card_text
from crib_env.deck.counting import pips
from crib_env.engine import rules
from crib_env.engine.events import Event
from crib_env.engine.reading import KEPT
from crib_env.errors import BadInput
from crib_env.render.telling import reasons, side_seats
from crib_records.club import Claim, uncounted
from crib_records.replay import RecordedGame, cuts
from crib_records.telling import ClubTeller, call

Asked = Literal["discard", "lay", "claim", "deal", "end"]


class Happening(Reply):
    """An event, with its words."""

    kind: Literal["discard", "cut", "lay", "go", "last card", "hand", "crib", "win"]
    seat: int
    cards: list[str]
    points: int
    pegged: int  # by that seat: fewer than `points` after a short claim
    combinations: list[Combination]
    called: list[Combination]  # in the order that players say them
    reasons: str
    count: int
    leads: bool  # It is the first card of a count.
    text: str
    call: str  # what the player says aloud, if anything
    muggins: str  # what came of a wrong claim, if anything


class Person(Reply):
    owner: bool  # of the game, having started it
    linked: bool
    joined: bool
    behind: bool  # still looking at the last show


class MatchState(Reply):
    id: str
    best_of: int
    skunks: bool
    number: int
    before: list[int]  # the games that each side had won before this one
    won: list[int]  # and with it
    decided: bool  # by this game
    called_off: bool
    blind: bool
    next: str | None
    rematch: bool  # Someone has started one.


class DueCount(Reply):
    kind: Literal["hand", "crib"]
    seat: int
    cards: list[str]


class Options(Reply):
    """What a player can do with a game once it is over."""

    written: bool
    can_play_again: bool
    can_replay: bool
    can_compare: bool
    can_rematch: bool


class Surroundings(Options):
    """What a snapshot has that is not in the stored game."""

    present: list[int]  # the seats whose people are watching
    fault: str | None  # why the agent could not move
    revealed: str | None  # a blind match's agent, once it is over
    reachable: bool  # Friends can reach the table.
    share_url: str | None


class Deal(Scene):
    deal: int  # from 1
    names: list[str]
    events: list[Happening]


class Snapshot(Deal, Surroundings):
    id: str
    step: int
    asked: Asked | None
    waiting_for: list[int]
    cards_to_throw: int
    people: list[Person | None]  # None for an agent
    opponent: str  # what the player's history has the game under
    level: str
    sides: list[list[int]]
    skunk_lines: list[int]
    pegs: list[list[list[int]]]  # each side's two, at the deal's start and after each event
    cuts: list[list[tuple[int, str]]]
    to_claim: DueCount | None
    uncounted: list[Happening]
    outcome: int | None
    winners: list[int]
    if_resigned: int  # 1 for a loss, 2 for a skunk and 3 for a double skunk
    resigning_loses_match: bool
    muggins: bool
    hints: bool
    match: MatchState | None
    rematch: bool  # It is a replay of an earlier game's deals.
    seed_hash: str | None
    seed: str | None


def snapshot(stored: StoredGame, seat: int, surroundings: Surroundings) -> Snapshot:
    played = stored.as_seen_by(seat)
    game = played.game
    record = stored.played.record
    teller = teller_for(record, seat)
    opponent = stored.filed_under(seat)
    due = played.to_claim
    return Snapshot.model_validate(
        vars(_own_scene(played, seat))
        | vars(surroundings)
        | {
            "id": stored.id,
            "step": played.step,
            "deal": game.deal_number + 1,
            "asked": _asked(played, seat),
            "waiting_for": played.waiting_for,
            "cards_to_throw": rules.cards_dealt(game.players) - KEPT,
            "names": record.names,
            "people": [_person(stored, each) for each in range(game.players)],
            "opponent": opponent,
            "level": level_name(opponent),
            "sides": side_seats(game.players),
            "skunk_lines": skunk_lines(game.target),
            "pegs": pegs(played),
            "cuts": [] if game.deal_number else [_cut(cards) for cards in cuts(record)],
            "events": _happenings(played.events, teller),
            "to_claim": due and {"kind": due.kind, "seat": due.seat, "cards": texts(due.cards)},
            "uncounted": _happenings(uncounted(game.state), teller) if game.over else [],
            "outcome": outcome(played, seat),
            "winners": played.winners,
            "if_resigned": int(rules.games_lost(stored.played.game.scores[seat], game.target)),
            "resigning_loses_match": stored.resigning_loses_match(seat),
            "muggins": bool(record.muggins),
            "hints": stored.hints,
            "match": _match(stored),
            "rematch": record.rematch,
            "seed_hash": record.seed_hash,
            "seed": record.seed if game.over else None,
        }
    )


def last_deal(stored: StoredGame, seat: int) -> Deal:
    """The deal before this one, all of whose cards have been shown."""
    record = stored.played.record
    if (played := stored.played.last_deal) is None:
        raise BadInput("this is the first deal")
    events = _happenings(played.events, teller_for(record, seat))
    return Deal(
        **vars(_own_scene(played, seat)), deal=played.game.deal_number + 1, names=record.names, events=events
    )


def _own_scene(played: RecordedGame, seat: int) -> Scene:
    """The seat's scene, with any discards that were made ahead of their turn, which its view lacks."""
    seen = scene(played.game.view(seat))
    thrown = played.record.deals[-1].discards
    seen.discards = texts(thrown[seat])
    seen.hand = [card for card in seen.hand if card not in seen.discards]
    seen.held = [min(held, KEPT) if cards else held for held, cards in zip(seen.held, thrown, strict=True)]
    if not all(thrown):  # a game resigned before the cut
        seen.starter = None
    return seen


def _cut(cards: dict[int, int]) -> list[tuple[int, str]]:
    return [(seat, card_text(card)) for seat, card in cards.items()]


def _asked(played: RecordedGame, seat: int) -> Asked | None:
    if played.game.deal_over:
        return "end" if played.game.over else "deal"
    if seat not in played.waiting_for:
        return None
    if played.discarding:
        return "discard"
    return "claim" if played.to_claim else "lay"


def _person(stored: StoredGame, seat: int) -> Person | None:
    if (person := stored.people.get(seat)) is None:
        return None
    return Person(
        owner=seat == stored.host_seat,
        linked=person.link is not None,
        joined=person.player is not None,
        behind=stored.is_behind(seat),
    )


def _match(stored: StoredGame) -> MatchState | None:
    if (match := stored.match) is None:
        return None
    sides = rules.side_count(stored.played.game.players)
    return MatchState(
        id=match.id,
        best_of=match.best_of,
        skunks=match.skunks,
        number=stored.number,
        before=match.won(sides, stored.number - 1),
        won=match.won(sides, stored.number),
        decided=match.decided(sides, stored.number),
        called_off=match.over and not match.decided(sides),
        blind=match.blind,
        next=stored.next_game,
        rematch=match.rematch is not None,
    )


def _happenings(events: Sequence[Event], teller: ClubTeller) -> list[Happening]:
    return [
        Happening(
            kind=event.kind,
            seat=event.seat,
            cards=texts(event.cards),
            points=event.points,
            pegged=event.pegged if isinstance(event, Claim) else event.points,
            combinations=counted(event.scored),
            called=counted(event.scored.as_called()),
            reasons=reasons(event.scored),
            count=event.count,
            leads=event.kind == "lay" and event.count == pips(event.cards),
            text=f"{teller.event(event)}.",
            call=call(event),
            muggins=teller.muggins(event),
        )
        for event in events
    ]
