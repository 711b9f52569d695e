"""A review as text."""

from crib_agents.review import Review, grade_of
from crib_app.table.board import teller_for
from crib_app.terminal.screen import Screen
from crib_env.engine import reading
from crib_env.engine.reading import View

_BAR = 30  # characters for certainty


def print_review(review: Review) -> None:
    screen, record, sides = Screen(), review.played.record, review.as_json()["sides"]
    teller, seat = teller_for(record, record.seat), record.seat
    sides.sort(key=lambda side: seat not in side["seats"])
    screen.board(review.played)
    screen.say(f"{teller.event(review.played.events[-1])}.", "bold")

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

    errors = [decision for decision in review.decisions if decision.turn.seat == seat and decision.cost]
    screen.heading("Your errors, worst first" if errors else "You made no errors.")
    rows = [
        [
            str(error.turn.deal + 1),
            "discard" if (seen := View(error.turn.view)).discarding else f"count {seen.count}",
            screen.cards(reading.hand(error.turn.view, seat)),
            *(screen.cards(error.turn.cards), screen.cards(error.best.cards)),
            *(f"{error.cost:.1%}", grade_of(error.played, error.analysis)),
        ]
        for error in sorted(errors, key=lambda error: -error.cost)
    ]
    if rows:
        screen.table(["Deal", "At", "Holding", "Played", "Better", "Cost", ""], rows)
