from typing import Annotated

import typer

from crib_app.output import AsJson, print_json


def score(
    cards: Annotated[
        list[str], typer.Argument(metavar="CARDS", help="Four cards, such as 5h 5d 5c js, or ranks alone.")
    ],
    starter: Annotated[str, typer.Option(metavar="CARD", help="The card that was cut.")],
    crib: Annotated[bool, typer.Option("--crib", help="Count as a crib: a flush needs five cards.")] = False,
    as_json: AsJson = False,
) -> None:
    """Count a hand, item by item.

    Example: crib score 5h 5d 5c js --starter 5s
    """
    from crib_env.deck.cards import card_text, cards_text, read_cards
    from crib_env.deck.counting import how_to_read, score_hand
    from crib_env.deck.suits import SUITS_CHOSEN, with_suits
    from crib_env.errors import BadInput

    typed = read_cards(" ".join(cards), 4)
    try:
        (typed_starter,) = read_cards(starter, 1)
    except BadInput as error:
        raise BadInput(f"--starter: {error}") from None
    *hand, cut = with_suits(typed, typed_starter)
    count = score_hand(hand, cut, crib)
    remark = None
    if any(card.suit is None for card in (*typed, typed_starter)):
        remark = SUITS_CHOSEN.removesuffix(".")
        forced = [item.name for item in count.combinations if item.kind in ("flush", "nobs")]
        remark += f", but no choice avoids {' or '.join(forced)}." if forced else "."

    if as_json:
        items = [
            {"kind": item.kind, "cards": list(map(card_text, item.cards)), "points": item.points}
            for item in count.combinations
        ]
        given = {"hand": list(map(card_text, hand)), "starter": card_text(cut), "crib": crib}
        print_json({"total": count.total, "combinations": items, **given, "note": remark})
        return
    print(f"{'Crib' if crib else 'Hand'} {cards_text(hand)}, starter {card_text(cut)}")
    if remark:
        print(remark)
    for item, phrase in zip(count.combinations, count.phrases(), strict=True):
        print(f"  {cards_text(item.cards):<14} {item.points:>2}  {phrase}")
    if lesson := how_to_read(count):
        print(lesson)
    print(f"Total {count.total}")
