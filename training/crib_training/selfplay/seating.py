"""Any agent, made to take and give a device's arrays."""

from crib_agents.agent import Agent, MixingAgent, Moves
from crib_agents.features.writing import FeatureWriter
from crib_agents.network.net import NetAgent, ShippedNet
from crib_agents.simple.baselines import ExpectedAgent, GreedyAgent, RandomAgent
from crib_env.kernels.devices import CPU, Device
from crib_env.layout import Rows
from crib_training.selfplay.network import TorchAgent, ValueNetwork


def on_device(agent: Agent, device: Device, players: int) -> Agent:
    """Plain networks and the fixed baselines run there. Any other agent is asked on the CPU, slowly."""
    if device is CPU:
        return agent
    if isinstance(agent, ShippedNet):
        agent = agent.network(players)
    if isinstance(agent, NetAgent) and not agent.lookahead and not isinstance(agent, MixingAgent):
        network = ValueNetwork(agent.checkpoint.header.shape, device)
        network.load_checkpoint(agent.checkpoint)
        return TorchAgent(network, FeatureWriter(agent.table.values, device))
    for baseline in (RandomAgent, GreedyAgent, ExpectedAgent):
        if type(agent) is baseline:
            return baseline(device=device)
    return _OnHost(agent, device)


class _OnHost(Agent):
    def __init__(self, agent: Agent, device: Device) -> None:
        self._agent = agent
        self._device = device
        self.name = agent.name

    def seeded(self, seed: int) -> Agent:
        return _OnHost(self._agent.seeded(seed), self._device)

    def choose(self, views: Rows) -> Moves:
        moves: Moves = self._device.put(self._agent.choose(self._device.get(views)))
        return moves

    def close(self) -> None:
        self._agent.close()
