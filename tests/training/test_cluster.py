import inspect
import os
import signal
from importlib.util import find_spec

import pytest

from crib_training.arena import evaluate
from crib_training.recipe import train
from crib_training.selfplay.cluster import private_ray

pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="needs the cluster extra")


def test_ray_stays_on_loopback_though_it_was_imported_earlier(monkeypatch):
    import ray

    monkeypatch.setattr("ray._private.ray_constants.ENABLE_RAY_CLUSTER", True)
    monkeypatch.setattr("ray._private.services.node_ip_address_from_perspective", lambda *_: "looked up")
    assert ray.util.get_node_ip_address() == "looked up"
    with private_ray(loopback=True):
        assert ray.util.get_node_ip_address() == "127.0.0.1"


@pytest.mark.slow
def test_one_process_can_start_a_local_cluster_twice(tiny, tmp_path):
    for name in ("first", "second"):
        assert train(tiny, tmp_path / name, changes={"cluster": "local", "cores": 1}).deals == tiny.deals


@pytest.mark.slow
def test_training_finishes_and_learns_though_a_worker_is_killed(tiny, tmp_path):
    with private_ray(loopback=True) as ray:
        import psutil  # Ray brings its own.
        from ray.cluster_utils import Cluster

        node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100 << 20}
        cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
        killed, nodes = [], []

        def kill_a_worker(run):
            if run.trainer.progress.iteration == 10:
                nodes.extend(ray.nodes())
                raylet = psutil.Process(second.all_processes["raylet"][0].process.pid)
                killed.extend(one for one in raylet.children() if "ray::" in " ".join(one.cmdline()))
                for worker in killed:
                    os.kill(worker.pid, signal.SIGKILL)

        try:
            second = cluster.add_node(**node)
            changes = {"cluster": cluster.address, "deals": 20_000, "deals_per_iteration": 512, "cores": 1}
            run = train(tiny, tmp_path, changes=changes, watch=kill_a_worker)
        finally:
            cluster.shutdown()
    assert killed and [node["NodeManagerAddress"] for node in nodes] == ["127.0.0.1"] * 2
    assert run.deals == 20_000
    assert evaluate(run.model, "expected", 3000, adjust=False).ci95[0] > 0.53


def test_ray_still_has_the_private_parts_that_keep_it_on_loopback():
    import ray
    from ray._private import ray_constants

    assert isinstance(ray_constants.ENABLE_RAY_CLUSTER, bool)
    assert "_node_ip_address" in inspect.getsource(ray.init)
