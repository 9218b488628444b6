"""Prints the tables of docs/deblur.md."""

import argparse
import contextlib
import statistics
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from suite.options import BENCH, CORES, Failure, Options
from suite.pictures import decode
from suite.servers import Fovea

from . import cases, client
from .score import psnr
from .shake import Case

METHODS = [f"deconvolve:method={name}" for name in ("auto", "tv", "sparse", "wiener", "lucy")]
BLURRED_STEPS = ["deblur", "deblur:edges=shock", *METHODS]
SETS = {
    "levin": (cases.levin, BLURRED_STEPS),
    "synthetic": (cases.synthetic, BLURRED_STEPS),
    "sharp": (cases.sharp, ["deblur"]),
}
REPEATS = 3


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds levin/ and kodak/")
    parser.add_argument("--address", help="HOST:PORT of a running daemon; else one is started")
    parser.add_argument("--build", type=Path, default=BENCH.parent / "build")
    parser.add_argument("--backend", choices=["auto", "cuda", "cpu"], default="auto")
    parser.add_argument("--only", nargs="+", choices=[*SETS, "speed"], default=[*SETS, "speed"])
    parser.add_argument("--quick", action="store_true", help="deblur alone, and no 12 MP photo")
    parser.add_argument("--each", action="store_true", help="list every picture on stderr")
    return parser.parse_args()


@contextlib.contextmanager
def daemon(arguments: argparse.Namespace) -> Iterator[str]:
    if arguments.address:
        yield arguments.address
        return
    build, backend = arguments.build.resolve(), arguments.backend
    options = Options(build, backend, None, arguments.quick, peers=False, only="", scratch=build)
    server = Fovea(options, backend)
    try:
        server.wait_until_ready(60)
        device = server.device()
        print(f"Back end: {device['backend']}")
        yield server.address
        if device["backend"] == "cuda":
            print(f"\nGPU memory held at the end: {server.gpu_megabytes() or 0:,.0f} MB")
    finally:
        server.stop()


def print_row(*cells: object) -> None:
    print("|", " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells), "|")


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")


def print_quality(address: str, name: str, arguments: argparse.Namespace) -> None:
    load, steps = SETS[name]
    pictures = list(load(arguments.data))

    def measure(case: Case, step: str) -> tuple[float, bool]:
        outcome = client.run(address, step, case.file, case.psf if step in METHODS else None)
        score = psnr(outcome.picture, case.sharp)
        if arguments.each and step == "deblur":
            sys.stderr.write(f"{name} {case.name} {score:.2f} {outcome.findings}\n")
        return score, outcome.findings.get("applied", True)

    with ThreadPoolExecutor(CORES) as pool:
        before = list(pool.map(lambda case: psnr(decode(case.file), case.sharp), pictures))
        for step in steps[:1] if arguments.quick else steps:
            after, applied = zip(*pool.map(measure, pictures, [step] * len(pictures)), strict=True)
            gains = [new - old for new, old in zip(after, before, strict=True)]
            means = statistics.mean(after), min(after), statistics.mean(gains), min(gains)
            print_row(name, f"`{step}`", *means, f"{sum(applied)} of {len(pictures)}")


def print_speed(address: str, arguments: argparse.Namespace) -> None:
    data = arguments.data
    pictures = [case for case in cases.levin(data) if case.name == "im1_k4"]
    pictures += [cases.large(data, 1920, 1080, 31), cases.large(data, 1920, 1080, 91)]
    if not arguments.quick:
        pictures.append(cases.large(data, 4000, 3000, 61))
    steps = ["deblur", "psf", "deconvolve"]
    print_header("Compute time, ms", *(f"`{step}`" for step in steps), "Applied")
    for case in pictures:
        runs = [
            [
                client.run(address, step, case.file, case.psf if step == "deconvolve" else None)
                for _ in range(REPEATS)
            ]
            for step in steps
        ]
        times = (round(statistics.median(run.compute_ms for run in each)) for each in runs)
        print_row(case.name, *times, runs[0][0].findings["applied"])


def main() -> int:
    arguments = parse()
    try:
        with daemon(arguments) as address:
            if "speed" in arguments.only:
                print_speed(address, arguments)
            names = [name for name in SETS if name in arguments.only]
            if names:
                print_header(
                    "Set", "Step", "Mean dB", "Worst dB", "Mean gain", "Least gain", "Applied"
                )
            for name in names:
                print_quality(address, name, arguments)
    except Failure as failure:
        print(f"run-deblur: {failure}", file=sys.stderr)
        return 1
    return 0
