import contextlib
import functools
import itertools
import threading
import types

import pytest
from fastapi.testclient import TestClient

from crib_app.table import host as hosting
from crib_app.table.opponents import Opponents
from crib_app.table.store import Store
from crib_app.web import practice, reviews, seat
from crib_app.web.listening import Server, listen
from crib_app.web.server import create_app
from crib_app.web.sharing.address import open_for_guests
from crib_app.web.sharing.guests import serving_guests


@pytest.fixture
def known_shuffles(monkeypatch):
    """Games are dealt from the seeds c0ffee...01, 02 and so on."""
    seeds = (f"c0ffee{number:026x}" for number in itertools.count(1))
    monkeypatch.setattr(hosting, "secrets", types.SimpleNamespace(token_hex=lambda _: next(seeds)))


@pytest.fixture
def host(tmp_path, known_shuffles, monkeypatch):
    # A rough analysis takes the same path as a thorough one.
    monkeypatch.setattr(reviews, "review", functools.partial(reviews.review, rollouts=200))
    monkeypatch.setattr(seat, "analyze", functools.partial(seat.analyze, rollouts=200))
    monkeypatch.setattr(practice, "analyze", functools.partial(practice.analyze, rollouts=200))
    with contextlib.closing(Store(tmp_path / "data")) as store:
        yield hosting.Host(store, Opponents("greedy"))


@pytest.fixture
def client(host):
    with TestClient(create_app(host), base_url="http://127.0.0.1:8121") as client:
        yield client


@pytest.fixture
def served(host):
    """Both listeners, on loopback."""
    with listen(0) as listener, open_for_guests("127.0.0.1:0", None) as guests:
        app = create_app(host, target=61, share_url=guests.url)
        server = Server(app, log_config=None)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        with serving_guests(app.state.table, guests.listener):
            owner = f"http://127.0.0.1:{listener.getsockname()[1]}/"
            yield types.SimpleNamespace(owner=owner, guests=guests.url, app=app, table=app.state.table)
            server.should_exit = True
        thread.join()
