"""Child processes, with a limit on every wait."""

import contextlib
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence

from .options import BENCH, Failure


def python_command(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-m", f"{__package__}.peers.{module}", *arguments]


class Child:
    """A program and all that it forks. What it says on stderr is kept to explain a failure."""

    def __init__(
        self, command: Sequence[str], env: Mapping[str, str] | None = None, talks: bool = False
    ) -> None:
        search = os.pathsep.join(filter(None, [str(BENCH), os.environ.get("PYTHONPATH")]))
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 (stop closes it)
        self._unread = b""
        try:
            self._process = subprocess.Popen(
                command,
                env={**os.environ, "PYTHONPATH": search, **(env or {})},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE if talks else self._log,
                stderr=self._log,
                bufsize=0,
                start_new_session=True,
            )
        except OSError as error:
            self._log.close()
            raise Failure(f"cannot start {command[0]}: {error.strerror}") from error
        self.pid = self._process.pid

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def log(self) -> str:
        self._log.seek(0)
        return self._log.read().decode(errors="replace")

    def failure(self, what: str) -> Failure:
        status = "" if self.running else f" (status {self._process.returncode})"
        lines = [line for line in self.log().splitlines() if line[:1].strip()]  # no stack frames
        last_words = " / ".join(lines[-2:])[-400:]
        return Failure(f"{what}{status}: {last_words}".rstrip(": "))

    def write_line(self, line: str) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):  # read_line then says how it ended
            self._process.stdin.write(f"{line}\n".encode())

    def has_line(self, patience: float) -> bool:
        assert self._process.stdout
        pipe, deadline = self._process.stdout.fileno(), time.monotonic() + patience
        while b"\n" not in self._unread:
            if not select.select([pipe], [], [], max(deadline - time.monotonic(), 0))[0]:
                return False
            piece = os.read(pipe, 65536)
            if not piece:
                self._wait(1)
                raise self.failure("it ended")
            self._unread += piece
        return True

    def read_line(self, patience: float) -> str:
        if not self.has_line(patience):
            raise self.failure(f"no answer in {patience:g} s")
        line, self._unread = self._unread.split(b"\n", 1)
        return line.decode(errors="replace")

    def stop(self) -> None:
        if self.running:
            self.signal(signal.SIGTERM)
            self._wait(3)
        self.signal(signal.SIGKILL)
        self._wait(3)
        for file in (self._process.stdin, self._process.stdout, self._log):
            if file:
                file.close()

    def signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, number)

    def _wait(self, seconds: float) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
