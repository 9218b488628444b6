"""The two ways to ask a server: one request at a time, and many at once through wrk."""

import json
import signal
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .options import CORES, Failure, Options
from .processes import Child
from .servers import Client, Reply, Server

CLIENTS = 64
# wrk gives each thread the same number of connections, and drops the remainder.
THREADS = max(count for count in (1, 2, 4, 8) if count <= max(CORES // 2, 1))
DRAIN_PATIENCE = max(20, 320 // CORES)


@dataclass(frozen=True)
class Request:
    path: str
    upload: Path


@dataclass(frozen=True)
class Load:
    rate: float
    p50: float
    p99: float


def series(client: Client, request: Request, seconds: float, least: int = 3) -> list[Reply]:
    """One after another. Only their times are kept."""
    body, end = request.upload.read_bytes(), time.monotonic() + seconds
    replies: list[Reply] = []
    while len(replies) < least or time.monotonic() < end:
        reply = client.send(request.path, body)
        replies.append(Reply(b"", reply.ms, reply.stages))
    return replies


def median_ms(replies: list[Reply]) -> float:
    return statistics.median(reply.ms for reply in replies)


@contextmanager
def running(
    options: Options,
    server: Server,
    request: Request,
    seconds: float,
    *,
    clients: int = CLIENTS,
    pause_ms: float = 0,
) -> Iterator[Child]:
    """wrk, which hangs up at the end of the block if it is still running."""
    limit = round(seconds + DRAIN_PATIENCE + 5)
    command = [
        options.program("wrk"),
        f"--threads={THREADS}",
        f"--connections={clients}",
        f"--duration={limit}s",
        f"--timeout={DRAIN_PATIENCE}s",
        f"--script={Path(__file__).with_suffix('.lua')}",
        f"http://{server.address}{request.path}",
        "--",
        *map(str, (request.upload, clients // THREADS, seconds, pause_ms)),
    ]
    wrk = Child(command, talks=True)
    try:
        yield wrk
    finally:
        wrk.stop()
        server.settle()


def _busy_seconds(wrk: Child, server: Server, patience: float) -> float:
    """From the first request to the last reply."""
    deadline = time.monotonic() + patience
    times: list[float] = []
    while len(times) < 2 * THREADS:
        if not server.child.running or time.monotonic() > deadline:
            raise Failure("it left requests unanswered")
        if wrk.has_line(0.25) and (line := wrk.read_line(0)).startswith("span "):
            times += map(float, line.split()[1:])
    return max(times) - min(times)


def tally(
    options: Options,
    server: Server,
    request: Request,
    seconds: float,
    pause_ms: float,
    clients: int,
) -> tuple[dict[str, float], float]:
    """Starts requests for so many seconds, and waits for all. Gives wrk's counts, and the time."""
    with running(options, server, request, seconds, clients=clients, pause_ms=pause_ms) as wrk:
        busy = _busy_seconds(wrk, server, seconds + DRAIN_PATIENCE)
        wrk.signal(signal.SIGINT)
        while not (line := wrk.read_line(5)).startswith("{"):
            pass
    return json.loads(line), busy


def apply(
    options: Options,
    server: Server,
    request: Request,
    seconds: float,
    pause_ms: float = 0,
    *,
    clients: int = CLIENTS,
) -> Load:
    """A load in which every request must succeed."""
    found, busy = tally(options, server, request, seconds, pause_ms, clients)
    if found["refused"] or found["broken"] or not found["replies"]:
        raise Failure(
            f"of {found['replies']} replies, {found['refused']} were errors, "
            f"and {found['broken']} connections broke"
        )
    return Load(found["replies"] / busy, found["p50"], found["p99"])
