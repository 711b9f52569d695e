"""The observation for learners: each entry's offset, `observe` to make it and `views_from` to read it."""

from crib_env.engine.observing import *  # noqa: F403
