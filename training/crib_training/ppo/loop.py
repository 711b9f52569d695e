"""Masked PPO by self-play, on the public environment alone. Copy this file and make it your own.

    settings = Settings()
    policy = Policy(settings.widths)
    for figures in learn(policy, torch.optim.Adam(policy.parameters()), settings):
        print(figures)

The algorithm is that of Schulman et al., "Proximal Policy Optimization Algorithms" (2017).
"""

import itertools
import time
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import torch
from pydantic import BaseModel, ConfigDict, Field, model_validator
from torch import Tensor, nn

from crib_agents import FEATURES, FEATURES_A_CARD, features_of
from crib_env import BatchEnv

Width = Annotated[int, Field(ge=1, le=4096)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    players: int = Field(2, ge=2, le=4)
    reward: Literal["points", "win", "skunk"] = "points"
    ranks: str = ""  # a short deck, such as "5678", which is played by two for points
    seed: int = Field(0, ge=0, lt=2**63)
    # The budget, over which the learning rate falls to 0. The first to run out ends it; 0 is no limit.
    minutes: float = Field(3, ge=0)  # 0 if deals alone are given
    deals: int = Field(0, ge=0, le=10**15)  # With these, a seed repeats.
    widths: list[Width] = Field([128, 64], min_length=1, max_length=16)  # of the hidden layers
    games: int = Field(128, ge=1, le=4096)  # played side by side
    steps: int = Field(60, ge=24, le=240)  # cards played in each game between updates
    epochs: int = Field(2, ge=1, le=100)  # passes over those moves
    minibatch: int = Field(512, ge=1)
    learning_rate: float = Field(1.5e-3, gt=0, le=1)
    gae_lambda: float = Field(0.9, ge=0, le=1)  # 1 trusts the rewards alone, 0 the next value
    clip: float = Field(0.2, gt=0)  # how far an update may change a card's probability, as a ratio
    entropy_weight: float = Field(0.01, ge=0)
    value_weight: float = Field(0.5, ge=0)
    threads: int = Field(0, ge=0, le=1024)  # for torch; 0 leaves the choice to it
    snapshots: int = Field(0, ge=0, le=10_000)  # checkpoints that a run keeps, evenly spaced
    evaluations: int = Field(5, ge=0, le=10_000)  # times that a run on a short deck measures exploitability

    @model_validator(mode="before")
    @classmethod
    def _deals_replace_minutes(cls, given: Any) -> Any:
        return {"minutes": 0} | given if isinstance(given, dict) and given.get("deals") else given

    @model_validator(mode="after")
    def _is_consistent(self) -> "Settings":
        if not self.deals and not self.minutes:
            raise ValueError("a run needs a budget: set deals or minutes above 0")
        if self.ranks and (self.players, self.reward) != (2, "points"):
            raise ValueError("a short deck is played by two for points: leave out players and reward")
        return self

    def spent(self, deals: int, seconds: float) -> float:
        """The share of the budget."""
        return min(1, max(self.deals and deals / self.deals, self.minutes and seconds / 60 / self.minutes))


class Policy(nn.Module):
    """One network plays every seat. All cards share their weights, so a lesson about one holds for all."""

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        sizes = [FEATURES, *widths, 13 + FEATURES_A_CARD + 1]
        self.layers = nn.ModuleList(itertools.starmap(nn.Linear, itertools.pairwise(sizes)))

    def forward(self, features: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Features (n, FEATURES) and masks (n, 52) give log-probabilities (n, 52) and values (n,)."""
        hidden = features
        for layer in self.layers[:-1]:
            hidden = layer(hidden).relu()
        by_rank, weights, values = self.layers[-1](hidden).split([13, FEATURES_A_CARD, 1], dim=1)
        cards = features[:, -52 * FEATURES_A_CARD :].reshape(-1, 52, FEATURES_A_CARD)
        logits = by_rank.repeat_interleave(4, dim=1) + (cards * weights[:, None]).sum(dim=2)
        return logits.masked_fill(~masks, -1e9).log_softmax(dim=1), values[:, 0]


def advantages_of(values: Tensor, seats: Tensor, rewards: Tensor, ends: Tensor, gae_lambda: float) -> Tensor:
    """Generalised advantages (steps, games), undiscounted, from rewards (steps, games, players).

    The estimator is from Schulman et al., "High-Dimensional Continuous Control Using Generalized Advantage
    Estimation" (2016).

    Turns do not alternate, and a seat is paid on others' turns too. So a move earns all that its seat is paid
    until that seat's next move. It is NaN if neither that move nor an end came before the steps ran out.
    """
    advantages = torch.empty_like(values)
    games = torch.arange(values.shape[1])
    ahead = torch.full_like(rewards[0], torch.nan)  # by seat: what is still to come, as GAE estimates it
    for t in reversed(range(len(values))):
        ahead[ends[t]] = 0
        ahead += rewards[t]
        advantages[t] = ahead[games, seats[t]] - values[t]
        ahead[games, seats[t]] = values[t] + gae_lambda * advantages[t].nan_to_num()
    return advantages


def learn(
    policy: Policy, optimizer: torch.optim.Optimizer, settings: Settings, seconds: float = 0, deals: int = 0
) -> Iterator[dict[str, float]]:
    """Spend the budget, less the `seconds` and `deals` used already. Yields figures after each update."""
    seed = int(torch.randint(2**62, ()))
    env = BatchEnv(
        settings.games, seed, settings.players, reward=settings.reward, ranks=settings.ranks or None
    )
    for_points = settings.reward == "points"
    env.reset()
    features_of(env.step(env.random_actions()).observation)  # Compile before the clock starts.
    step = env.reset()

    shape = settings.steps, settings.games
    features = torch.empty(*shape, FEATURES)
    masks = torch.empty(*shape, 52, dtype=torch.bool)
    seats, cards = torch.empty(2, *shape, dtype=torch.int64)
    log_probs, values = torch.empty(2, *shape)
    rewards = torch.empty(*shape, settings.players)
    ends = torch.empty(shape, dtype=torch.bool)

    while (spent := settings.spent(deals, seconds)) < 1:
        start = time.perf_counter()
        cpu_start = time.process_time()
        earlier_deals = deals
        for group in optimizer.param_groups:
            group["lr"] = settings.learning_rate * (1 - spent)

        for t in range(settings.steps):
            features[t] = torch.from_numpy(features_of(step.observation))
            masks[t] = torch.from_numpy(step.action_mask)
            seats[t] = torch.from_numpy(step.seat)
            with torch.no_grad():
                log_policy, values[t] = policy(features[t], masks[t])
            cards[t] = torch.multinomial(log_policy.exp(), 1)[:, 0]
            log_probs[t] = log_policy.gather(1, cards[t, :, None])[:, 0]
            step = env.step(cards[t].numpy())
            # Points are scaled to about 1. Those of later deals owe nothing to this move.
            rewards[t] = torch.from_numpy(step.rewards) / (8 if for_points else 1)
            ends[t] = torch.from_numpy(step.deal_over if for_points else step.done)
            deals += int(step.deal_over.sum())

        advantages = advantages_of(values, seats, rewards, ends, settings.gae_lambda)
        known = advantages.isfinite()
        returns = advantages + values
        advantages = advantages / (advantages[known].std() + 1e-8)
        moves = known.nonzero()
        for _ in range(settings.epochs):
            for some in torch.split(moves[torch.randperm(len(moves))], settings.minibatch):
                i = some.unbind(dim=1)
                log_policy, value = policy(features[i], masks[i])
                ratio = (log_policy.gather(1, cards[i][:, None])[:, 0] - log_probs[i]).exp()
                clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
                policy_loss = -torch.minimum(ratio * advantages[i], clipped * advantages[i]).mean()
                value_loss = (value - returns[i]).square().mean()
                entropy = -(log_policy.exp() * log_policy).sum(dim=1).mean()
                loss = policy_loss + settings.value_weight * value_loss - settings.entropy_weight * entropy
                optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(policy.parameters(), 0.5)
                optimizer.step()

        seconds += time.perf_counter() - start
        yield {
            "seconds": seconds,  # of training, so far
            "deals": deals - earlier_deals,  # in this update
            "cpu_seconds": time.process_time() - cpu_start,  # in this update
            "policy_loss": policy_loss.item(),
            "value_loss": value_loss.item(),  # mostly the luck of the cards, so it stays high
            "entropy": entropy.item(),  # should fall, but not to 0
        }
