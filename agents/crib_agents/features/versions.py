"""The sets of features, by the version that a checkpoint names. A released set never changes."""

from typing import NamedTuple

from crib_env.errors import BadInput


class FeatureSet(NamedTuple):
    version: int
    vocabulary: dict[str, int]  # how many ids each phase has, in the order of the phases
    lookahead: bool = False  # whether `network/lookahead.py` adds to the values
    openings: bool = False  # whether `network/opener.py` chooses a seat's first card


WITH_LOOKAHEAD, WITH_OPENINGS = 2, 3
_FIRST = FeatureSet(1, {"discard": 1114, "play": 1897})
_SETS = {
    1: _FIRST,
    WITH_LOOKAHEAD: FeatureSet(WITH_LOOKAHEAD, _FIRST.vocabulary, lookahead=True),
    WITH_OPENINGS: FeatureSet(WITH_OPENINGS, _FIRST.vocabulary, lookahead=True, openings=True),
}


def feature_set(version: int, source: str = "the checkpoint") -> FeatureSet:
    if version not in _SETS:
        raise BadInput(
            f"{source}: it uses features version {version}, and this release has up to {max(_SETS)}. "
            "A newer checkpoint needs a newer cribbage-rl"
        )
    return _SETS[version]
