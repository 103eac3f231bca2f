"""A real scheduler and worker processes, on this machine's loopback interface."""

import socket
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from distributed import Client, LocalCluster

from sweepcore import execution
from sweepcore.datasets import simulate_dataset, writer
from sweepcore.errors import InputError
from sweepcore.execution import ClusterError, open_workers
from sweepcore.sizes import parse_size

LOCAL = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}


@pytest.fixture(scope="module")
def client():
    with LocalCluster(n_workers=2, **LOCAL) as cluster, Client(cluster) as client:
        yield client


def test_a_worker_killed_midway_changes_nothing(client, scenario, tmp_path, contents, monkeypatch):
    local = simulate_dataset(scenario, 200, tmp_path / "local", keep_haplotypes=True)
    victim = psutil.Process(next(iter(client.cluster.workers.values())).pid)
    add, rows = writer._OpenShard.add, []

    def add_then_kill(shard, row):
        add(shard, row)
        rows.append(row)
        if len(rows) == 30:
            victim.kill()

    monkeypatch.setattr(writer._OpenShard, "add", add_then_kill)
    simulate_dataset(scenario, 200, tmp_path / "dask", keep_haplotypes=True, executor=client)
    assert not victim.is_running()
    assert contents(tmp_path / "dask") == contents(local.path)


def test_the_command_takes_an_address(client, cli, scenario_file, tmp_path):
    arguments = ["simulate", scenario_file, "-n", 8, "-o"]
    cli(*arguments, tmp_path / "local.ms")
    before = client.cluster.scheduler.n_tasks
    cli(*arguments, tmp_path / "dask.ms", "--scheduler", client.scheduler.address)
    assert client.cluster.scheduler.n_tasks >= before + 8
    assert (tmp_path / "dask.ms").read_bytes() == (tmp_path / "local.ms").read_bytes()


def test_every_worker_gets_work_and_a_large_function_travels_once(client):
    client.wait_for_workers(2)
    ballast = bytes(range(256)) * 10_000

    def task(number, cancel):
        import os
        import time

        time.sleep(0.02)
        return os.getpid(), id(ballast)

    with open_workers(executor=client) as workers:
        assert workers.count == 2
        copies = set(workers.map(task, range(60)))
        assert len({process for process, _ in copies}) == 2
        # Dask may drop a worker's copy and fetch it again, but not for each task.
        assert len(copies) <= 10


def test_an_error_on_a_worker_keeps_its_class(client):
    with open_workers(executor=client) as workers, pytest.raises(InputError, match="not a size"):
        list(workers.map(lambda text, cancel: parse_size(text), ["1kb", "long"]))


def test_another_version_in_the_cluster_is_refused_at_once(client, monkeypatch):
    monkeypatch.setattr(execution, "__version__", "0.0.0")
    with pytest.raises(ClusterError, match=r"install 0\.0\.0 there"), open_workers(executor=client):
        pass


def test_losing_the_scheduler_is_an_error():
    with (
        LocalCluster(n_workers=0, **LOCAL) as cluster,
        ThreadPoolExecutor(1) as background,
        open_workers(executor=cluster.scheduler_address) as workers,
    ):

        def tasks():
            yield 1
            background.submit(cluster.close)

        with pytest.raises(ClusterError, match="scheduler was lost"):
            list(workers.map(divmod, tasks()))


def test_an_address_without_a_scheduler_is_an_error(monkeypatch):
    monkeypatch.setattr(execution, "CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(ClusterError, match="cannot reach"), open_workers(executor=address):
            pass


@pytest.mark.parametrize("address", ["", "pigeon://loft", "tcp://127.0.0.1:port"])
def test_a_malformed_address_is_an_error(address):
    with pytest.raises(ClusterError, match="cannot reach"), open_workers(executor=address):
        pass
