"""Entering a deal by clicking: what comes next in a form, and the form with one more card or go."""

from typing import Literal, NamedTuple

from pydantic import BaseModel

from crib_app.web.position_form import PositionForm
from crib_app.web.replies import Reply
from crib_env.deck.cards import Written
from crib_env.engine import rules
from crib_env.engine.bits import rank_of, suit_of
from crib_env.engine.reading import KEPT
from crib_env.errors import BadInput
from crib_records.notes.plays import Noted, play_text, written_text
from crib_records.notes.seen import PlaySoFar
from crib_records.record import Card

Field = Literal["hand", "discards", "starter", "plays"]

_DECK = [Written(rank_of(card), suit_of(card)) for card in range(52)]


class Click(BaseModel, extra="forbid"):
    """With neither a card nor a go, a click only asks what comes next."""

    form: PositionForm
    cards: list[Card] = []
    go: bool = False
    kept: bool = False  # A hand of four is what was kept, and the throw is forgotten.
    from_start: bool = False  # The form's scores are those that the deal began with, and stay so.


class Entry(Reply):
    form: PositionForm
    field: Field | None  # that the next card goes in; None once the play or the game is over
    seat: int  # whose card that is
    open: list[str]  # the cards that it could be
    may_go: bool
    may_analyse: bool
    over: bool
    scores: list[int]
    hand: list[str]
    discards: list[str]
    starter: str | None
    plays: list[tuple[int, str]]
    last_gos: list[int]  # the seats that have said go since the last card
    count: int
    count_start: int


class _Next(NamedTuple):
    field: Field | None
    cards: list[Written]
    play: PlaySoFar | None = None


def entered(click: Click) -> Entry:
    form = click.form
    for card in [None] if click.go else [_DECK[card] for card in click.cards[:KEPT]]:
        longer = _with(form, card, click)
        form = longer if click.from_start else _with_points_since(form, longer)
    seen = form.seen()
    field, cards, play = _next(form, click)
    turn = play.turn if play and field else 0
    scores = _scores_now(form, click)
    return Entry(
        form=form.model_copy(update={"dealer": seen.dealer}),
        field=field,
        seat=turn,
        open=list(map(written_text, cards)),
        may_go=bool(field and play and play.may_go),
        may_analyse=field == "discards" or (field == "plays" and not turn),
        over=max(scores) >= form.target,
        scores=scores,
        hand=list(map(written_text, play.held if play else seen.kept)),
        discards=list(map(written_text, seen.discards)),
        starter=written_text(seen.starter) if seen.starter else None,
        plays=[(seat, written_text(card)) for seat, card in play.laid] if play else [],
        last_gos=play.passing if play else [],
        count=play.count if play else 0,
        count_start=play.count_start if play else 0,
    )


def _next(form: PositionForm, click: Click) -> _Next:
    seen = form.seen()
    named = {*seen.hand, *seen.discards, seen.starter, *(entry.card for entry in seen.plays)}
    unseen = [card for card in _DECK if card not in named]
    play = seen.play_so_far() if seen.starter or seen.plays else None
    if max(_scores_now(form, click)) >= form.target or (play and play.over):
        return _Next(None, [], play)
    if play:
        holdings = unseen if play.turn else _could_be(play.held, unseen)
        return _Next("plays", [card for card in holdings if card.rank in play.ranks], play)
    if len(seen.kept) == KEPT and (click.kept or len(seen.discards) == seen.to_throw):
        return _Next("starter", unseen)
    if len(seen.kept) + len(seen.discards) < KEPT + seen.to_throw:
        return _Next("hand", unseen)
    return _Next("discards", _could_be(seen.kept, unseen))


def _could_be(hand: list[Written], unseen: list[Written]) -> list[Written]:
    """The cards of a hand, with any unseen suit for one that has none."""
    return [card for card in _DECK if card in hand or (card in unseen and Written(card.rank, None) in hand)]


def _with(form: PositionForm, card: Written | None, click: Click) -> PositionForm:
    """The form with one more card or, for None, a go."""
    seen = form.seen()
    field, cards, play = _next(form, click)
    if field is None or not (card in cards if card else play and play.may_go):
        raise BadInput(f"{written_text(card) if card else 'a go'} cannot come next")
    if not play:
        assert card
        return form.model_copy(update={field: f"{getattr(form, field)} {written_text(card)}".strip()})
    changes = {"plays": play_text([*seen.plays, Noted(play.turn, card)], seen.names)}
    if len(seen.kept) < KEPT:
        own = [*play.held, *(card for seat, card in play.laid if seat == 0)]
        changes["hand"] = " ".join(map(written_text, own))
    return form.model_copy(update=changes)


def _pegged(form: PositionForm) -> list[int]:
    """By seat, the points of the deal so far."""
    seen = form.seen()
    return seen.play_so_far().pegged if seen.starter else [0] * form.players


def _scores_now(form: PositionForm, click: Click) -> list[int]:
    return _added(form, _pegged(form)) if click.from_start else form.by_seat()


def _added(form: PositionForm, points: list[int]) -> list[int]:
    return [min(score + more, form.target) for score, more in zip(form.by_seat(), points, strict=True)]


def _with_points_since(earlier: PositionForm, form: PositionForm) -> PositionForm:
    points = [now - then for now, then in zip(_pegged(form), _pegged(earlier), strict=True)]
    if not any(points):
        return form
    text = "-".join(map(str, _added(form, points)[: rules.side_count(form.players)]))
    return form.model_copy(update={"scores": text, "dealer": form.seen().dealer})
