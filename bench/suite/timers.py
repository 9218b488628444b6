"""The client of the timing programs, whose protocol is in timers/harness.h."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from .options import Failure, Options
from .pictures import Array
from .processes import Child, python_command
from .report import Report


class Timer:
    """A fault can spoil a CUDA context for good, so the program starts anew after any failure."""

    def __init__(self, command: Sequence[str], scratch: Path, patience: float) -> None:
        self.description = ""
        self._command, self._patience = command, patience
        self._result = scratch / "result.npy"
        self._child: Child | None = None
        self._ready = False

    def start(self) -> None:
        """Returns at once, so that several can load side by side."""
        self._child = self._child or Child(self._command, talks=True)

    def wait_until_ready(self) -> None:
        self.start()
        if not self._ready:
            self.description = self._answer("ready")
            self._ready = True

    def time(self, words: Sequence[str]) -> tuple[float, Array]:
        """The median milliseconds of one run, and its result."""
        self._result.unlink(missing_ok=True)
        return self.time_alone([*words, f"out={self._result}"]), np.load(self._result)

    def time_alone(self, words: Sequence[str]) -> float:
        self.wait_until_ready()
        assert self._child
        self._child.write_line(" ".join(words))
        return float(self._answer("ok").split()[0])

    def stop(self) -> None:
        if self._child:
            self._child.stop()
        self._child, self._ready = None, False

    def _answer(self, expected: str) -> str:
        assert self._child
        try:
            word, _, rest = self._child.read_line(self._patience).partition(" ")
            if word != expected:
                raise Failure(rest)
        except Failure:
            self.stop()
            raise
        return rest


def start_timers(
    names: Sequence[str], options: Options, report: Report, stack: ExitStack
) -> dict[str, Timer]:
    """Those of Fovea, NPP and CuPy that are named and get ready. The stack stops them."""
    backend = str(options.build / "fovea-cuda.so") if options.on_gpu else "cpu"
    commands = {
        "Fovea": [options.program("bench-steps"), backend],
        "NPP": [options.program("bench-npp")],
        "CuPy": python_command("cupy_timer"),
    }
    started, ready = {}, {}
    for name in names:
        with report.attempt(name):
            timer = Timer(commands[name], options.scratch, 40 if options.on_gpu else 300)
            stack.callback(timer.stop)
            timer.start()
            started[name] = timer
    for name, timer in started.items():
        with report.attempt(name):
            timer.wait_until_ready()
            report.about["device" if name == "Fovea" else name] = timer.description
            ready[name] = timer
    return ready
