"""The two ways to ask a server: one request at a time, and many at once through wrk."""

import json
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .options import CORES, Failure, Options
from .processes import Child
from .servers import REPLY_PATIENCE, Client, Reply, Server

CLIENTS = 64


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
    seconds: int,
    *,
    clients: int = CLIENTS,
    pause_ms: float = 0,
) -> Iterator[Child]:
    """wrk, which hangs up at the end of the block if it is still running."""
    # It gives each thread the same number of connections, and drops the remainder.
    threads = max(count for count in (1, 2, 4, 8) if count <= max(CORES // 2, 1))
    command = [
        options.program("wrk"),
        f"--threads={threads}",
        f"--connections={clients}",
        f"--duration={seconds}s",
        f"--timeout={REPLY_PATIENCE}s",
        f"--script={Path(__file__).with_suffix('.lua')}",
        f"http://{server.address}{request.path}",
        *("--", str(request.upload), str(pause_ms)),
    ]
    wrk = Child(command, talks=True)
    try:
        yield wrk
    finally:
        wrk.stop()
        server.settle()


def apply(
    options: Options, server: Server, request: Request, seconds: int, pause_ms: float = 0
) -> Load:
    with running(options, server, request, seconds, pause_ms=pause_ms) as wrk:
        while not (line := wrk.read_line(seconds + 15)).startswith("{"):
            pass
    found = json.loads(line)
    if found["refused"] or found["broken"] or not found["replies"]:
        raise Failure(
            f"of {found['replies']} replies in {seconds} s, {found['refused']} were errors, "
            f"and {found['broken']} connections broke"
        )
    return Load(found["rate"], found["p50"], found["p99"])
