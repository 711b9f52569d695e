"""A stored game as a player is shown it at this table."""

from crib_app.table.history import History
from crib_app.table.opponents import level_name
from crib_app.table.players import Player
from crib_app.table.stored_game import StoredGame
from crib_app.web.asking import Table
from crib_app.web.snapshots import Options, Snapshot, Surroundings, snapshot


def shown(table: Table, stored: StoredGame, player: Player) -> Snapshot:
    seat = stored.seat_of(player.id)
    match = stored.match
    fault = table.live.fault(stored)
    if fault and (not player.owner or (match and match.blind)):  # A cause may name the agent, or its files.
        fault = "the table's terminal says why"
    if stored.next_game and not History(table.host.store, player.id).has(stored.next_game):
        stored.next_game = None
    revealed = None
    if match and match.blind and match.over and len(stored.people) < stored.played.game.players:
        revealed = level_name(table.host.opponents.shown_as(stored.agent))
    surroundings = Surroundings(
        **vars(options(table, stored, player)),
        present=table.live.present(stored),
        fault=fault,
        revealed=revealed,
        reachable=table.shared,
        share_url=table.share_url,
    )
    return snapshot(stored, seat, surroundings)


def options(table: Table, stored: StoredGame, player: Player) -> Options:
    record = stored.played.record
    can_play_again = table.may_start(player) and table.host.opponents.find(record.opponent) is not None
    is_replay = stored.played.game.over and record.rematch
    return Options(
        written=stored.written,
        can_play_again=can_play_again,
        can_replay=can_play_again and not stored.written,
        can_compare=is_replay and History(table.host.store, player.id).first_played(stored.id) is not None,
        can_rematch=table.host.can_rematch(stored, player.id),
    )
