"""The drills, the worked hands and the analysis page."""

import secrets

from fastapi import APIRouter

from crib_agents import load
from crib_agents.analysis import analyze
from crib_agents.review import has_choice
from crib_app.web.entry import Click, Entry, entered
from crib_app.web.judged import Combination, Move, counted, ranking
from crib_app.web.position_form import PositionForm
from crib_app.web.replies import Reply
from crib_app.web.scenes import Scene, scene, texts
from crib_env.deck.cards import card_text, parse_card, parse_cards
from crib_env.deck.counting import score_hand
from crib_env.engine import reading
from crib_env.engine.game import Game
from crib_env.engine.reading import KEPT, Row, View
from crib_records.notes.position import noted_starter

KINDS = ("fifteen", "pair", "run", "flush", "nobs")
_LEAST_WORTH_COUNTING = 4
_SHARE_OF_CRIBS = 0.25
_CLOSE = 20  # points

router = APIRouter(prefix="/api")


class CountedHand(Reply):
    cards: list[str]
    starter: str
    crib: bool
    points: int
    combinations: list[Combination]
    by_kind: dict[str, int]


class Puzzle(Reply):
    form: PositionForm
    scene: Scene


class Analysed(Puzzle):
    """`form` has every suit and seat filled in."""

    moves: list[Move]
    notes: list[str]


@router.get("/count")
def count(hand: str, starter: str, crib: bool = False) -> CountedHand:
    return _counted_hand(parse_cards(hand), parse_card(starter), crib)


@router.post("/practice/count")
def hand_to_count() -> CountedHand:
    rng = secrets.SystemRandom()
    while True:
        *hand, starter = rng.sample(range(52), KEPT + 1)
        crib = rng.random() < _SHARE_OF_CRIBS
        if score_hand(hand, starter, crib).total >= _LEAST_WORTH_COUNTING:
            return _counted_hand(sorted(hand), starter, crib)


@router.post("/practice/discard")
def hand_to_discard_from(anywhere: bool = False) -> Puzzle:
    """A first deal, so that the board has no say in the answer; or a deal from `anywhere` in a close game."""
    if anywhere:
        return _from_a_game(discarding=True)
    hand = reading.hand(Game(seed=secrets.randbits(64)).state, 0)
    return _puzzle(PositionForm(dealer=secrets.randbelow(2), scores="0-0", hand=" ".join(texts(hand))))


@router.post("/practice/peg")
def card_to_lay() -> Puzzle:
    return _from_a_game(discarding=False)


@router.post("/analysis")
def analysis(form: PositionForm) -> Analysed:
    view, notes = form.read()
    shown = scene(view)
    if noted_starter(view) is None:
        shown.starter = None
    return Analysed(
        form=PositionForm.from_view(view), scene=shown, moves=ranking(analyze(view)), notes=list(notes)
    )


@router.post("/entry")
def entry(click: Click) -> Entry:
    return entered(click)


def _from_a_game(discarding: bool) -> Puzzle:
    """A real choice in a game that is still close. Later ones come up more, since the board matters there."""
    agent = load("guide")
    views: list[Row] = []
    while not views:
        game = Game(seed=secrets.randbits(64))
        while not game.over:
            if game.deal_over:
                game.next_deal()
            view = game.view(game.turn)
            is_close = max(game.scores) - min(game.scores) <= _CLOSE
            if is_close and View(view).discarding == discarding and has_choice(view):
                views.append(view)
            for card in reading.cards_of(agent.choose(view[None])[0]):
                game.play(card)
    return _puzzle(PositionForm.from_view(views[max(secrets.randbelow(len(views)) for _ in range(2))]))


def _puzzle(form: PositionForm) -> Puzzle:
    return Puzzle(form=form, scene=scene(form.to_view()))


def _counted_hand(hand: list[int], starter: int, crib: bool) -> CountedHand:
    found = score_hand(hand, starter, crib)
    return CountedHand(
        cards=texts(hand),
        starter=card_text(starter),
        crib=crib,
        points=found.total,
        combinations=counted(found),
        by_kind={kind: sum(one.points for one in found.combinations if one.kind == kind) for kind in KINDS},
    )
