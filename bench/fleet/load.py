"""Asynchronous jobs as a client sees them: submit, wait, fetch."""

import http.client
import json
import multiprocessing
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass

from suite.options import Failure


@dataclass(frozen=True)
class Result:
    body: bytes
    backend: str


@dataclass(frozen=True)
class Job:
    target: str
    body: bytes
    expected: bytes


class Client:
    """One connection, for one thread."""

    def __init__(self, address: str) -> None:
        self._connection = http.client.HTTPConnection(address, timeout=60)

    def _ask(self, path: str, body: bytes | None = None, prefer: str = "") -> Result:
        headers = {"Prefer": prefer} if prefer else {}
        self._connection.request("GET" if body is None else "POST", path, body, headers)
        response = self._connection.getresponse()
        content = response.read()
        if response.status not in (200, 202):
            raise Failure(f"{response.status} {content[:300].decode(errors='replace')}")
        return Result(content, response.getheader("Fovea-Backend", ""))

    def plain(self, target: str, body: bytes) -> Job:
        """The job, which must give what this plain request does."""
        return Job(target, body, self._ask(f"/v1/run/{target}", body).body)

    def submit(self, target: str, body: bytes) -> str:
        receipt = self._ask(f"/v1/run/{target}", body, "respond-async")
        return f"/v1/jobs/{json.loads(receipt.body)['id']}"

    def result(self, location: str) -> Result:
        self._ask(f"{location}?wait=50")
        return self._ask(f"{location}/result")

    def run(self, job: Job) -> float:
        """Gives the seconds that it took."""
        began = time.perf_counter()
        result = self.result(self.submit(job.target, job.body))
        seconds = time.perf_counter() - began
        if result.body != job.expected:
            raise Failure(f"a job of {job.target} gave another result than the plain request")
        return seconds


def _keep_running(address: str, job: Job, window: tuple[float, float]) -> int:
    client, count = Client(address), 0
    while time.monotonic() < window[1]:
        client.run(job)
        count += window[0] <= time.monotonic() < window[1]
    return count


def _in_threads(address: str, job: Job, window: tuple[float, float], threads: int) -> int:
    with ThreadPoolExecutor(threads) as pool:
        return sum(pool.map(lambda _: _keep_running(address, job, window), range(threads)))


def jobs_per_second(
    addresses: Sequence[str], job: Job, window: tuple[float, float], clients: int
) -> float:
    """From a process of that many clients for each address, within a window of the monotonic
    clock. Each client has one job in flight."""
    with ProcessPoolExecutor(len(addresses), multiprocessing.get_context("fork")) as pool:
        counts = [pool.submit(_in_threads, address, job, window, clients) for address in addresses]
        return sum(count.result() for count in counts) / (window[1] - window[0])
