"""`--scheduler`, on a real Dask cluster of separate processes on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib import metadata

import pytest
from conftest import ROOT
from distributed import Client

from rulelang import cache
from rulelang.analysis import cluster
from rulelang.analysis.simulate import Simulation

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


class Cluster:
    """It runs in a folder of its own, which has no rulebook."""

    def __init__(self, home, stack):
        self.home, self.stack, self.workers = home, stack, {}
        file = home / "scheduler.json"
        self.scheduler = self.start("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = stack.enter_context(Client(self.address, set_as_default=False))

    def start(self, *args):
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *args, *LOOPBACK],
            cwd=self.home,
            env=os.environ | {"PYTHONPATH": str(ROOT), "DASK_TEMPORARY_DIRECTORY": str(self.home)},
            stderr=subprocess.DEVNULL,
        )
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def add_workers(self, *names):
        for name in names:
            self.workers[name] = self.start(
                "worker", self.address, "--no-nanny", "--nthreads=2", "--name", name
            )
        wait_until(lambda: set(names) <= self.work().keys())

    def work(self):
        """For each worker, how many batches it has been given and not finished."""
        return self.client.run_on_scheduler(
            lambda dask_scheduler: {w.name: len(w.processing) for w in dask_scheduler.workers.values()}
        )


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


@pytest.fixture
def book(folder):
    """One that the package does not ship, in two files."""
    shutil.move("outpost.rules", "private.rules")
    errata = (folder / "outpost_errata.rules").read_text().replace("outpost.rules", "private.rules")
    (folder / "mine.rules").write_text(errata)
    return "mine.rules"


@pytest.mark.filterwarnings("ignore::distributed.versions.VersionMismatchWarning")
def test_a_cluster_from_its_first_worker_to_its_end(dask, book, run, ask, monkeypatch):
    """One test, since each stage needs the cluster as the last one left it."""
    there = ["--scheduler", dask.address]
    with monkeypatch.context() as patch:
        patch.setattr(cluster, "IDLE_SECONDS", 1)
        assert "has had no workers" in run("simulate", book, *there, exit=2).stderr

    dask.add_workers("doomed", "survivor")
    options = ["diff", book, "--games", 30]
    assert ask(*options, *there, exit=1) == ask(*options, "--jobs", 1, exit=1)

    with monkeypatch.context() as patch:
        patch.setattr(cache, "release", lambda: "another")
        assert "a different release" in run("simulate", book, *there, exit=2).stderr

    def fail(*_, **__):
        raise TypeError("unexpected keyword argument")

    for step in ("distributed.Client", "distributed.Client.submit"):
        with monkeypatch.context() as patch:
            patch.setattr(step, fail)
            assert "unexpected keyword" in run("simulate", book, *there, exit=2).stderr
            patch.setattr("distributed.versions.get_package_info", lambda _: {"dask": "1999.1.0"})
            said = run("simulate", book, *there, exit=2).stderr
            assert f"has Dask {metadata.version('dask')}, and this machine has 1999.1.0." in said

    def kill_in_mid_run(process):
        """After some games have been counted, and while the doomed worker, or else the other, has more."""
        wait_until(lambda: len(counted) > 20 and (work := dask.work()).get("doomed", work["survivor"]))
        process.kill()
        return len(counted)

    counted, add = [], Simulation.add
    monkeypatch.setattr(Simulation, "add", lambda self, games: (add(self, games), counted.append(games)))
    options = ["simulate", book, "--measure", "turn", "--games"]
    with ThreadPoolExecutor(1) as thread:
        killed_after = thread.submit(kill_in_mid_run, dask.workers["doomed"])
        found = ask(*options, 1000, *there)
        assert killed_after.result() < 1000
        assert list(dask.work()) == ["survivor"]
        assert found == ask(*options, 1000, "--jobs", 1)

        counted.clear()
        thread.submit(kill_in_mid_run, dask.scheduler)
        found = ask(*options, 1_000_000, *there, exit=2)
    assert "The cluster at" in found["stopped"]
    assert found["results"] == ask(*options, found["games"], "--jobs", 1)["results"]


def test_a_scheduler_that_is_not_there(run, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        port = unheard.getsockname()[1]
        for address in (
            f"tcp://127.0.0.1:{port}",
            f"pigeon://127.0.0.1:{port}",
            "127.0.0.1:port",
            "",
            "tcp://",
        ):
            result = run("simulate", "outpost", "--scheduler", address, exit=2)
            assert "Cannot reach a Dask scheduler" in result.stderr


def test_without_dask_it_says_what_to_install(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    said = run("simulate", "outpost", "--scheduler", "", exit=2).stderr
    assert "needs distributed" in said and "the extra `rulelang[cluster]`" in said
