"""A slow, obvious referee, written from docs/rules.md. It shares no code with the engine."""

from itertools import combinations

JACK = 10


def rank(card):
    return card // 4


def suit(card):
    return card % 4


def value(cards):
    return sum(min(rank(card) + 1, 10) for card in cards)


def is_run(cards):
    ranks = {rank(card) for card in cards}
    return len(cards) >= 3 and len(ranks) == len(cards) == max(ranks) - min(ranks) + 1


def show_points(hand, starter, crib, suits=True):
    five = [*hand, starter]
    points = sum(2 for size in (2, 3, 4, 5) for cards in combinations(five, size) if value(cards) == 15)
    points += sum(2 for a, b in combinations(five, 2) if rank(a) == rank(b))
    for size in (5, 4, 3):
        if runs := sum(is_run(cards) for cards in combinations(five, size)):
            points += size * runs
            break
    if not suits:
        return points
    if len({suit(card) for card in five}) == 1:
        points += 5
    elif len({suit(card) for card in hand}) == 1 and not crib:
        points += 4
    return points + sum(rank(card) == JACK and suit(card) == suit(starter) for card in hand)


def play_points(pile):
    points = 2 if value(pile) in (15, 31) else 0
    for size, worth in ((4, 12), (3, 6), (2, 2)):
        if len(pile) >= size and len({rank(card) for card in pile[-size:]}) == 1:
            points += worth
            break
    return points + max((size for size in range(len(pile) + 1) if size and is_run(pile[-size:])), default=0)


class PeggedOut(Exception):
    pass


class Referee:
    """A deal. It waits for `turn` to play a `legal` card. Events are (kind, seat, cards, points, scores)."""

    def __init__(self, hands, starter, crib, dealer, scores, target, suits=True):
        self.suits = suits
        self.hands, self.starter, self.crib = [sorted(hand) for hand in hands], starter, list(crib)
        self.dealer, self.scores, self.target = dealer, list(scores), target
        self.players, self.events, self.pile = len(hands), [], []
        self.ended_on = None
        self._story = self._deal()
        self.turn, self.legal = next(self._story)

    def play(self, card):
        assert card in self.legal
        self.events = []
        try:
            self.turn, self.legal = self._story.send(card)
        except (StopIteration, PeggedOut):
            self.turn, self.legal = None, []
        return self.events

    def _from_left_of(self, seat):
        return [(seat + places) % self.players for places in range(1, self.players + 1)]

    def _playable(self, seat):
        return [card for card in self.hands[seat] if value([*self.pile, card]) <= 31]

    def _tell(self, kind, seat, cards=(), points=0):
        for partner in {seat, (seat + 2) % 4} if self.players == 4 else {seat}:
            self.scores[partner] = min(self.scores[partner] + points, self.target)
        self.events.append((kind, seat, tuple(cards), points, tuple(self.scores)))
        if self.scores[seat] == self.target:
            self.ended_on = kind
            self.events.append(("win", seat, (), 0, tuple(self.scores)))
            raise PeggedOut

    def _deal(self):
        for seat in self._from_left_of(self.dealer):
            while len(self.hands[seat]) > 4:
                card = yield seat, list(self.hands[seat])
                self.hands[seat].remove(card)
                self.crib.append(card)
                self._tell("discard", seat)
        kept = [list(hand) for hand in self.hands]
        self._tell("cut", self.dealer, [self.starter], 2 if rank(self.starter) == JACK else 0)
        last = self.dealer
        while any(self.hands):
            last = yield from self._count(last)
        for seat in self._from_left_of(self.dealer):
            self._tell("hand", seat, kept[seat], show_points(kept[seat], self.starter, False, self.suits))
        self._tell(
            "crib", self.dealer, sorted(self.crib), show_points(self.crib, self.starter, True, self.suits)
        )

    def _count(self, last):
        """From 0 until nobody can play. Returns who laid last."""
        self.pile, said_go = [], set()
        while value(self.pile) < 31:
            able = [seat for seat in self._from_left_of(last) if self._playable(seat)]
            for seat in self._from_left_of(last):
                if able and seat == able[0]:
                    break
                if self.hands[seat] and seat != last and seat not in said_go:
                    said_go.add(seat)
                    self._tell("go", seat)
            if not able:
                self._tell("last card", last, (), 1)
                break
            last = able[0]
            card = yield last, self._playable(last)
            self.hands[last].remove(card)
            self.pile.append(card)
            self._tell("lay", last, [card], play_points(self.pile))
        return last
