from .deck.cards import card_text as card_text
from .deck.cards import parse_cards as parse_cards
from .deck.counting import score_hand as score_hand
from .engine.game import Game as Game
from .engine.playouts import random_playouts as random_playouts
from .engine.reading import View as View
from .envs.aec import env as env
from .envs.aec import raw_env as raw_env
from .envs.batch import BatchEnv as BatchEnv
from .errors import BadInput as BadInput
from .errors import IllegalMove as IllegalMove

__version__: str
