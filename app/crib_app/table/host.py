"""Runs games for people and agents, saving every step."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

from crib_app.table.dealing import Terms, dealt, id_of, other_names
from crib_app.table.opponents import FRIENDS, HIDDEN, Opponents, level_name
from crib_app.table.store import Store
from crib_app.table.stored_game import OWNER, Match, NoSuchGame, Seat, StoredGame, next_dealer
from crib_env.engine import rules
from crib_env.engine.reading import Row, cards_of
from crib_env.errors import BadInput, IllegalMove
from crib_records.record import Record
from crib_records.replay import RecordedGame, shuffle_fault


class StaleMove(BadInput):
    def __init__(self) -> None:
        super().__init__("the game has moved on, perhaps in another window, so that move was not made")


class NotFinished(BadInput):
    def __init__(self) -> None:
        super().__init__("the game is not finished, so its cards and its seed are still secret")


class Host:
    def __init__(self, store: Store, opponents: Opponents) -> None:
        self.store = store
        self.opponents = opponents
        # After a change to a game, each is told its `table_id`, and whether an agent is now to move.
        self.listeners: list[Callable[[str, bool], None]] = []

    def start(self, terms: Terms, player: int = OWNER) -> str:
        """Start a game on a fresh shuffle, and return its id."""
        terms.check()
        blind = self.opponents.blind
        agent = self.opponents.pick(terms.opponent, terms.players)
        played = dealt(
            players=terms.players,
            target=terms.target,
            muggins=terms.muggins or None,
            names=terms.names(HIDDEN if blind else agent),
            opponent=self._label(agent, 1 + len(terms.friends), blind),
        )
        people = {0: Seat(player)} | {seat: Seat() for seat in terms.friends}
        stored = StoredGame(id_of(played.record), played, agent, people)
        if terms.friends or terms.best_of > 1 or blind:
            stored.match = Match(stored.id, terms.best_of, terms.skunks, terms.hints, blind)
        self.store.add(stored)
        return stored.id

    def replay(self, game_id: str, player: int = OWNER) -> str:
        """Start a game on the same deals, with the person one seat to the left."""
        old = self.finished(game_id, player).played.record
        if old.seed is None:
            raise BadInput("this record has no seed, so its deals cannot be dealt again")
        if (agent := self.opponents.find(old.opponent)) is None:
            raise BadInput(f"{level_name(old.opponent)} is not at this table to play these deals again")
        self.opponents.agent(agent).check_players(old.players)
        seat = (old.seat + 1) % old.players
        names = [old.names[old.seat], *other_names(old.players, agent)]
        same = old.model_dump(include={"players", "target", "opponent", "seed", "first_dealer", "muggins"})
        shuffle = None if old.keyed else 1
        played = dealt(**same, shuffle=shuffle, names=names[-seat:] + names[:-seat], seat=seat, rematch=True)
        stored = StoredGame(id_of(played.record), played, agent, {seat: Seat(player)})
        self.store.add(stored)
        return stored.id

    def can_rematch(self, stored: StoredGame, player: int) -> bool:
        """Whether the game's match is over, and the player was one of two or more people there at its end."""
        if stored.match is None or not stored.match.over:
            return False
        last = self.store.games_in(stored.match.id)[-1]
        people = [row["player"] for row in self.store.rows("SELECT player FROM seats WHERE game = ?", last)]
        return len(people) > 1 and player in people

    def rematch(self, game_id: str, player: int) -> str:
        """Another match between the same people in the same seats. Whoever asks second joins the first."""
        with self.store.transaction():
            old = self.store.game(game_id)
            if old.match is None or not self.can_rematch(old, player):
                raise IllegalMove("a rematch is for the people who have played a match to its end")
            match = old.match
            old = self.store.game(self.store.games_in(match.id)[-1])
            if match.rematch:
                later = self.store.games_in(match.rematch)[-1]
                return self.rematch(later, player) if self.store.match(match.rematch).over else later
            agent = old.agent
            if match.blind and self.opponents.blind:
                agent = self.opponents.pick(None, old.played.game.players)
            stored = self._same_table(old, agent, match.blind)
            stored.match = Match(stored.id, match.best_of, match.skunks, match.hints, match.blind)
            self.store.add(stored)
            match.rematch = stored.id
            self.store.save_match(match)
        self._tell(old.table_id)
        return stored.id

    def add_record(self, player: int, record: Record) -> tuple[str, bool]:
        """The id of an imported game, and whether it is new to the player."""
        played = RecordedGame(record)
        if record.seed and not played.game.over:
            raise BadInput("the record was dealt by a table, and stops before the end of its game")
        if (record.seed or record.seed_hash) and (fault := shuffle_fault(record)):
            raise BadInput(f"the record does not match its shuffle: {fault}")
        stored = StoredGame.alone(id_of(played.record), played, player)
        stored.imported = True
        with self.store.transaction():
            if self.store.value("SELECT 1 FROM own_games WHERE id = ? AND player = ?", stored.id, player):
                return stored.id, False
            if self.store.add(stored):
                return stored.id, True
            stored.id = id_of(played.record, f" {player}")  # The game is here, but only as another's.
            return stored.id, self.store.add(stored)

    def delete(self, game_id: str, player: int = OWNER) -> None:
        """Take a game out of a player's history. If it is unfinished, its match is called off.

        It stays on file while anyone else has it, and always if it is only visitors': were they able to
        erase their losses, no count of results could be trusted.
        """
        with self.store.transaction() as db:
            query = "SELECT seat, coalesce(match, id) AS table_id FROM own_games WHERE id = ? AND player = ?"
            if not (own := self.store.rows(query, game_id, player)):
                raise NoSuchGame
            if self.store.value("SELECT match FROM own_games WHERE id = ? AND outcome IS NULL", game_id):
                self._call_off(self.store.game(game_id), own[0]["seat"])
            db.execute("UPDATE seats SET removed = 1 WHERE game = ? AND player = ?", (game_id, player))
            seats = self.store.rows("SELECT player, removed FROM seats WHERE game = ? AND player", game_id)
            if all(seat["removed"] for seat in seats) and any(seat["player"] == OWNER for seat in seats):
                self.store.delete(game_id)
        self._tell(own[0]["table_id"])

    def move(self, game_id: str, seat: int, step: int, cards: Sequence[int]) -> StoredGame:
        """A seat's discard or card, made only if that is still the choice that it had at `step`."""
        with self.changing(game_id) as stored:
            _check_step(stored, seat, step)
            stored.played.move(cards, seat)
        return stored

    def claim(self, game_id: str, seat: int, step: int, points: int) -> StoredGame:
        with self.changing(game_id) as stored:
            _check_step(stored, seat, step)
            stored.played.claim(points, seat)
        return stored

    def move_on(self, game_id: str, seat: int, step: int) -> StoredGame:
        """Leave the show. The first to do so has the next deal dealt; the others keep their show."""
        with self.changing(game_id) as stored:
            if stored.as_seen_by(seat).step != step:
                raise StaleMove
            if not stored.is_behind(seat):
                stored.played.next_deal()
                for person in stored.people.values():
                    person.behind = True
            stored.people[seat].behind = False
        return stored

    def resign(self, game_id: str, seat: int) -> StoredGame:
        with self.changing(game_id) as stored:
            stored.played.resign(seat)
        return stored

    def advance(self, game_id: str, seat: int, step: int) -> StoredGame:
        """One step that is no choice of the person in `seat`: an agent's move, or the next deal."""
        stored = self.store.game(game_id)
        played = stored.as_seen_by(seat)
        if played.game.deal_over:
            return self.move_on(game_id, seat, step)
        if played.step != step:
            raise StaleMove
        if (due := played.waiting_for[0]) in stored.people:
            raise IllegalMove("it is your turn" if due == seat else "it is a friend's turn")
        return self.move_agent(stored, due)

    def move_agent(self, stored: StoredGame, seat: int) -> StoredGame:
        """The agent thinks outside any transaction, so that nobody else waits for it."""
        played = stored.played
        if due := played.to_claim:
            return self.claim(stored.id, seat, played.step, due.points)
        move = self.opponents.agent(stored.agent).choose(played.view_to_move(seat)[None])
        return self.move(stored.id, seat, played.step, cards_of(move[0]))

    def view_for_hint(self, stored: StoredGame, seat: int, step: int) -> Row:
        """What the seat has to choose from. The hint is counted, since results say which games had help."""
        if not stored.hints:
            raise IllegalMove("this game is being played without hints")
        _check_step(stored, seat, step)
        view = stored.played.view_to_move(seat)
        self.store.note_hint(stored.id, seat)
        return view

    def finished(self, game_id: str, player: int = OWNER) -> StoredGame:
        """One of the player's games, if it has no secrets left."""
        stored = self.store.game(game_id)
        stored.seat_of(player)
        if not stored.played.game.over and not stored.written:
            raise NotFinished
        return stored

    @contextlib.contextmanager
    def changing(self, game_id: str) -> Iterator[StoredGame]:
        """A game to change. All is saved, with a match's next game if this one ends, or nothing."""
        with self.store.transaction():
            stored = self.store.game(game_id)
            was_over = stored.played.game.over
            if stored.written and not was_over:
                raise IllegalMove("this game was written down, and cannot be played on")
            if stored.match and stored.match.over and not was_over:
                raise NoSuchGame  # It was called off.
            yield stored
            if stored.match and stored.played.game.over and not was_over:
                self._go_on_with(stored.match, stored)
            self.store.save(stored)
        self._tell(stored.table_id, bool(stored.agents_due))
        self._let_agents_ponder(stored)

    def _let_agents_ponder(self, stored: StoredGame) -> None:
        game = stored.played.game
        if not (game.over or stored.written or stored.agents_due):
            for seat in set(range(game.players)) - set(stored.people):
                self.opponents.ponder(stored.agent, game.view(seat))

    def _go_on_with(self, match: Match, ended: StoredGame) -> None:
        match.results.append(match.result_of(ended.played))
        if match.decided(rules.side_count(ended.played.game.players)):
            self._end(match, ended)
            return
        following = self._same_table(ended, ended.agent, match.blind, next_dealer(ended.played))
        following.match = match
        following.number = ended.number + 1
        self.store.add(following)
        ended.next_game = following.id

    def _call_off(self, stored: StoredGame, seat: int) -> None:
        """Leaving other people at the table is resigning, so that they get a result and their review."""
        assert stored.match
        if sum(person.player is not None for person in stored.people.values()) > 1:
            stored.played.resign(seat)
            stored.match.results.append(stored.match.result_of(stored.played))
        for person in stored.people.values():
            if person.player is None:
                _forget_link(self.store, person)
        self._end(stored.match, stored)
        self.store.save(stored)

    def _end(self, match: Match, last: StoredGame) -> None:
        """Mark the match over, and write a blind one's agent into its records. The caller saves `last`."""
        match.over = True
        for game_id in self.store.games_in(match.id) if match.blind else ():
            stored = last if game_id == last.id else self.store.game(game_id)
            if stored.played.record.opponent == HIDDEN:
                stored.played.record.opponent = self.opponents.shown_as(stored.agent)
                self.store.save(stored)

    def _same_table(self, old: StoredGame, agent: str, blind: bool, dealer: int | None = None) -> StoredGame:
        """A new game, not yet saved, with the same people in their seats."""
        same = old.played.record.model_dump(include={"players", "target", "muggins"})
        label = self._label(agent, len(old.people), blind)
        played = dealt(**same, names=old.names, opponent=label, first_dealer=dealer)
        people = {seat: Seat(person.player, person.link) for seat, person in old.people.items()}
        return StoredGame(id_of(played.record), played, agent, people)

    def _label(self, agent: str, people: int, blind: bool) -> str:
        """A new record's opponent. A blind agent is in no record, so no reply can give it away."""
        if people > 1:
            return FRIENDS
        return HIDDEN if blind else self.opponents.shown_as(agent)

    def _tell(self, table_id: str, agent_due: bool = False) -> None:
        for listener in self.listeners:
            listener(table_id, agent_due)


def _forget_link(store: Store, person: Seat) -> None:
    with store.transaction() as db:
        db.execute("UPDATE seats SET link = NULL WHERE link = ?", (person.link,))
    person.link = None


def _check_step(stored: StoredGame, seat: int, step: int) -> None:
    """Others' discards do not make one's own stale, since everyone throws at once."""
    played = stored.played
    earliest = played.step
    if played.discarding and seat in played.waiting_for:
        earliest = played.last_deal.step + 1 if played.last_deal else 1
    if stored.is_behind(seat) or not earliest <= step <= played.step:
        raise StaleMove
