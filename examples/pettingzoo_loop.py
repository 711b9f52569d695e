"""One game through the PettingZoo API: `expected` against random cards.

python examples/pettingzoo_loop.py
"""

import crib_agents
import crib_env

env = crib_env.env(render_mode="human")
env.reset(seed=42)
expected = crib_agents.load("expected")

for agent in env.agent_iter():
    seen, reward, terminated, truncated, info = env.last()
    if terminated or truncated:
        print(f"{agent} gets {reward:+}, with the scores at {info['scores']}")
        action = None
    elif agent == "player_0":
        action = expected.act(seen["observation"], seen["action_mask"])
    else:
        action = env.action_space(agent).sample(seen["action_mask"])
    env.step(action)
env.close()
