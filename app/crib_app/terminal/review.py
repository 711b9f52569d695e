"""The coach in the terminal: a review, and a move's reasons."""

import re
from typing import Any

from crib_agents.analysis import Analysis, MoveAnalysis
from crib_agents.explanations.explain import explain
from crib_agents.explanations.grades import points_cost_of
from crib_agents.review import Review
from crib_app.table.board import teller_for
from crib_app.terminal.screen import Screen
from crib_env.deck.cards import parse_card
from crib_env.engine import reading
from crib_env.engine.reading import View
from crib_records.scoresheet import Line, Shown, scoresheet

_BAR = 30  # characters for certainty
_ERRORS_EXPLAINED = 5
_CARD = re.compile(r"\b[2-9ATJQK][CDHS]\b")
_ADJUSTMENTS = {"muggins": "by muggins", "miscount": "miscounted", "unnoted": "from cards not noted"}


def print_reasons(screen: Screen, analysis: Analysis, move: MoveAnalysis | None = None) -> None:
    """Why a move is the best, or why it is not."""
    screen.say(f"  {_with_labels(screen, ' '.join(explain(analysis, move)))}")


def print_review(review: Review) -> None:
    screen = Screen()
    record = review.played.record
    found = review.as_json()
    sides = sorted(found["sides"], key=lambda side: record.seat not in side["seats"])
    screen.board(review.played)
    if review.played.game.over:
        screen.say(f"{teller_for(record, record.seat).event(review.played.events[-1])}.", "bold")
    if record.started:
        screen.say(f"Played on {record.started.astimezone():%Y-%m-%d}.")
    for note in review.notes:
        screen.say(note)
    _print_scoresheet(screen, review, [side["seats"] for side in sides])
    _print_luck_and_skill(screen, review, sides)
    if record.players == 4:
        own, partner = (found["seats"][(record.seat + places) % 4]["cost"] for places in (0, 2))
        screen.say(f"Your own errors cost {own:.1%}, and your partner's {partner:.1%}.")
    _print_chances(screen, review, sides[0]["luck_by_deal"])
    _print_wrong_claims(screen, review)
    _print_errors(screen, review)


def _print_scoresheet(screen: Screen, review: Review, sides: list[list[int]]) -> None:
    record = review.played.record
    teller = teller_for(record, record.seat)
    rows = []
    for number, line in enumerate(scoresheet(review.played), 1):
        first = [str(number), _with_labels(screen, line.starter or "")]
        for seats in sides:
            for seat in seats:
                crib = _shown_text(screen, line.crib) if seat == line.dealer else ""
                side = _side_cells(line, seat) if seat == seats[0] else ["", "", ""]
                rows.append([*first, teller.name(seat), _shown_text(screen, line.hands[seat]), crib, *side])
                first = ["", ""]
    screen.heading("Scoresheet")
    if record.start:
        screen.say(f"From {'-'.join(str(record.start[seats[0]]) for seats in sides)}.")
    screen.table(["Deal", "Starter", "", "Hand", "Crib", "Pegged", "Score", ""], rows)


def _shown_text(screen: Screen, shown: Shown) -> str:
    cards = _with_labels(screen, " ".join(card or "?" for card in shown.cards))
    points = "" if shown.points is None else f" {f'({shown.points})':>4}"
    return cards + points + ("" if shown.claimed is None else f" claimed {shown.claimed}")


def _side_cells(line: Line, side: int) -> list[str]:
    pegged = line.pegged[side]
    adjustments = [f"{pegged[kind]:+} {words}" for kind, words in _ADJUSTMENTS.items() if pegged[kind]]
    return [str(pegged["play"]), str(line.scores[side]), ", ".join(adjustments)]


def _print_luck_and_skill(screen: Screen, review: Review, sides: list[dict[str, Any]]) -> None:
    teller = teller_for(review.played.record, review.played.record.seat)
    rows = []
    for side in sides:
        chances = [f"{side['start']:.1%}", f"{side['luck']:+.1%}", f"{side['skill']:+.1%}"]
        errors = [f"{side['errors']} in {side['decisions']}", f"{side['cost']:.1%}"]
        rows.append([teller.side(side["seats"]), *chances, f"{side['result']:.0%}", *errors])
    screen.heading("Luck and skill")
    screen.table(["", "Start", "Luck", "Skill", "Result", "Errors", "Cost of errors"], rows)
    screen.say("Each percentage is a share of games won: a cost of 3% is 3 more losses in 100 such games.")


def _print_chances(screen: Screen, review: Review, luck_by_deal: list[float]) -> None:
    rows = []
    for deal, luck in enumerate(luck_by_deal):
        chance = review.chances[deal][review.played.record.seat]
        rows.append(
            [str(deal + 1), f"{chance:.1%}", f"{'#' * round(_BAR * chance):.<{_BAR}}", f"{luck:+.1%}"]
        )
    screen.heading("Your chance of winning as each deal began")
    screen.table(["Deal", "Chance", "", "Your luck in it"], rows)


def _print_wrong_claims(screen: Screen, review: Review) -> None:
    teller = teller_for(review.played.record, review.played.record.seat)
    rows = [
        [
            str(wrong.deal + 1),
            screen.cards(wrong.claim.cards),
            teller.muggins(wrong.claim),
            f"{wrong.cost:.1%}",
        ]
        for wrong in review.wrong_claims
    ]
    if rows:
        screen.heading("Wrong claims, which count against skill")
        screen.table(["Deal", "Cards", "", "Cost"], rows)


def _print_errors(screen: Screen, review: Review) -> None:
    record = review.played.record
    teller = teller_for(record, record.seat)
    own = [decision for decision in review.decisions if decision.turn.seat == record.seat]
    errors = [decision for decision in own if decision.loss]
    if not errors:
        screen.heading("You made no errors." if own else "You have no move here that can be judged.")
        return
    errors.sort(key=lambda error: (-error.cost, -points_cost_of(error.played)))
    screen.heading("Why your worst errors were errors")
    rows = []
    for place, error in enumerate(errors):
        seen = View(error.turn.view)
        if seen.discarding:
            moment = f"{teller.whose(seen.dealer)} crib"
        elif laid := reading.cards_in_count(error.turn.view):
            moment = f"After {screen.cards(laid)}"
        else:
            moment = "Lead"
        cards = [screen.cards(each) for each in (seen.hand, error.turn.cards, error.best.cards)]
        rows.append([str(error.turn.deal + 1), moment, *cards, error.loss, error.grade])
        if place < _ERRORS_EXPLAINED:
            screen.say(f"Deal {error.turn.deal + 1}. {moment}, holding {cards[0]}: a {error.grade}.")
            print_reasons(screen, error.analysis, error.played)
    screen.heading("Your errors, worst first")
    screen.table(["Deal", "At", "Holding", "Played", "Better", "Cost", ""], rows)


def _with_labels(screen: Screen, text: str) -> str:
    """The text with each card, such as TH, written as the screen writes cards."""
    return re.sub(r"\bT\b", "10", _CARD.sub(lambda found: screen.label(parse_card(found[0])), text))
