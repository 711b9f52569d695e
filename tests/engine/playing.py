"""Ways to reach positions in tests."""

import random

from crib_env import Game, layout, parse_cards, raw_env


def arranged(players=2, target=121, seed=0, **options):
    env = raw_env(players, target)
    env.reset(seed=seed, options=options)
    return env.clone_game()


def play(game, text):
    """The events of the last of these cards."""
    return [game.play(card) for card in parse_cards(text)][-1]


def positions(players, games, seed=0):
    """Every position of some random games, with those after each show. Each is a copy."""
    rng = random.Random(seed)
    for number in range(games):
        game = Game(players, rng.choice([61, 121]), seed, number)
        while True:
            yield game.clone()
            if game.over:
                break
            if game.deal_over:
                game.next_deal()
            else:
                game.play(rng.choice(game.legal_cards()))


def dealt(state):
    """The sorted cards of each seat, the starter, and what the crib got from the deck."""
    hands = state[layout.HANDS : layout.PLAYS].reshape(layout.MAX_SEATS, -1)[: state[layout.PLAYERS]].tolist()
    extra = int(state[layout.CRIB_EXTRA])
    hands = [sorted(card for card in hand if card >= 0) for hand in hands]
    return hands, int(state[layout.STARTER]), [extra] if extra >= 0 else []
