"""The mistakes that a caller can make. The `crib` command prints these and exits 2."""


class BadInput(ValueError):
    """Something given to us cannot be used. The message names the cause."""


class IllegalMove(BadInput):
    """A card that the rules do not allow here. Nothing was changed."""


class MissingExtra(BadInput):
    """A feature needs one of the optional extras."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(f'{feature} needs the {extra} extra. In the checkout, run: pip install ".[{extra}]"')
