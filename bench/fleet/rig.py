"""A broker and daemons on loopback."""

import contextlib
import json
import os
import signal
import socket
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from suite.options import BENCH
from suite.processes import Child
from suite.servers import Server, wait_for

PATIENCE = 30


@dataclass(frozen=True)
class Setup:
    build: Path
    broker_program: str
    seconds: float  # of each timed load


def physical_cores() -> list[int]:
    """One processor of each."""
    cores: dict[str, int] = {}
    for number in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{number}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text() if siblings.exists() else str(number), number)
    return list(cores.values())


class Broker:
    def __init__(self, program: str, folder: str, fsync: str) -> None:
        """With config/valkey.conf. `fsync` is its appendfsync."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self._port}"
        durability = ["--appendfsync", fsync]
        config = str(BENCH.parent / "config/valkey.conf")
        self.child = Child(
            [program, config, "--port", str(self._port), "--dir", folder, *durability]
        )

    def wait_until_ready(self) -> None:
        def answers() -> bool:
            with contextlib.suppress(OSError):
                return bool(self.info())
            return False

        if not wait_for(lambda: answers() or not self.child.running, PATIENCE) or not answers():
            raise self.child.failure("the broker did not start")

    def info(self) -> dict[str, str]:
        with socket.create_connection(("127.0.0.1", self._port), PATIENCE) as sock:
            sock.sendall(b"INFO\r\nQUIT\r\n")
            with sock.makefile() as lines:
                return dict(line.strip().split(":", 1) for line in lines if ":" in line)

    def name(self) -> str:
        info = self.info()
        valkey = info.get("valkey_version")
        return f"Valkey {valkey}" if valkey else f"Redis {info['redis_version']}"

    def megabytes(self) -> float:
        return int(self.info()["used_memory"]) / 1e6

    def cpu_seconds(self) -> float:
        """Of the one thread that runs its commands."""
        info = self.info()
        return sum(float(info[f"used_cpu_{kind}_main_thread"]) for kind in ("sys", "user"))


class Rig:
    """All that it starts ends with it."""

    def __init__(self, setup: Setup, stack: contextlib.ExitStack) -> None:
        self._setup, self._stack = setup, stack

    def _folder(self) -> str:
        """In the build folder, since /tmp may be in memory, where a sync costs nothing."""
        folder = tempfile.TemporaryDirectory(prefix="bench-fleet-", dir=self._setup.build)
        return self._stack.enter_context(folder)

    def _end_later(self, child: Child) -> None:
        self._stack.callback(child.stop)
        self._stack.callback(child.signal, signal.SIGKILL)  # nothing of it needs saving

    def broker(self, fsync: str = "always") -> Broker:
        broker = Broker(self._setup.broker_program, self._folder(), fsync)
        self._end_later(broker.child)
        broker.wait_until_ready()
        return broker

    def daemon(
        self, broker: Broker | None, *flags: str, backend: str = "cpu", core: int | None = None
    ) -> str:
        """Gives its address once it is warm: before that, a job on a GPU can wait for seconds."""
        command = [] if core is None else ["taskset", "--cpu-list", str(core)]
        command += [str(self._setup.build / "fovead"), "--listen=127.0.0.1:0", "--log-level=notice"]
        command += [f"--backend={backend}", f"--state-dir={self._folder()}", *flags]
        command += [f"--broker={broker.url}", "--broker-timeout=30s"] if broker else []
        server = Server("fovead", command)
        self._end_later(server.child)
        server.wait_until_ready(PATIENCE)
        if not wait_for(lambda: json.loads(server.send("/v1/device").body)["warm"], PATIENCE):
            raise server.child.failure("it did not warm up")
        return server.address


@contextlib.contextmanager
def rig_for(setup: Setup) -> Iterator[Rig]:
    with contextlib.ExitStack() as stack:
        yield Rig(setup, stack)
