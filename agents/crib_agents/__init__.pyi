from .agent import Agent as Agent
from .agent import MixingAgent as MixingAgent
from .gym.wrappers import FEATURES as FEATURES
from .gym.wrappers import FEATURES_A_CARD as FEATURES_A_CARD
from .gym.wrappers import features_of as features_of
from .gym.wrappers import sb3_vec_env as sb3_vec_env
from .gym.wrappers import with_features as with_features
from .league import mixture as mixture
from .loading import load as load

__version__: str
