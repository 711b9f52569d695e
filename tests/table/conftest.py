import contextlib
import functools
import itertools
import types

import pytest
from fastapi.testclient import TestClient

from crib_app.table import host as hosting
from crib_app.table.opponents import Opponents
from crib_app.table.store import Store
from crib_app.web import games, reviews
from crib_app.web.server import create_app


@pytest.fixture
def known_shuffles(monkeypatch):
    """Games are dealt from the seeds c0ffee...01, 02 and so on."""
    seeds = (f"c0ffee{number:026x}" for number in itertools.count(1))
    monkeypatch.setattr(hosting, "secrets", types.SimpleNamespace(token_hex=lambda _: next(seeds)))


@pytest.fixture
def host(tmp_path, known_shuffles, monkeypatch):
    # A rough analysis takes the same path as a thorough one.
    monkeypatch.setattr(reviews, "review", functools.partial(reviews.review, rollouts=200))
    monkeypatch.setattr(games, "analyze", functools.partial(games.analyze, rollouts=200))
    with contextlib.closing(Store(tmp_path / "data")) as store:
        yield hosting.Host(store, Opponents("greedy"))


@pytest.fixture
def client(host):
    with TestClient(create_app(host), base_url="http://127.0.0.1:8121") as client:
        yield client
