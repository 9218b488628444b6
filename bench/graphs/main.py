"""Times both strategies of each graph algorithm, then the serial baselines, and compares answers.

Fovea runs first, alone. The baselines then run side by side, on half of the cores.
"""

import argparse
import os
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from .baselines import STRATEGIES, Row, keep_freed_memory, measure

ROOT = Path(__file__).resolve().parents[2]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="with FOVEA_BENCH=ON")
    parser.add_argument("--backend", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--scale", type=int, default=22, help="of the R-MAT graph")
    parser.add_argument(
        "--side", type=int, default=2048, help="of the roads; scales the chain and the star too"
    )
    parser.add_argument(
        "--memory", type=int, metavar="EDGES", help="only the peak memory for so many edges"
    )
    return parser.parse_args()


def run_timer(options: argparse.Namespace, *settings: str) -> list[Row]:
    module = "cpu" if options.backend == "cpu" else options.build / "fovea-cuda.so"
    command = [options.build / "bench-graphs", module, *settings]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    device, *lines = output.splitlines()
    print(f"On {device.removeprefix('# ')}:\n")
    return [dict(word.split("=") for word in line.split()) for line in lines]


def print_table(head: list[str], rows: list[list[str]]) -> None:
    for cells in head, ["---"] * len(head), *rows:
        print(f"| {' | '.join(cells)} |")
    print()


def figure(value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def cells_of(row: Row, baseline: float) -> list[str]:
    times = [figure(float(row[name])) for name in ("build", *STRATEGIES)]
    gain = f"{figure(baseline / float(row['auto']))}×"
    return [f"`{row['algorithm']}`", *times, row["auto_rounds"], figure(baseline), gain]


def compare_times(options: argparse.Namespace) -> int:
    workers = max(len(os.sched_getaffinity(0)) // 2, 1)
    pool = ProcessPoolExecutor(workers, initializer=keep_freed_memory)
    with tempfile.TemporaryDirectory() as folder, pool:
        rows = run_timer(options, f"scale={options.scale}", f"side={options.side}", f"out={folder}")
        results = list(zip(rows, pool.map(partial(measure, Path(folder)), rows), strict=True))
    head = ["Build", *STRATEGIES, "Rounds (topology+data)", "Serial", "Gain"]
    for graph in dict.fromkeys(row["graph"] for row in rows):
        own = [(row, baseline) for row, (baseline, _) in results if row["graph"] == graph]
        sizes = f"{int(own[0][0]['vertices']):,} vertices, {int(own[0][0]['edges']):,} edges"
        print_table([f"{graph}: {sizes}", *head], [cells_of(*pair) for pair in own])
    wrong = [(row, names) for row, (_, names) in results if names]
    for row, names in wrong:
        print(f"WRONG: {row['algorithm']} on {row['graph']}, by {' and '.join(names)}")
    if not wrong:
        print("Every answer equals its baseline's. Times are in milliseconds.")
    return 1 if wrong else 0


def report_memory(options: argparse.Namespace) -> int:
    rows = run_timer(options, f"memory={options.memory}")
    print_table(
        [f"{options.memory:,} edges", "Planned, GB", "Peak, GB", "Build and run, ms"],
        [
            [
                f"`{row['algorithm']}`",
                *(figure(int(row[name]) / 1e9) for name in ("planned", "peak")),
                figure(float(row["total"])),
            ]
            for row in rows
        ],
    )
    return 0


def main() -> int:
    options = parse_options()
    return report_memory(options) if options.memory else compare_times(options)
