#!/usr/bin/env python3
"""Run every step on awkward images of two sizes, and list those whose cost outgrows the image.

The script starts the daemon itself, with a cap on memory and on each request's time. A cost is the
daemon's CPU time on the CPU back end, and the request's compute time on a GPU. The exit status is 1
if a case grew too fast, ran out of time, or got a 5xx. A 4xx is a quick refusal, and passes.
"""

import argparse
import ctypes
import http.client
import io
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

GROWTH = 10  # times the pixels
ALLOWANCE = 2.5  # for caches and logarithms; a cost that is cubic in the side has 3.2
UNSWEPT = {"deblur", "psf", "path"}  # bench/run-deblur and bench/run-graphs time their methods
REACHES = {"radius", "sigma", "spacing", "distance", "taps", "area", "tiles", "count"}
SUFFIXES = {"rotate": ",expand=false"}  # or a long strip's result is the square of its length
HARD_CASES = [
    "contours:tolerance=1,limit=4000000",
    "contours:level=0.5,limit=4000000",
    "corners:spacing=1,limit=1000000",
    "dilate:radius=100,shape=disk",
    "invert/distance",
    "invert/watershed:markers=image",
    "label/colorize",
    "label/regions:limit=16777216",
    "lines:threshold=0,limit=100000",
    "peaks:distance=100,limit=4194304",
    "resize:width=1,height=1",
    "spectrogram:length=1048576",
]


def noise(side: int) -> Any:
    return np.random.default_rng(0).integers(0, 256, (side, side), np.uint8)


def coordinates(side: int) -> Any:
    return np.ogrid[:side, :side]


def spiral(side: int) -> Any:
    """One corridor, which winds from the middle to the edge."""
    y, x = (axis - side / 2 for axis in coordinates(side))
    return (np.hypot(x, y) / 8 + np.arctan2(y, x) / (2 * np.pi)) % 1 < 0.5


def disk(side: int) -> Any:
    y, x = (axis - side / 2 for axis in coordinates(side))
    return np.hypot(x, y) < 0.48 * side


