"""What a release offers, as plain data. Run this file on a release to record it: see docs/architecture.md."""

import hashlib
import importlib
import inspect
import json
import pkgutil
import sys
import tempfile
from pathlib import Path

import gymnasium
import numpy as np
import typer

import crib_agents
import crib_env

PACKAGES = ("crib_env", "crib_agents", "crib_training")
# Beside each `__all__`: what the docs and examples name. None is every public name in the module.
DOCUMENTED = {
    "crib_env.layout": None,
    "crib_env.observation": None,
    "crib_env.envs.batch": ["Step"],
    "crib_env.kernels.compiled": ["Kernel", "row_function"],
    "crib_env.kernels.devices": ["Device"],
    "crib_agents.analysis": ["analyze"],
    "crib_agents.network.net": ["NetAgent"],
    "crib_agents.search": ["SearchAgent"],
    "crib_training.ppo.loop": ["Policy", "Settings", "advantages_of", "learn"],
    "crib_training.selfplay.config": ["Config"],
}
ENVIRONMENTS = {
    "aec": lambda: crib_env.env(players=3),
    "batch": lambda: crib_env.BatchEnv(8, seed=3, reward="points", threads=2),
    "gym": lambda: gymnasium.make("crib/Cribbage-v0", opponent=["greedy", "expected"]),
    "features": lambda: crib_agents.with_features(gymnasium.make("crib/Cribbage-v0", opponent="greedy")),
    "vector": lambda: gymnasium.make_vec("crib/Cribbage-v0", num_envs=4, opponent="expected"),
    "game": lambda: crib_env.Game(players=4, seed=3),
}


def digest(*arrays):
    return hashlib.sha256(b"".join(np.ascontiguousarray(array).tobytes() for array in arrays)).hexdigest()[
        :16
    ]


def modules():
    found = list(PACKAGES)
    for package in map(importlib.import_module, PACKAGES):
        found += [module.name for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")]
    return sorted(found)


def names():
    found = {}
    for path in modules():
        module = importlib.import_module(path)
        public = DOCUMENTED.get(path, getattr(module, "__all__", []))
        public = (
            [name for name in vars(module) if name.isupper() and name[0] != "_"] if public is None else public
        )
        found |= {f"{path}:{name}": described(getattr(module, name)) for name in public}
    return found


def described(value):
    """A constant's value, a function's parameters, or a class's parameters and public members."""
    if isinstance(value, int):
        return {"value": value}
    if not inspect.isclass(value):
        return {"parameters": parameters(value)} if callable(value) else {}
    members = {name: getattr(value, name) for name in dir(value) if not name.startswith("_")}
    own = {name for kind in value.__mro__ if kind.__module__.startswith("crib_") for name in vars(kind)}
    fields = [*getattr(value, "__dataclass_fields__", ()), *getattr(value, "model_fields", ())]
    return {
        "parameters": [] if issubclass(value, Exception) or fields else parameters(value),
        "fields": fields,
        "members": {
            name: parameters(member) if inspect.isfunction(member) else []
            for name, member in members.items()
            if name in own and name not in fields and not name.startswith("model_")
        },
    }


def parameters(function):
    """Each one's name, with a `=` if it may be left out."""
    found = inspect.signature(function).parameters.values()
    named = [one for one in found if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
    return [one.name + "=" * (one.default is not one.empty) for one in named]


def flags():
    from crib_app.cli import app

    commands = {"": (group := typer.main.get_command(app)), **group.commands}
    return {
        name: sorted(flag for one in command.params for flag in (*one.opts, *one.secondary_opts))
        for name, command in commands.items()
    }


def routes():
    from crib_app.table.host import Host
    from crib_app.table.opponents import Opponents
    from crib_app.table.store import Store
    from crib_app.web.server import create_app

    with tempfile.TemporaryDirectory() as folder:
        paths = create_app(Host(Store(Path(folder)), Opponents())).openapi()["paths"]
    return sorted(f"{method.upper()} {path}" for path, methods in paths.items() for method in methods)


def batch_digest(players, reward):
    env, seen = crib_env.BatchEnv(16, seed=7, players=players, reward=reward), []
    step = env.reset()
    for _ in range(400):
        seen += [step.observation, step.action_mask, step.seat, step.rewards, step.done, step.scores]
        step = env.step(env.random_actions())
    return digest(*seen)


def moves_digest(name, players):
    agent, env, cards = crib_agents.load(name), crib_env.BatchEnv(32, seed=11, players=players), []
    step = env.reset()
    for _ in range(200):
        cards.append(agent.act(step.observation, step.action_mask))
        step = env.step(cards[-1])
    return digest(*cards)


def started(kind):
    env = ENVIRONMENTS[kind]()
    if kind != "game":
        env.reset(seed=5)
    played_on(kind, env, 9)
    return env


def played_on(kind, env, steps=60):
    """A digest of what an environment gives when the lowest legal card is always played."""
    seen = []
    for _ in range(steps):
        if kind == "game":
            env.next_deal() if env.deal_over else env.play(env.legal_cards()[0])
            seen.append(env.state.copy())
        elif kind == "batch":
            step = env.step(env.random_actions())
            seen += [step.observation, step.rewards]
        elif kind == "aec":
            observed, reward, *_ = env.last()
            env.step(int(observed["action_mask"].argmax()))
            seen += [observed["observation"], np.float32(reward)]
        else:
            observed, reward, done, *_ = env.step(env.unwrapped.action_masks().argmax(axis=-1))
            seen += [np.round(observed["observation"] * 1000.0).astype(np.int32), np.float32(reward)]
            if kind != "vector" and done:
                env.reset()
    return digest(*seen)


def record(folder):
    tables = (2, 3, 4)
    surface = {
        "names": names(),
        "flags": flags(),
        "routes": routes(),
        "batches": {
            f"{players} {reward}": batch_digest(players, reward)
            for players in tables
            for reward in ("win", "skunk", "points")
        },
        "moves": {
            f"{name} {players}": moves_digest(name, players)
            for name in ("greedy", "expected")
            for players in tables
        },
        "environments": {kind: played_on(kind, started(kind)) for kind in ENVIRONMENTS},
    }
    lines = [
        f'"{key}": {{\n' + ",\n".join(f' "{name}": {json.dumps(item)}' for name, item in part.items()) + "\n}"
        if isinstance(part, dict)
        else f'"{key}": {json.dumps(part)}'
        for key, part in surface.items()
    ]
    (folder / "surface.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
