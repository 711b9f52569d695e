"""Taking the luck of the cards out of a result."""

from crib_training.arena.luck.hindsight import luck_of_deals
from crib_training.arena.luck.meter import LuckMeter, without_luck

__all__ = ["LuckMeter", "luck_of_deals", "without_luck"]
