"""The base of every route's reply. `contract.py` makes the page's types from these models."""

from pydantic import BaseModel


class Reply(BaseModel):
    pass


class Done(Reply):
    """There is nothing to say."""


class Started(Reply):
    id: str  # of the game


class Refused(Reply):
    """Why a stream of events ends, with the status that a request would get."""

    error: str
    status: int
