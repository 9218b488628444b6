"""The clients take turns at one request, from a file to a file, so that noise hits all alike."""

import argparse
import contextlib
import filecmp
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from suite import pictures
from suite.options import BENCH, CORES, Failure
from suite.processes import Child
from suite.servers import REPLY_PATIENCE, Server, wait_for

HERE = BENCH / "clients"
SOURCES = BENCH.parent / "clients"
WARM_UP_ROUNDS = 3


class Request(NamedTuple):
    steps: str
    form: str


class Took(NamedTuple):
    wall: float
    cpu: float


Timer = Callable[[Request, Path, Path], Took]

REQUESTS = {
    "PNG, Gaussian blur": Request("gaussian:sigma=3", "png"),
    "JPEG, Gaussian blur": Request("gaussian:sigma=3", "jpeg"),
}
# A command is held against all of curl's run, and a library against curl's transfer alone.
BASELINES = {"curl": "curl", "fovea": "curl"}
TRANSFER = "curl's transfer"


def time_process(*command: str | Path) -> tuple[Took, str]:
    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    cpu_before, start = cpu(), time.perf_counter()
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return Took(time.perf_counter() - start, cpu() - cpu_before), printed


def command_timers(build: Path, url: str) -> dict[str, Timer]:
    def run_curl(request: Request, source: Path, output: Path) -> tuple[Took, str]:
        target = f"{url}/v1/run/{request.steps}?format={request.form}"
        flags = "-sSf", "--noproxy", "*", "-w", "%{time_total}"
        return time_process("curl", *flags, "-T", source, target, "-o", output)

    def curl(request: Request, source: Path, output: Path) -> Took:
        return run_curl(request, source, output)[0]

    def transfer(request: Request, source: Path, output: Path) -> Took:
        took, printed = run_curl(request, source, output)
        return Took(float(printed), took.cpu)

    def fovea(request: Request, source: Path, output: Path) -> Took:
        words = "run", "--url", url, request.steps, source, "-o", output
        return time_process(build / "fovea", *words)[0]

    return {"curl": curl, "fovea": fovea, TRANSFER: transfer}


def library_commands(scratch: Path) -> dict[str, list[str]]:
    commands = {"Python": [sys.executable, str(HERE / "timer.py")]}
    if shutil.which("javac"):
        sources = SOURCES.glob("java/src/main/java/fovea/client/*.java")
        subprocess.run(["javac", "-d", scratch, HERE / "Timer.java", *sources], check=True)
        commands["Java"] = ["java", "-cp", str(scratch), "Timer"]
    if shutil.which("octave-cli"):
        path = f"{HERE}:{SOURCES / 'octave'}"
        commands["Octave"] = ["octave-cli", "-qfH", "--path", path, "--eval", "time_requests"]
    return commands


def library_timer(child: Child) -> Timer:
    def timer(request: Request, source: Path, output: Path) -> Took:
        child.write_line(f"{request.steps} {source} {output}")
        return Took(*map(float, child.read_line(REPLY_PATIENCE).split()))

    return timer


def measure(
    timers: dict[str, Timer], request: Request, source: Path, rounds: int
) -> dict[str, list[Took]]:
    times: dict[str, list[Took]] = {name: [] for name in timers}
    names = list(timers)
    output, first = source.with_stem("out"), source.with_stem("first")
    timers["curl"](request, source, first)
    for turn in range(WARM_UP_ROUNDS + rounds):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            times[name].append(timers[name](request, source, output))
            if turn == 0 and not filecmp.cmp(output, first, shallow=False):
                raise Failure(f"{name} wrote other bytes than curl")
            output.unlink()
    return {name: took[WARM_UP_ROUNDS:] for name, took in times.items()}


def report(times: dict[str, list[Took]]) -> None:
    print("| Client | Median ms | Over curl | Least ms | CPU ms |\n|---|--:|--:|--:|--:|")
    median = {name: statistics.median(one.wall for one in took) for name, took in times.items()}
    for name, took in times.items():
        baseline = BASELINES.get(name, TRANSFER)
        over = "" if name == baseline else f"{median[name] / median[baseline] - 1:+.0%}"
        least, cpu = min(one.wall for one in took), statistics.median(one.cpu for one in took)
        print(
            f"| {name} | {median[name] * 1e3:.1f} | {over} | {least * 1e3:.1f} | {cpu * 1e3:.1f} |"
        )


def run(arguments: argparse.Namespace, scratch: Path, stack: contextlib.ExitStack) -> None:
    flags = ["--listen=127.0.0.1:0", f"--state-dir={scratch}/state"]
    server = Server("fovea", [str(arguments.build / "fovead"), *flags])
    stack.callback(server.stop)
    photo = pictures.mosaic(arguments.photos, pictures.SIZES[arguments.size])
    server.wait_until_ready(REPLY_PATIENCE)
    url = f"http://{server.address}"
    wait_for(lambda: json.loads(server.send("/v1/device").body)["warm"], REPLY_PATIENCE)
    print(f"{json.loads(server.send('/v1/device').body)['name']}, {CORES} cores")

    timers = command_timers(arguments.build, url)
    env = {"FOVEA_URL": url, "PYTHONPATH": str(SOURCES / "python")}
    for name, command in library_commands(scratch).items():
        child = Child(command, env, talks=True)
        stack.callback(child.stop)
        timers[name] = library_timer(child)
    for title, request in REQUESTS.items():
        source = scratch / f"in.{request.form}"
        size = source.write_bytes(pictures.encode(photo, request.form))
        print(f"\n{arguments.size} {title}: {size / 1e6:.1f} MB, {arguments.rounds} rounds\n")
        report(measure(timers, request, source, arguments.rounds))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=BENCH.parent / "build")
    parser.add_argument("--photos", type=Path, help="for the mosaic; by default scikit-image's")
    parser.add_argument("--size", choices=pictures.SIZES, default="4k")
    parser.add_argument("--rounds", type=int, default=40)
    arguments = parser.parse_args()
    in_memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(dir=in_memory) as scratch, contextlib.ExitStack() as stack:
        try:
            run(arguments, Path(scratch), stack)
        except (Failure, OSError, subprocess.CalledProcessError) as failure:
            print(f"run-clients: {failure}", file=sys.stderr)
            return 1
    return 0
