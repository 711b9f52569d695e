"""The drills, the worked hands and the analysis page."""

import secrets
from typing import Any

from fastapi import APIRouter

from crib_agents import load
from crib_agents.analysis import analyze
from crib_agents.review import has_choice
from crib_app.web.entry import Click, entered
from crib_app.web.judged import counted, ranking
from crib_app.web.position_form import PositionForm
from crib_app.web.scenes import scene, texts
from crib_env.deck.cards import card_text, parse_card, parse_cards
from crib_env.deck.counting import score_hand
from crib_env.engine import reading
from crib_env.engine.game import Game
from crib_env.engine.reading import KEPT, Row, View

KINDS = ("fifteen", "pair", "run", "flush", "nobs")
_LEAST_WORTH_COUNTING = 4
_CLOSE = 20  # points

router = APIRouter(prefix="/api")


@router.get("/count")
def count(hand: str, starter: str, crib: bool = False) -> dict[str, Any]:
    return _counted_hand(parse_cards(hand), parse_card(starter), crib)


@router.post("/practice/count")
def hand_to_count() -> dict[str, Any]:
    draw = secrets.SystemRandom()
    while True:
        *hand, starter = draw.sample(range(52), KEPT + 1)
        crib = draw.random() < 0.25
        if score_hand(hand, starter, crib).total >= _LEAST_WORTH_COUNTING:
            return _counted_hand(sorted(hand), starter, crib)


@router.post("/practice/discard")
def hand_to_discard_from(anywhere: bool = False) -> dict[str, Any]:
    """A first deal, so that the board has no say in the answer; or a deal from `anywhere` in a close game."""
    if anywhere:
        return _from_a_game(discarding=True)
    hand = reading.hand(Game(seed=secrets.randbits(64)).state, 0)
    return _puzzle(PositionForm(dealer=secrets.randbelow(2), scores="0-0", hand=" ".join(texts(hand))))


@router.post("/practice/peg")
def card_to_lay() -> dict[str, Any]:
    return _from_a_game(discarding=False)


@router.post("/analysis")
def analysis(form: PositionForm) -> dict[str, Any]:
    """`form` comes back with every suit and seat filled in."""
    view, notes = form.read()
    return {
        "scene": scene(view),
        "moves": ranking(analyze(view)),
        "notes": notes,
        "form": PositionForm.from_view(view),
    }


@router.post("/entry")
def entry(click: Click) -> dict[str, Any]:
    return entered(click)


def _from_a_game(discarding: bool) -> dict[str, Any]:
    """A real choice in a game that is still close. Later ones come up more, since the board matters there."""
    agent, views = load("guide"), list[Row]()
    while not views:
        game = Game(seed=secrets.randbits(64))
        while not game.over:
            if game.deal_over:
                game.next_deal()
            view = game.view(game.turn)
            if (
                View(view).discarding == discarding
                and has_choice(view)
                and max(game.scores) - min(game.scores) <= _CLOSE
            ):
                views.append(view)
            for card in reading.cards_of(agent.choose(view[None])[0]):
                game.play(card)
    return _puzzle(PositionForm.from_view(views[max(secrets.randbelow(len(views)) for _ in range(2))]))


def _puzzle(form: PositionForm) -> dict[str, Any]:
    return {"form": form, "scene": scene(form.to_view())}


def _counted_hand(hand: list[int], starter: int, crib: bool) -> dict[str, Any]:
    found = score_hand(hand, starter, crib)
    return {
        "cards": texts(hand),
        "starter": card_text(starter),
        "crib": crib,
        "points": found.total,
        "combinations": counted(found),
        "by_kind": {
            kind: sum(one.points for one in found.combinations if one.kind == kind) for kind in KINDS
        },
    }
