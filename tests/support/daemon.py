"""A daemon that a test starts and stops.

$FOVEA_BUILD         the folder that holds fovead (default: build)
$FOVEA_TEST_BACKEND  auto, cuda, cpu, or shim for the CUDA kernels on the host
$FOVEA_TEST_WRAPPER  a command to run the daemon under, such as compute-sanitizer
$FOVEA_TEST_PATIENCE how many seconds to wait for it
"""

import itertools
import os
import re
import shlex
import signal
import subprocess
import tempfile
import threading
from pathlib import Path

from .client import Client

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FOVEA_BUILD", ROOT / "build")).resolve()
WRAPPER = shlex.split(os.environ.get("FOVEA_TEST_WRAPPER", ""))
PATIENCE = int(os.environ.get("FOVEA_TEST_PATIENCE", "900" if WRAPPER else "120"))

# As variables, so that a test's own flags win. Each xdist worker has a daemon, hence the budgets.
SETTINGS = {
    "FOVEA_LISTEN": "127.0.0.1:0",
    "FOVEA_BACKEND": os.environ.get("FOVEA_TEST_BACKEND", "auto"),
    "FOVEA_CACHE_DIR": str(BUILD / "test-cache"),
    "FOVEA_HTTP_THREADS": "2",  # with one, as on two cores, no job runs on its connection's thread
    "FOVEA_MEMORY": "2GiB",
    "FOVEA_GPU_MEMORY": "3GiB",
    "FOVEA_TIMEOUT": f"{PATIENCE}s",
    "LSAN_OPTIONS": f"suppressions='{ROOT}/tests/support/leaks.txt':print_suppressions=0",
}
if SETTINGS["FOVEA_BACKEND"] == "shim":
    SETTINGS |= {"FOVEA_BACKEND": "cuda", "FOVEA_CUDA_MODULE": str(BUILD / "fovea-cuda-shim.so")}

SANITIZERS_REPORT = re.compile(r"((ERROR|WARNING): \w+Sanitizer|runtime error): .*(\n.*){,80}")


def environment(overrides=None):
    """Ours, with the tests' settings in place of the user's. A value of None unsets a variable."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("FOVEA_")}
    merged = inherited | SETTINGS | (overrides or {})
    return {name: str(value) for name, value in merged.items() if value is not None}


class Daemon(Client):
    def __init__(self, *flags, env=None, program="fovead"):
        self._state_dir = tempfile.TemporaryDirectory(prefix="fovea-state-")
        # compute-sanitizer fails a program that never calls CUDA.
        wrapper = [] if ("--backend", "cpu") in itertools.pairwise(flags) else WRAPPER
        self.process = subprocess.Popen(
            [*wrapper, BUILD / program, *map(str, flags)],
            env=environment({"FOVEA_STATE_DIR": self._state_dir.name} | (env or {})),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self.expected_status = 0
        self.lines = []
        self._ended = False
        self._changed = threading.Condition()
        self._reader = threading.Thread(target=self._read_log, daemon=True)
        self._reader.start()
        try:
            super().__init__(self.wait_for_log(r"listening on (?:https?://)?(\S+)")[1], PATIENCE)
        except BaseException:
            self.process.kill()
            self.wait()
            raise

    def _read_log(self):
        with self.process.stdout as pipe:
            for line in pipe:
                with self._changed:
                    self.lines.append(line.decode(errors="replace").rstrip("\n"))
                    self._changed.notify_all()
        with self._changed:
            self._ended = True
            self._changed.notify_all()

    def log_tail(self):
        return "\n".join(self.lines[-150:])

    def wait_for_log(self, pattern):
        """The match in the first line of the log that has one, now or later."""

        def match():
            return next(filter(None, (re.search(pattern, line) for line in self.lines)), None)

        with self._changed:
            self._changed.wait_for(lambda: self._ended or match(), PATIENCE)
            found = match()
        assert found, f"the daemon did not log {pattern!r}:\n{self.log_tail()}"
        return found

    def request(self, method, path, body=None, headers=None):
        try:
            return super().request(method, path, body, headers)
        except ConnectionError as error:
            self._reader.join(2)  # a dying daemon may still be writing its report
            raise AssertionError(f"the daemon did not answer:\n{self.log_tail()}") from error

    @property
    def pid(self):
        """Of the daemon itself, which under some wrappers is a descendant."""
        return int(self.wait_for_log(r"pid (\d+)")[1])

    def terminate(self):
        if self.process.poll() is None:
            os.kill(self.pid, signal.SIGTERM)

    def wait(self):
        """The exit status, once the log is complete."""
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self._reader.join(PATIENCE)
            self._state_dir.cleanup()

    def stop(self):
        """Fails unless the daemon ends cleanly, so that a crash or a sanitizer's report counts."""
        self.terminate()
        status = self.wait()
        assert status == self.expected_status, f"the daemon ended with {status}:\n{self.log_tail()}"
        # A report from a helper process costs only one request, which a test may have expected.
        report = SANITIZERS_REPORT.search("\n".join(self.lines))
        assert status != 0 or not report, report[0]
