import socket
import subprocess
import sys
import threading
import time

import pytest

import diagsim
from diagsim.common import workers
from tests.helpers import SCENARIOS, bundled

distributed = pytest.importorskip("distributed")


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture(scope="module")
def cluster():
    """A real scheduler and two workers, each a process, on loopback."""
    address = free_address()
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [["scheduler", "--port", address.rpartition(":")[2], *local]]
    commands += [["worker", address, "--nthreads", "1", "--no-nanny", *local]] * 2
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *words], stderr=subprocess.DEVNULL)
        for words in commands
    ]
    try:
        with distributed.Client(address, timeout=90, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
            yield address, client, processes[1]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_designs_and_repeats_equal_local_ones(cluster, tmp_path):
    address, link = cluster[0], bundled("radio_link")
    local, remote = (
        diagsim.optimize(link, effort=0.01, cluster=where) for where in (None, address)
    )
    assert remote.to_dict() == local.to_dict()
    small = (
        "[{kind: learning_curve, repeats: 4, training_faults: [5]}, {kind: closed_loop, runs: 2}]"
    )
    system = diagsim.load(SCENARIOS / "communication_system.yaml", changes={"experiments": small})
    for name, where in ("local", None), ("remote", address):
        diagsim.run(system, out=tmp_path / name, cluster=where)
    tables = [
        [path.read_text() for path in sorted((tmp_path / name).rglob("*.csv"))]
        for name in ("local", "remote")
    ]
    assert tables[0] == tables[1] != []


def test_histories_equal_local_ones_when_a_worker_is_killed(cluster):
    address, client, worker = cluster
    link, was_busy = bundled("radio_link"), threading.Event()

    def kill_once_busy():
        for _ in range(6000):
            if sum(map(bool, client.processing().values())) == 2:
                worker.kill()
                return was_busy.set()
            time.sleep(0.01)
        return None

    threading.Thread(target=kill_once_busy, daemon=True).start()
    remote = diagsim.simulate(link, runs=150_000, cluster=address)
    assert was_busy.is_set()
    assert remote.to_dict() == diagsim.simulate(link, runs=150_000).to_dict()


def test_an_unreachable_scheduler_is_a_clear_error(cli, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 1)
    done = cli("simulate", SCENARIOS / "radio_link.yaml", "--cluster", free_address())
    assert done.status == 2
    assert "no Dask scheduler answers" in done.err
