"""A review as text."""

from crib_agents.review import Review, points_cost_of
from crib_app.table.board import teller_for
from crib_app.terminal.screen import Screen
from crib_env.engine import reading
from crib_env.engine.reading import View
from crib_records.scoresheet import Shown, scoresheet

_BAR = 30  # characters for certainty


def print_review(review: Review) -> None:
    screen, record, found = Screen(), review.played.record, review.as_json()
    sides = found["sides"]
    teller, seat = teller_for(record, record.seat), record.seat
    sides.sort(key=lambda side: seat not in side["seats"])
    screen.board(review.played)
    if review.played.game.over:
        screen.say(f"{teller.event(review.played.events[-1])}.", "bold")
    if record.started:
        screen.say(f"Played on {record.started.astimezone():%Y-%m-%d}.")
    for note in review.notes:
        screen.say(note)
    _print_scoresheet(screen, review, [side["seats"] for side in sides])

    screen.heading("Luck and skill")
    screen.table(
        ["", "Start", "Luck", "Skill", "Result", "Errors", "Cost of errors"],
        (
            [
                teller.side(side["seats"]),
                *(
                    f"{side['start']:.1%}",
                    f"{side['luck']:+.1%}",
                    f"{side['skill']:+.1%}",
                    f"{side['result']:.0%}",
                ),
                *(f"{side['errors']} in {side['decisions']}", f"{side['cost']:.1%}"),
            ]
            for side in sides
        ),
    )

    if record.players == 4:
        own, partner = (found["seats"][(seat + places) % 4]["cost"] for places in (0, 2))
        screen.say(f"Your own errors cost {own:.1%}, and your partner's {partner:.1%}.")

    screen.heading("Your chance of winning as each deal began")
    chances = [by_seat[seat] for by_seat in review.chances]
    screen.table(
        ["Deal", "Chance", "", "Your luck in it"],
        (
            [
                str(deal + 1),
                f"{chances[deal]:.1%}",
                f"{'#' * round(_BAR * chances[deal]):.<{_BAR}}",
                f"{luck:+.1%}",
            ]
            for deal, luck in enumerate(sides[0]["luck_by_deal"])
        ),
    )

    errors = [decision for decision in review.decisions if decision.turn.seat == seat and decision.loss]
    screen.heading("Your errors, worst first" if errors else "You made no errors.")
    rows = []
    for error in sorted(errors, key=lambda error: (-error.cost, -points_cost_of(error.played))):
        seen = View(error.turn.view)
        laid = screen.cards(reading.cards_in_count(error.turn.view))
        moment = (
            f"{teller.whose(seen.dealer)} crib" if seen.discarding else f"After {laid}" if laid else "Lead"
        )
        cards = [screen.cards(each) for each in (seen.hand, error.turn.cards, error.best.cards)]
        rows.append([str(error.turn.deal + 1), moment, *cards, error.loss, error.grade])
    if rows:
        screen.table(["Deal", "At", "Holding", "Played", "Better", "Cost", ""], rows)


def _print_scoresheet(screen: Screen, review: Review, sides: list[list[int]]) -> None:
    record, rows = review.played.record, []
    teller = teller_for(record, record.seat)

    def shown(cards: Shown) -> str:
        labels = " ".join("?" if card is None else screen.label(card) for card in cards.cards)
        return labels + ("" if cards.points is None else f" {cards.points:>2}")

    for number, line in enumerate(scoresheet(review.played), 1):
        first = [str(number), "" if line.starter is None else screen.label(line.starter)]
        for seats in sides:
            for seat in seats:
                crib = shown(line.crib) if seat == line.dealer else ""
                side = (
                    [str(line.pegged[seat]["play"]), str(line.scores[seat])] if seat == seats[0] else ["", ""]
                )
                rows.append([*first, teller.name(seat), shown(line.hands[seat]), crib, *side])
                first = ["", ""]
    screen.heading("Scoresheet")
    screen.table(["Deal", "Starter", "", "Hand", "Crib", "Pegged", "Score"], rows)
