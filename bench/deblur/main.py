"""Prints the tables of docs/deblur.md."""

import argparse
import contextlib
import dataclasses
import itertools
import json
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from suite.options import BENCH, CORES, Failure, Options
from suite.servers import Fovea

from . import cases, client
from .measure import Row, measure_all
from .scenes import PARTS

METHODS = [f"deconvolve:method={name}" for name in ("auto", "tv", "sparse", "wiener", "lucy")]
OTHER_STEPS = ["deblur:edges=shock", client.STAGES, *METHODS]
COMPARED = ["levin", "synthetic"]
CONFIDENCES = [(0.5, 0.64), (0.65, 0.79), (0.8, 0.89), (0.9, 1)]
REPEATS = 5


def add_daemon_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder that holds kodak/ and the other sets")
    parser.add_argument("--address", help="HOST:PORT of a running daemon; else one is started")
    parser.add_argument("--build", type=Path, default=BENCH.parent / "build")
    parser.add_argument("--backend", choices=["auto", "cuda", "cpu"], default="auto")
    parser.add_argument("--jobs", type=int, default=CORES, help="how many images at a time")


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add_daemon_options(parser)
    parser.add_argument("--only", nargs="+", choices=[*cases.SETS, "speed"])
    parser.add_argument("--part", choices=PARTS, default=PARTS[0], help="of the random sets")
    parser.add_argument("--count", type=int, default=24, help="of images in each random set")
    parser.add_argument("--first", type=int, default=0, help="the seed of the first of them")
    parser.add_argument("--step", default="deblur", help="what to run in place of deblur")
    parser.add_argument("--quick", action="store_true", help="deblur alone, and no 12 MP photo")
    parser.add_argument("--each", action="store_true", help="list every image on stderr, as JSON")
    parser.add_argument("--keep", type=Path, help="a folder for each input beside its result")
    arguments = parser.parse_args()
    arguments.only = arguments.only or [*cases.at_hand(arguments.data), "speed"]
    return arguments


@contextlib.contextmanager
def daemon(arguments: argparse.Namespace) -> Iterator[str]:
    if arguments.address:
        yield arguments.address
        return
    build, backend = arguments.build.resolve(), arguments.backend
    options = Options(build, backend, None, quick=False, peers=False, only="", scratch=build)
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
    sys.stdout.flush()


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")


def print_calibration(rows: list[Row]) -> None:
    """Of the images that were changed. One with no blur never counts as better."""
    print_header(
        "Route", "Confidence", "Images", "Mean", "Better", "Worse", "With no blur", "Least gain"
    )
    for route, (low, high) in itertools.product(["shake", "gentle"], CONFIDENCES):
        each = [
            row
            for row in rows
            if row.findings.get("applied")
            and (row.findings["blur"] == "shake") == (route == "shake")
            and low <= row.findings["confidence"] <= high
        ]
        if each:
            gains = [row.after - row.before for row in each if row.before is not None]
            mean = statistics.mean(row.findings["confidence"] for row in each)
            better = sum(gain > 0 for gain in gains)
            counts = better, len(gains) - better, len(each) - len(gains)
            print_row(route, f"{low} to {high}", len(each), mean, *counts, min(gains, default=""))


def print_quality(address: str, arguments: argparse.Namespace) -> None:
    names = [name for name in arguments.only if name in cases.SETS]
    if not names:
        return
    print_header("Set", "Step", "Mean dB", "Worst dB", "Mean gain", "Least gain", "Applied")
    jobs = [
        (recipe, step)
        for name in names
        for step in [arguments.step, *OTHER_STEPS * (name in COMPARED and not arguments.quick)]
        for recipe in cases.recipes(
            arguments.data, name, arguments.part, arguments.count, arguments.first
        )
    ]
    drawn: list[Row] = []
    rows = measure_all(address, jobs, arguments.jobs, arguments.keep)
    for (name, step), group in itertools.groupby(rows, lambda row: (row.set, row.step)):
        each = list(group)
        drawn += each * (name in cases.MAKERS)
        for row in each if arguments.each else []:
            print(json.dumps(dataclasses.asdict(row)), file=sys.stderr)
        after = [row.after for row in each]
        gains = [row.after - row.before for row in each if row.before is not None]
        gain = (statistics.mean(gains), min(gains)) if gains else ("", "")
        applied = f"{sum(row.findings.get('applied', True) for row in each)} of {len(each)}"
        print_row(name, f"`{step}`", statistics.mean(after), min(after), *gain, applied)
    if drawn:
        print_calibration(drawn)


def print_speed(address: str, arguments: argparse.Namespace) -> None:
    data = arguments.data
    images = [cases.large(data, 1920, 1080, side) for side in (0, 31, 91)]
    if not arguments.quick:
        images += [cases.large(data, 4000, 3000, side) for side in (0, 61)]
    steps = ["deblur", "psf"]
    print_header("Compute time, ms", *(f"`{step}`" for step in steps), "Applied")
    for case in images:
        runs = [[client.run(address, step, case.file) for _ in range(REPEATS)] for step in steps]
        times = (round(statistics.median(run.compute_ms for run in each)) for each in runs)
        print_row(case.name, *times, runs[0][0].findings["applied"])


def main() -> int:
    arguments = parse()
    try:
        with daemon(arguments) as address:
            if "speed" in arguments.only:
                print_speed(address, arguments)
            print_quality(address, arguments)
    except Failure as failure:
        print(f"run-deblur: {failure}", file=sys.stderr)
        return 1
    return 0
