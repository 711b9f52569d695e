"""The drills, the worked hands and the analysis page."""

import secrets
from typing import Any

from fastapi import APIRouter

from crib_agents.analysis import analyze
from crib_app.web.position_form import PositionForm
from crib_app.web.snapshots import counted, ranking, scene, texts
from crib_env.deck.cards import card_text, parse_card, parse_cards
from crib_env.deck.counting import score_hand
from crib_env.engine import reading
from crib_env.engine.game import Game
from crib_env.engine.reading import KEPT

KINDS = ("fifteen", "pair", "run", "flush", "nobs")
_LEAST_WORTH_COUNTING = 4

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
def hand_to_discard_from() -> dict[str, Any]:
    """A first deal, so that the board has no say in the answer."""
    hand = reading.hand(Game(seed=secrets.randbits(64)).state, 0)
    form = PositionForm(dealer=secrets.randbelow(2), scores="0-0", hand=" ".join(texts(hand)))
    return {"form": form, "scene": scene(form.to_view())}


@router.post("/analysis")
def analysis(form: PositionForm) -> dict[str, Any]:
    view = form.to_view()
    return {"scene": scene(view), "moves": ranking(analyze(view))}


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
