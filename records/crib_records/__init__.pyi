from .notes.game import read_game as read_game

__version__: str