def checkers(width: int, height: int, cell: int) -> Any:
    return (np.arange(height)[:, None] // cell + np.arange(width) // cell) % 2 == 1


def comb(side: int) -> Any:
    """One long outline of equal teeth."""
    teeth = np.ones((16, side * side // 16), bool)
    teeth[:8, ::2] = False
    return teeth


def rising_zigzag(side: int) -> Any:
    """Each peak is higher than all before it."""
    at = np.arange(side * side)
    return (at % 2 * at / at.size).astype(np.float32)


SHAPES: dict[str, Callable[[int], Any]] = {
    "noise": noise,
    "zeros": lambda side: np.zeros((side, side), np.uint8),
    "plateau": disk,
    "spiral": spiral,
    "checkerboard": lambda side: checkers(side, side, 1),
    "strip": lambda side: checkers(side * side // 16, 16, 4),
    "comb": comb,
    "row": lambda side: noise(side).reshape(1, -1),
    "column": lambda side: noise(side).reshape(-1, 1),
    "zigzag": rising_zigzag,
    "nan": lambda side: np.where(disk(side), np.nan, noise(side) / 255).astype(np.float32),
}


class Cost(NamedTuple):
    status: int
    ms: float


class Daemon:
    def __init__(self, address: str, pid: int, counts_cpu: bool) -> None:
        self.address = address
        self.clock = ctypes.c_int()
        self.counts_cpu = counts_cpu
        ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(self.clock))

    def request(self, path: str, body: bytes | None = None) -> tuple[int, str, bytes]:
        connection = http.client.HTTPConnection(self.address)
        connection.request("POST" if body else "GET", path, body)
        reply = connection.getresponse()
        result = reply.status, reply.headers.get("Server-Timing", ""), reply.read()
        connection.close()
        return result

    def store(self, array: Any) -> str:
        file = io.BytesIO()
        np.save(file, array)
        return str(json.loads(self.request("/v1/images", file.getvalue())[2])["id"])

    def cost(self, image: str, steps: str) -> Cost:
        """`convert` forces pointwise steps to run, though the reply leaves the result out."""
        before = time.clock_gettime(self.clock.value)
        path = f"/v1/images/{image}/{steps}/convert?format=json&values=false"
        status, timing, _ = self.request(path)
        if self.counts_cpu:
            return Cost(status, 1000 * (time.clock_gettime(self.clock.value) - before))
        compute = re.search(r"compute;dur=([\d.]+)", timing)
        return Cost(status, float(compute[1]) if compute else 0)


@contextmanager
def started(options: argparse.Namespace) -> Iterator[Daemon]:
    with tempfile.TemporaryDirectory() as state, tempfile.TemporaryFile("w+") as log:
        settings = {"backend": options.backend, "listen": "127.0.0.1:0", "state-dir": state}
        settings |= {"memory": options.memory, "timeout": f"{options.timeout}s"}
        settings |= {"threads": "1"} if options.backend == "cpu" else {"gpu-memory": options.memory}
        flags = [word for name, value in settings.items() for word in (f"--{name}", value)]
        with subprocess.Popen([options.daemon, *flags], stderr=subprocess.PIPE, text=True) as child:
            assert child.stderr
            with ThreadPoolExecutor(1) as pool:
                try:
                    for line in child.stderr:
                        if address := re.search(r"listening on (?:http://)?(\S+)", line):
                            break
                        sys.stderr.write(line)
                    else:
                        sys.exit("The daemon did not start.")
                    pool.submit(log.writelines, child.stderr)
                    yield Daemon(address[1], child.pid, options.backend == "cpu")
                finally:
                    child.terminate()


def cases(catalog: Any) -> Iterator[str]:
    """Each step's first example, the step alone, and the step at its farthest reach."""
    for op in catalog["ops"]:
        if op["name"] in UNSWEPT:
            continue
        is_complete = not any(p["required"] for p in op["params"])
        yield op["examples"][0] + SUFFIXES.get(op["name"], "")
        if is_complete and not op["examples"][0].startswith(op["name"]):
            yield op["name"]
        for parameter in op["params"]:
            if is_complete and parameter["name"] in REACHES and parameter["max"] <= 1 << 24:
                yield f"{op['name']}:{parameter['name']}={parameter['max']:.0f}"
    yield from HARD_CASES


class Result(NamedTuple):
    name: str
    status: int
    ms: float
    fault: str = ""


def judge(daemon: Daemon, steps: str, shape: str, images: list[str], floor: float) -> Result:
    name, (small, large) = f"{steps} on {shape}", images
    status, most = daemon.cost(large, steps)
    if status >= 500:
        return Result(name, status, most, f"status {status}")
    if most <= floor:
        return Result(name, status, most)
    # A first run also pays for plans, and for memory that is new to the daemon.
    small_status, least = min(daemon.cost(small, steps) for _ in range(2))
    if small_status != 200:
        return Result(name, status, most)
    allowed = max(ALLOWANCE * GROWTH * least, floor)
    if most > allowed:
        most = min(most, daemon.cost(large, steps).ms)
    return Result(name, status, most, f"{least:.1f} ms, then {most:.1f} ms" * (most > allowed))


def sweep(options: argparse.Namespace, shapes: list[str]) -> list[Result]:
    sides = [round(math.sqrt(options.pixels / GROWTH)), round(math.sqrt(options.pixels))]
    results = []
    with started(options) as daemon:
        catalog = json.loads(daemon.request("/v1/ops")[2])
        chosen = [steps for steps in cases(catalog) if re.search(options.steps, steps)]
        for shape in shapes:
            images = [daemon.store(SHAPES[shape](side)) for side in sides]
            for steps in chosen:
                results.append(result := judge(daemon, steps, shape, images, options.floor))
                if result.fault:
                    print(f"{result.name}: {result.fault}", flush=True)
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("daemon", help="the path of fovead")
    parser.add_argument("backend", choices=["cpu", "cuda"])
    parser.add_argument("--pixels", type=int, help="of the larger images (CPU 250,000; GPU 1M)")
    parser.add_argument("--steps", default="", help="a regular expression that picks cases")
    parser.add_argument("--shapes", nargs="+", default=list(SHAPES), choices=list(SHAPES))
    parser.add_argument("--memory", default="3GiB")
    parser.add_argument("--timeout", type=int, default=10, help="seconds for each request")
    parser.add_argument("--floor", type=float, default=10, help="ms under which no case is judged")
    options = parser.parse_args()
    is_cpu = options.backend == "cpu"
    options.pixels = options.pixels or (250_000 if is_cpu else 1_000_000)

    # On the CPU, each core gets a daemon of one thread.
    jobs = min(len(os.sched_getaffinity(0)), len(options.shapes)) if is_cpu else 1
    with ThreadPoolExecutor(jobs) as pool:
        shares = pool.map(lambda job: sweep(options, options.shapes[job::jobs]), range(jobs))
        results = [result for share in shares for result in share]

    statuses = dict(Counter(result.status for result in results))
    print(f"\n{len(results)} cases of {options.pixels:,} pixels; statuses {statuses}. The slowest:")
    for result in sorted(results, key=lambda result: -result.ms)[:30]:
        print(f"{result.ms:9.0f} ms  {result.name}")
    faults = sum(bool(result.fault) for result in results)
    print(f"{faults} failed, or grew {ALLOWANCE} times as fast as their input")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
