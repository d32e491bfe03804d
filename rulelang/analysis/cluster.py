"""Spreads a study's games over a Dask cluster.

Each batch carries the rules with it and depends on nothing else, so when a worker dies, Dask
simply runs it elsewhere.
"""

from __future__ import annotations

import asyncio
import time
from concurrent.futures import CancelledError
from typing import Any

from rulelang import cache
from rulelang.analysis.processes import work_on
from rulelang.analysis.simulate import Studies, Study
from rulelang.analysis.workers import Batch, Games, in_order, parcel_of, play_batch
from rulelang.diagnostics import RulesError, error
from rulelang.extras import needs_extra

CONNECT_SECONDS = 10
# How long a cluster may be without a worker: enough for one to be restarted.
IDLE_SECONDS = 60
_Versions = dict[str, Any]
_INSTALL = "Install the same release of rulelang, with its `cluster` extra, on every machine."


def play_on_worker(release: str, parcel: bytes, seeds: range) -> Batch | None:
    """None if this worker has other code, which could play other games from the same seeds."""
    return work_on(parcel, play_batch, seeds) if release == cache.release() else None


def play_on_cluster(study: Study | Studies, seeds: range, address: str) -> Games:
    """Close it to withdraw what is left. Raises RulesError if the cluster cannot do the work."""
    with _connect(address) as client:
        # Asked now, since a worker with another version may die of its first batch.
        mismatch = _mismatch(address)
        try:
            yield from in_order(_Cluster(client, parcel_of(study)), seeds)
        except (Exception, CancelledError) as problem:  # Whatever went wrong there is raised again here.
            if mismatch:
                raise mismatch from None
            if isinstance(problem, RulesError):
                raise
            is_lost = isinstance(problem, OSError | CancelledError) or client.status != "running"
            hint = "See that the scheduler is still running." if is_lost else _INSTALL
            raise error("cluster", f"The cluster at {address} failed: {_why(problem)}", None, hint) from None


def _why(problem: BaseException) -> str:
    return (str(problem).strip() or type(problem).__name__).splitlines()[0].rstrip(".") + "."


def _connect(address: str) -> Any:
    with needs_extra("cluster", "Playing on a Dask cluster"):
        import distributed
    connect: Any = distributed.Client
    try:
        if not address.rpartition("://")[2].rpartition(":")[0].strip():
            raise ValueError("it needs a host and a port")
        return connect(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as problem:  # Another version of Dask can fail in any way.
        if not isinstance(problem, OSError) and (mismatch := _mismatch(address)):
            raise mismatch from None
        message = f"Cannot reach a Dask scheduler at `{address}`: {_why(problem)}"
        hint = "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        raise error("cluster", message, None, hint) from None


def _mismatch(address: str) -> RulesError | None:
    """The error to give if the cluster fails. Near versions often work together, so it is no bar itself."""
    try:
        own, others = asyncio.run(asyncio.wait_for(_versions(address), CONNECT_SECONDS))
    except Exception:  # It only explains a failure, and must not cause one.
        return None
    for machine, theirs in others:
        for name, package in (
            ("Dask", "dask"),
            ("Dask's `distributed`", "distributed"),
            ("Python", "python"),
        ):
            here, there = (_significant(package, str(versions.get(package))) for versions in (own, theirs))
            if here != there:
                message = f"{machine} at {address} has {name} {there}, and this machine has {here}."
                hint = "Install the same versions of Python and Dask on every machine."
                return error("cluster", message, None, hint)
    return None


def _significant(package: str, version: str) -> str:
    return ".".join(version.split(".")[:2]) if package == "python" else version


async def _versions(address: str) -> tuple[_Versions, list[tuple[str, _Versions]]]:
    """Ours, and each other machine's. It asks without a client, which a mismatch can keep from starting."""
    from distributed.core import rpc
    from distributed.versions import get_versions

    connect: Any = rpc
    async with connect(address) as scheduler:
        others = [("The scheduler", await scheduler.versions())]
        workers = await scheduler.broadcast(msg={"op": "versions"}, on_error="ignore")
    others += [("A worker of the cluster", found) for found in workers.values()]
    return get_versions()["packages"], [(machine, found["packages"]) for machine, found in others]


class _Cluster:
    def __init__(self, client: Any, parcel: bytes) -> None:
        self.client, self.parcel = client, parcel
        self._count, self._asked, self._seen = 0, 0.0, time.monotonic()

    def count(self) -> int:
        """Workers come and go, so ask again each second."""
        if (now := time.monotonic()) > self._asked + 1:
            self._count, self._asked = sum(self.client.nthreads().values()), now
        if self._count:
            self._seen = now
        elif now > self._seen + IDLE_SECONDS:
            message = f"The cluster has had no workers for {IDLE_SECONDS} seconds."
            raise error("cluster", message, None, "Start one with `dask worker ADDRESS`.")
        return self._count or 1

    def submit(self, seeds: range) -> Any:
        return self.client.submit(play_on_worker, cache.release(), self.parcel, seeds, pure=False)

    def result(self, submitted: Any) -> Batch:
        while True:
            try:
                batch: Batch | None = submitted.result(timeout=1)
            except TimeoutError:
                self.count()
                continue
            if batch is None:
                raise error("cluster", "A worker has a different release of rulelang.", None, _INSTALL)
            return batch
