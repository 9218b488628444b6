"""Fovea and its peers as running servers, and a plain client for them."""

import contextlib
import http.client
import json
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from .options import Failure, Options
from .processes import Child, python_command

REPLY_PATIENCE = 60


@dataclass(frozen=True)
class Reply:
    body: bytes
    ms: float
    stages: dict[str, float]  # from Server-Timing


class Client:
    """One connection, for one thread."""

    def __init__(self, address: str, patience: float = REPLY_PATIENCE) -> None:
        self._connection = http.client.HTTPConnection(address, timeout=patience)

    def send(self, path: str, body: bytes | None = None) -> Reply:
        start = time.perf_counter()
        try:
            self._connection.request("GET" if body is None else "POST", path, body)
            response = self._connection.getresponse()
            content = response.read()
        except (OSError, http.client.HTTPException) as error:
            self.close()
            raise Failure(f"no reply: {error!r}") from error
        ms = (time.perf_counter() - start) * 1e3
        if response.status not in (200, 201):
            raise Failure(f"{response.status} {content[:300].decode(errors='replace').strip()}")
        timings = re.findall(r"(\w+);[^,]*?dur=([\d.]+)", response.getheader("Server-Timing", ""))
        return Reply(content, ms, {name: float(value) for name, value in timings})

    def close(self) -> None:
        self._connection.close()


def wait_for(condition: Callable[[], object], patience: float) -> bool:
    deadline = time.monotonic() + patience
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True


class Server:
    """It starts in the background, so that several can load side by side."""

    def __init__(self, name: str, command: list[str], env: dict[str, str] | None = None) -> None:
        self.name, self.address = name, ""
        self._command, self._env = command, env
        self.child = Child(command, env)

    def wait_until_ready(self, patience: float) -> None:
        def announced() -> re.Match[str] | None:
            return re.search(r"listening on (?:http://)?([\d.]+:\d+)\s", self.child.log())

        wait_for(lambda: announced() or not self.child.running, patience)
        found = announced()
        if not found or not self.child.running:
            raise self.child.failure("it did not start")
        self.address = found[1]

    def revive(self) -> None:
        """Starts it again if it has died, and fails with its last words."""
        if not self.child.running:
            failure = self.child.failure("it died")
            self.child.stop()
            self.child = Child(self._command, self._env)
            self.wait_until_ready(30)
            raise failure

    def stop(self) -> None:
        self.child.stop()

    def client(self) -> contextlib.closing[Client]:
        return contextlib.closing(Client(self.address))

    def send(self, path: str, body: bytes | None = None) -> Reply:
        with self.client() as client:
            return client.send(path, body)

    def cpu_seconds(self) -> float:
        first = psutil.Process(self.child.pid)
        return float(sum(sum(each.cpu_times()[:2]) for each in [first, *first.children()]))

    def settle(self) -> None:
        """Waits for the work that a load has left behind."""
        if self.child.running:
            wait_for(self._is_idle, 10)

    def _is_idle(self) -> bool:
        before = self.cpu_seconds()
        time.sleep(0.04)
        return self.cpu_seconds() - before < 0.06  # leaves room for one thread's warming up


def start_peer(name: str) -> Server:
    return Server(name, python_command("server", name))


class Fovea(Server):
    """With its default settings, but for those in the environment's FOVEA_ variables."""

    def __init__(self, options: Options, backend: str) -> None:
        settings = {
            "FOVEA_LISTEN": "127.0.0.1:0",
            "FOVEA_BACKEND": backend,
            "XDG_STATE_HOME": str(options.build.resolve() / f"bench-state-{backend}"),
            "FOVEA_CACHE_DIR": os.environ.get(
                "FOVEA_CACHE_DIR", str(options.build / "bench-cache")
            ),
        }
        self.backend = backend
        super().__init__(f"Fovea, {backend.upper()}", [options.program("fovead")], settings)

    def wait_until_ready(self, patience: float) -> None:
        def is_ready() -> bool:
            with contextlib.suppress(Failure):
                return bool(self.send("/readyz"))
            return False

        super().wait_until_ready(patience)
        if not wait_for(is_ready, patience):
            raise self.child.failure("it did not become ready")

    def wait_until_warm(self, patience: float) -> bool:
        return wait_for(lambda: self.device()["warm"], patience)

    def device(self) -> Any:
        return json.loads(self.send("/v1/device").body)

    def operations(self) -> set[str]:
        return {op["name"] for op in json.loads(self.send("/v1/ops").body)["ops"]}

    def gpu_megabytes(self) -> float | None:
        """What its pool holds."""
        if self.backend == "cpu":
            return None
        return float(self.device()["memory"]["gpu_reserved"]) / 1e6

    def host_megabytes(self, peak: bool = False) -> float:
        status = Path(f"/proc/{self.child.pid}/status").read_text()
        found = re.search(rf"{'VmHWM' if peak else 'VmRSS'}:\s*(\d+)", status)
        if not found:
            raise Failure("this kernel does not tell a process's memory")
        return int(found[1]) * 1024 / 1e6
