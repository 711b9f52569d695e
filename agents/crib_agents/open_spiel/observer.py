"""What a seat knows, as OpenSpiel's tensors and strings. All of it comes from the seat's view."""

import numpy as np

from crib_agents.features import DENSE_SIZE, dense_features
from crib_agents.open_spiel.deals import in_order_thrown, moves_text, numbers_a_deal
from crib_agents.open_spiel.state import DEALING, DRAWING, MOVING, CribbageState
from crib_env import layout as at
from crib_env import observation
from crib_env.deck.cards import cards_text
from crib_env.engine import reading
from crib_env.engine.views import view_of
from crib_env.envs.flat import flattened


class Observer:
    """With no deals to recall it gives the observation, and with some the information state."""

    def __init__(self, players: int, deals_recalled: int, features: bool) -> None:
        shapes: dict[str, tuple[int, ...]] = {"observation": (observation.SIZE,)}
        if features:
            shapes["features"] = (DENSE_SIZE,)
        if deals_recalled:
            shapes |= {"first_thrown": (52,), "finished_deals": (deals_recalled, numbers_a_deal(players))}
        ends = np.cumsum([np.prod(shape) for shape in shapes.values()])
        self.tensor = np.zeros(ends[-1], np.float32)
        pieces = zip(shapes.items(), np.split(self.tensor, ends[:-1]), strict=True)
        self.dict = {name: piece.reshape(shape) for (name, shape), piece in pieces}

    def set_from(self, state: CribbageState, player: int) -> None:
        self.tensor.fill(0)
        view = view_of(state.row, player)
        seen = np.zeros(observation.SIZE, np.int8)
        if state.stage == DEALING:
            seen[observation.HAND :][state.dealt_so_far(player)] = 1
            seen[observation.SCORES :][: view[at.PLAYERS]] = np.roll(reading.scores(view), -player)
            seen[observation.DEALER] = (view[at.DEALER] - player) % view[at.PLAYERS]
        elif state.stage != DRAWING:
            observation.write_observation(view, seen)
        self.dict["observation"][:] = flattened(seen)
        if "features" in self.dict and state.stage == MOVING and state.current_player() == player:
            self.dict["features"][:] = dense_features(view[None])[0]
        if "finished_deals" in self.dict:
            self.dict["first_thrown"][state.first_thrown[player]] = state.first_thrown[player] != at.NONE
            for number, deal in enumerate(state.finished):
                self.dict["finished_deals"][number] = deal.numbers[player]

    def string_from(self, state: CribbageState, player: int) -> str:
        lines = [f"seat {player}"]
        recalls = "finished_deals" in self.dict
        if recalls:
            lines += [deal.texts[player] for deal in state.finished]
        if state.stage != DRAWING:
            view = view_of(state.row, player)
            thrown = in_order_thrown(view, player, state.first_thrown[player] if recalls else at.NONE)
            lines.append(
                f"dealer {view[at.DEALER]}, scores {reading.scores(view)}, "
                f"dealt {cards_text(state.dealt_so_far(player))}, "
                f"held {view[at.HELD :][: view[at.PLAYERS]].tolist()}, {moves_text(view, thrown)}, "
                f"to move {state.current_player()}"
            )
        return "\n".join(lines)
