"""A game at the keyboard."""

import sys
import time

from crib_agents.analysis import analyze
from crib_app.table.board import teller_for
from crib_app.table.database import StoreFailed
from crib_app.table.host import Host, StaleMove
from crib_app.terminal.review import print_reasons
from crib_app.terminal.screen import Screen
from crib_env.deck.cards import RANK_NAMES, read_cards
from crib_env.deck.counting import how_to_read, pips
from crib_env.engine import reading, rules
from crib_env.engine.bits import rank_of, suit_of
from crib_env.engine.events import Event
from crib_env.errors import BadInput
from crib_records.club import MAX_CLAIM, uncounted
from crib_records.replay import RecordedGame, cuts
from crib_records.telling import call

HELP = "Type cards like 5h 10d ks, or just their ranks; or hint, board, resign or quit."
_BEAT = 0.5  # seconds between the others' moves


class _Quit(Exception):
    pass


class TerminalGame:
    def __init__(self, host: Host, game_id: str) -> None:
        self._host = host
        self._id = game_id
        self._screen = Screen()
        self._played = host.store.load(game_id)
        self._seat = self._played.record.seat
        self._teller = teller_for(self._played.record, self._seat, self._screen.label)
        self._taught: set[bool] = set()  # whether the hands whose counts were explained had any score
        self._watched = sys.stdin.isatty() and sys.stdout.isatty()

    def run(self) -> None:
        """Play to the end, or until the person leaves. Every move has been saved either way."""
        say = self._screen.say
        record = self._played.record
        say(f"Cribbage to {record.target}", "bold")
        say(HELP)
        say(f"Every deal is fixed by a secret seed, whose SHA-256 is {record.seed_hash}", "dim")
        for cut in cuts(record) if self._played.last_deal is None else ():
            say(f"{self._teller.cut(cut)}.")
        try:
            self._open_deal()
            while not self._played.game.over:
                self._step()
        except (_Quit, EOFError, KeyboardInterrupt):
            say()
            say("The game is saved. To carry on, add --resume to the same command.")
            return
        for left in uncounted(self._played.game.state):
            say(f"Not counted: {self._shown(left)}", "dim")
        path = self._host.store.folder / "records" / f"{self._id}.json"
        path.parent.mkdir(0o700, exist_ok=True)
        path.write_text(self._played.record.as_text(), encoding="utf-8")
        say(f"The seed was {record.seed}.", "dim")
        print(f'To see your mistakes and your luck: crib review "{path}"')

    def _step(self) -> None:
        played = self._played
        if played.game.deal_over:
            if self._watched:
                self._read("Enter for the next deal: ")
            self._played = self._host.advance(self._id, self._seat, played.step).played
            self._open_deal()
            return
        if own := played.waiting_for[0] == self._seat:
            self._played = self._claim(due) if (due := played.to_claim) else self._ask()
        else:
            self._played = self._host.advance(self._id, self._seat, played.step).played
        for event in self._played.events[len(played.events) :]:
            if self._watched and not (own and event.kind in ("lay", "discard")):
                time.sleep(_BEAT)
            self._tell(event)

    def _open_deal(self) -> None:
        game = self._played.game
        self._screen.heading(f"Deal {game.deal_number + 1}: {self._teller.whose(game.dealer)} crib")
        self._screen.board(self._played)
        for event in self._played.events:
            self._tell(event)

    def _tell(self, event: Event) -> None:
        screen = self._screen
        game = self._played.game
        seat = self._seat
        if event.kind == "win":
            screen.say()
            screen.board(self._played)
            screen.say(f"{self._teller.event(event)}.", "bold")
        elif event.kind in ("hand", "crib"):
            if event.kind == "hand" and event.seat == rules.shown_by(game.state, 0):
                screen.heading("The show")
            self._tell_count(event)
        else:
            words = f"{self._teller.event(event)}."
            if event.kind == "lay":
                words = f"{self._teller.name(event.seat)}: {screen.cards(event.cards)}, {call(event)}."
            own_first = (event.scores[seat:] + event.scores[:seat])[: rules.side_count(game.players)]
            scores = f" [{'-'.join(map(str, own_first))}]" if event.points else ""
            screen.say(f"  {words}{scores}", "bold" if event.points else "")

    def _tell_count(self, count: Event) -> None:
        screen = self._screen
        screen.say(f"  {self._shown(count)}")
        if count.points:
            screen.say(f"    {count.scored.as_called()}", "dim")
        if bool(count.points) not in self._taught and (lesson := how_to_read(count.scored.as_called())):
            self._taught.add(bool(count.points))
            screen.say(f"    {lesson}", "dim")
        if muggins := self._teller.muggins(count):
            screen.say(f"    {muggins}.", "bold")
            for found in count.scored.combinations:
                screen.say(f"      {screen.cards(found.cards)}: {found.name}, {found.points}")

    def _held(self, count: Event) -> str:
        starter = self._screen.label(reading.starter(self._played.game.state) or 0)
        return f"{self._teller.whose(count.seat)} {count.kind}: {self._screen.cards(count.cards)} + {starter}"

    def _shown(self, count: Event) -> str:
        return f"{self._held(count)} scores {count.points}"

    def _claim(self, due: Event) -> RecordedGame:
        self._screen.say(self._held(due))
        while (line := self._read("Your count: ")) not in map(str, range(MAX_CLAIM + 1)):
            self._screen.say(f"Type a number from 0 to {MAX_CLAIM}.", "yellow")
        return self._host.claim(self._id, self._seat, self._played.step, int(line)).played

    def _ask(self) -> RecordedGame:
        screen = self._screen
        played = self._played
        view = played.view_to_move(self._seat)
        hand = reading.hand(view, self._seat)
        dealer = played.game.dealer
        if played.discarding:
            crib = "your" if dealer == played.record.seat else self._teller.whose(dealer)
            screen.say(f"You hold {screen.cards(hand)}")
            prompt = f"Throw {'two' if played.cards_wanted == 2 else 'one'} to {crib} crib: "
        else:
            laid = reading.cards_in_count(view)
            count = f"Count {pips(laid)} ({screen.cards(laid)})." if laid else "Your lead."
            screen.say(f"{count} You hold {screen.cards(hand)}")
            prompt = "Lay: "
        while True:
            line = self._read(prompt)
            if line in ("hint", "h"):
                sides = [rules.side_of(played.game.players, seat) for seat in (dealer, played.record.seat)]
                analysis = analyze(view)
                screen.ranking(analysis, sides[0] == sides[1])
                screen.say("Win is the share of games that you win from here.", "dim")
                print_reasons(screen, analysis)
            elif line in ("board", "score"):
                screen.board(played)
            elif line in ("", "help", "?"):
                screen.say(HELP)
            elif line == "resign":
                loss = "You lose at these scores, skunk and all."
                if self._host.store.game(self._id).resigning_loses_match(self._seat):
                    loss += " That loses the match too."
                if self._read(f"{loss} Resign? (y/n) ") in ("y", "yes"):
                    return self._host.resign(self._id, self._seat).played
            elif line == "go":
                screen.say("You have a card that can be played. A go is said for you when you have none.")
            else:
                try:
                    return self._host.move(self._id, self._seat, played.step, self._chosen(line, hand)).played
                except (StaleMove, StoreFailed):
                    raise
                except BadInput as error:
                    screen.say(f"{str(error)[0].upper()}{str(error)[1:]}. Try again.", "yellow")

    def _chosen(self, line: str, hand: list[int]) -> list[int]:
        """The cards meant. A rank alone is enough unless the suit would matter to a discard."""
        typed = sorted(read_cards(line, self._played.cards_wanted), key=lambda card: card.suit is None)
        chosen: list[int] = []
        for index, (rank, suit) in enumerate(typed):
            left = [card for card in hand if card not in chosen]
            fitting = [card for card in left if rank_of(card) == rank and suit in (None, suit_of(card))]
            if not fitting:
                asked = RANK_NAMES[rank] if suit is None else self._screen.label(4 * rank + suit)
                raise BadInput(
                    f"you hold no {'other ' * any(rank_of(card) == rank for card in chosen)}{asked}"
                )
            if self._played.discarding and len(fitting) > typed[index:].count(typed[index]):
                raise BadInput(f"say which {RANK_NAMES[rank]}: you hold {self._screen.cards(fitting)}")
            chosen.append(fitting[0])
        return chosen

    def _read(self, prompt: str) -> str:
        try:
            line = input(prompt).strip(" \t\r\ufeff").lower()
        except UnicodeDecodeError:
            line = "help"
        if not self._watched:
            self._screen.say(line if line.isprintable() else ascii(line))
        if line in ("quit", "exit"):  # Never "q", which is a queen.
            raise _Quit
        return line
