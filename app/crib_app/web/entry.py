"""Entering a deal by clicking: what comes next in a form, and the form with one more card or go."""

from typing import Any, NamedTuple

from pydantic import BaseModel

from crib_app.web.position_form import PositionForm
from crib_env.deck.cards import Written
from crib_env.engine import rules
from crib_env.engine.reading import KEPT
from crib_env.errors import BadInput
from crib_records.notes.plays import Noted, play_text, written_text
from crib_records.notes.position import PlaySoFar
from crib_records.record import Card

_DECK = [Written(card // 4, card % 4) for card in range(52)]


class Click(BaseModel, extra="forbid"):
    """With neither a card nor a go, it only asks what comes next."""

    form: PositionForm
    cards: list[Card] = []
    go: bool = False
    kept: bool = False  # A hand of four is what was kept, and the throw is forgotten.


class _Next(NamedTuple):
    field: str | None  # None once the play or the game is over
    cards: list[Written]  # those that it could be
    play: PlaySoFar | None = None


def entered(click: Click) -> dict[str, Any]:
    form = click.form
    for card in [None] if click.go else click.cards[:KEPT]:
        form = _with(form, None if card is None else _DECK[card], click.kept)
    seen, (field, cards, play) = form.seen(), _next(form, click.kept)
    turn = play.turn if play and field else 0
    return {
        "form": form.model_copy(update={"dealer": seen.dealer}),
        "field": field,
        "seat": turn,
        "open": list(map(written_text, cards)),
        "may_go": bool(field and play and play.may_go),
        "may_analyse": field == "discards" or (field == "plays" and not turn),
        "over": max(form.by_seat()) >= form.target,
        "scores": form.by_seat(),
        "hand": list(map(written_text, play.held if play else seen.kept)),
        "discards": list(map(written_text, seen.discards)),
        "starter": seen.starter and written_text(seen.starter),
        "plays": [[seat, written_text(card)] for seat, card in play.laid] if play else [],
        "count": play.count if play else 0,
        "count_start": play.count_start if play else 0,
    }


def _next(form: PositionForm, kept: bool) -> _Next:
    seen = form.seen()
    named = {*seen.hand, *seen.discards, seen.starter, *(entry.card for entry in seen.plays)}
    unseen = [card for card in _DECK if card not in named]
    play = seen.play_so_far() if seen.starter or seen.plays else None
    if max(form.by_seat()) >= form.target or (play and play.over):
        return _Next(None, [], play)
    if play:
        ranks = [card for card in _DECK if card.rank in play.ranks]
        return _Next(
            "plays",
            [card for card in ranks if (card in unseen if play.turn else _among(card, play.held, unseen))],
            play,
        )
    if len(seen.kept) == KEPT and (kept or len(seen.discards) == seen.to_throw):
        return _Next("starter", unseen)
    if len(seen.kept) + len(seen.discards) < KEPT + seen.to_throw:
        return _Next("hand", unseen)
    return _Next("discards", [card for card in _DECK if _among(card, seen.kept, unseen)])


def _among(card: Written, hand: list[Written], unseen: list[Written]) -> bool:
    return card in hand or (card in unseen and Written(card.rank, None) in hand)


def _with(form: PositionForm, card: Written | None, kept: bool) -> PositionForm:
    """What the card or the go pegs is added to the scores."""
    seen, (field, cards, play) = form.seen(), _next(form, kept)
    if field is None or not (card in cards if card else play and play.may_go):
        raise BadInput(f"{written_text(card) if card else 'a go'} cannot come next")
    if not play:
        assert card
        form = form.model_copy(update={field: f"{getattr(form, field)} {written_text(card)}".strip()})
        return _pegged(form, form.seen().play_so_far().pegged) if field == "starter" else form
    changes = {"plays": play_text([*seen.plays, Noted(play.turn, card)], seen.names)}
    if len(seen.kept) < KEPT:
        changes["hand"] = " ".join(
            map(written_text, [*play.held, *(card for seat, card in play.laid if not seat)])
        )
    form = form.model_copy(update=changes)
    return _pegged(
        form, [now - then for now, then in zip(form.seen().play_so_far().pegged, play.pegged, strict=True)]
    )


def _pegged(form: PositionForm, points: list[int]) -> PositionForm:
    if not any(points):
        return form
    scores = [min(score + more, form.target) for score, more in zip(form.by_seat(), points, strict=True)]
    text = "-".join(map(str, scores[: rules.side_count(form.players)]))
    return form.model_copy(update={"scores": text, "dealer": form.seen().dealer})
