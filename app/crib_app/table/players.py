"""The people who play here, and the tokens by which their browsers are known."""

import hashlib
import re
import secrets
import time
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from crib_app.table.store import Store
from crib_app.table.stored_game import OWNER
from crib_env.errors import BadInput
from crib_env.formats.files import read_text

TOKEN_FILE = "owner-token"
DEVICE_LINK_SECONDS = 600


class Player(NamedTuple):
    id: int

    @property
    def owner(self) -> bool:
        return self.id == OWNER


def new_token() -> str:
    return secrets.token_urlsafe(24)


def hash_of_token(token: str) -> str:
    """All that the database has of a token. One is too long to guess, so its hash needs no salt."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def owner_token(folder: Path) -> str:
    """The token in the data folder, which is made if there is none."""
    path = folder / TOKEN_FILE
    with FileLock(path.with_suffix(".lock"), mode=0o600):
        path.touch(0o600)
        path.chmod(0o600)
        if not path.stat().st_size:
            path.write_text(new_token(), encoding="ascii")
        token = read_text(path).strip()
    if not re.fullmatch(r"[\w-]{20,200}", token, re.ASCII):
        raise BadInput(f"{path} must hold 20 to 200 letters and digits: delete it, and a new token is made")
    return token


class Players:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.owner_token = owner_token(store.folder)
        self._seen = {hash_of_token(self.owner_token): Player(OWNER)}  # A token's holder never changes.

    def remembered(self, token: str) -> Player | None:
        """The token's holder, if that is known without reading the database."""
        return self._seen.get(hash_of_token(token))

    def holding(self, token: str) -> Player | None:
        hashed = hash_of_token(token)
        if found := self._store.value("SELECT player FROM tokens WHERE hash = ?", hashed):
            self._seen[hashed] = Player(found)
        return self._seen.get(hashed)

    def add(self, name: str) -> tuple[Player, str]:
        """A new player, and their first token."""
        with self._store.transaction() as db:
            player = Player(db.execute("INSERT INTO players (name) VALUES (?)", (name,)).lastrowid or 0)
            return player, self._token_for(player)

    def name_of(self, player: Player) -> str:
        return str(self._store.value("SELECT name FROM players WHERE id = ?", player.id))

    def rename(self, player: Player, name: str) -> None:
        with self._store.transaction() as db:
            db.execute("UPDATE players SET name = ? WHERE id = ?", (name, player.id))

    def new_device_link(self, player: Player) -> str:
        """A secret that lets one more browser be this player, in place of any earlier one."""
        secret = new_token()
        link = (player.id, hash_of_token(secret), time.time() + DEVICE_LINK_SECONDS)
        with self._store.transaction() as db:
            db.execute("INSERT OR REPLACE INTO device_links VALUES (?, ?, ?)", link)
        return secret

    def behind_device_link(self, secret: str) -> Player | None:
        query = "SELECT player FROM device_links WHERE hash = ? AND expires > ?"
        found = self._store.value(query, hash_of_token(secret), time.time())
        return None if found is None else Player(found)

    def use_device_link(self, secret: str) -> str | None:
        """A token for the new browser. None if the link is used, out of date, or not a device's."""
        with self._store.transaction() as db:
            if (player := self.behind_device_link(secret)) is None:
                return None
            db.execute("DELETE FROM device_links WHERE player = ?", (player.id,))
            return self._token_for(player)

    def _token_for(self, player: Player) -> str:
        token = new_token()
        with self._store.transaction() as db:
            db.execute("INSERT INTO tokens VALUES (?, ?)", (hash_of_token(token), player.id))
        return token
