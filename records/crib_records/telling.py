"""The words for a game between people: the cut for deal, muggins, resigning and what is said aloud."""

from crib_env.deck.counting import in_words
from crib_env.engine.events import Event
from crib_env.render.telling import Teller
from crib_records.club import Claim, Resignation, games_lost_by


class ClubTeller(Teller):
    """A `Teller` that knows the rules of `club.py` too."""

    def event(self, event: Event) -> str:
        resigning = self._does(event.resigned, "resign") if isinstance(event, Resignation) else ""
        return ". ".join(filter(None, [resigning, super().event(event), self.muggins(event)]))

    def muggins(self, event: Event) -> str:
        """What came of a wrong claim. Nothing for any other event."""
        if not isinstance(event, Claim) or event.claimed == event.points:
            return ""
        claims = f"{self._does(event.seat, 'claim')} {event.claimed}"
        if event.claimed > event.points:
            claims += f", but it is only {event.points}"
        elif event.taker is None:
            claims += ", which is enough"
        if event.taker is None:
            return claims
        return f"{claims}. Muggins! {self._does(event.taker, 'peg')} {event.penalty}"

    def cut(self, cards: dict[int, int]) -> str:
        """One round of the cut for deal."""
        return ", ".join(f"{self._does(seat, 'cut')} {self._label(card)}" for seat, card in cards.items())

    def _games_lost(self, win: Event, seat: int) -> int:
        return games_lost_by(win, seat, self._target)


def call(event: Event) -> str:
    """What the player says aloud in the play, as in "twenty and a pair". Nothing for other events."""
    found = event.scored.combinations
    if event.kind == "lay":
        count = {15: "fifteen two", 31: "thirty-one for two"}.get(event.count, in_words(event.count))
        more = [one.name for one in found if one.kind in ("pair", "run")]
        return " and ".join([count, *more]) + f" is {in_words(event.points)}" * (len(found) > 1)
    if event.kind in ("cut", "last card") and found:
        return f"{in_words(event.points)} for {'the ' * (event.kind != 'cut')}{found[0].name}"
    return "go" if event.kind == "go" else ""
