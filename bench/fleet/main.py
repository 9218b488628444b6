"""The command line of bench/run-fleet."""

import argparse
import json
import shutil
import time
from pathlib import Path
from typing import Any

from suite.options import BENCH, CORES, Failure

from . import figures
from .rig import Setup, physical_cores

SECTIONS = {
    section.__name__: section
    for section in (
        figures.latency,
        figures.scaling,
        figures.memory,
        figures.ceiling,
        figures.mixed,
    )
}


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run-fleet",
        description="Measures a broker and daemons on this machine, and prints Markdown.",
        epilog="The exit status is 1 if a measurement failed. The section mixed needs a GPU.",
    )
    broker = shutil.which("valkey-server") or shutil.which("redis-server")
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)} (default: all)")
    add("--build", type=Path, default=BENCH.parent / "build", metavar="DIR", help="the programs")
    add(
        "--broker", default=broker, metavar="PROGRAM", help="default: valkey-server or redis-server"
    )
    add("--seconds", type=float, default=2, help="of each timed load (default: 2)")
    add("--json", type=Path, metavar="FILE", help="also write the figures there")
    arguments = parser.parse_intermixed_args()
    for name in set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {name!r}; choose from {', '.join(SECTIONS)}")
    if not arguments.broker:
        parser.error("there is neither valkey-server nor redis-server; name one with --broker")
    return arguments


def _print_table(rows: list[dict[str, Any]]) -> None:
    def cell(value: Any) -> str:
        return f"{value:.{2 if value < 100 else 0}f}" if isinstance(value, float) else str(value)

    for cells in [rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)]:
        print("| " + " | ".join(map(cell, cells)) + " |")


def main() -> int:
    arguments = _arguments()
    setup = Setup(arguments.build.resolve(), arguments.broker, arguments.seconds)
    results: dict[str, Any] = {"processors": CORES, "cores": len(physical_cores())}
    print(f"{CORES} processors on {results['cores']} cores")
    failed = False
    for name in arguments.sections or SECTIONS:
        print(f"\n## {name}\n\n{SECTIONS[name].__doc__}\n", flush=True)
        began = time.monotonic()
        try:
            results[name] = list(SECTIONS[name](setup))
            _print_table(results[name])
        except (Failure, OSError) as failure:
            print(f"Failed: {failure}")
            failed = True
        print(f"\n({time.monotonic() - began:.0f} s)", flush=True)
        if arguments.json:
            arguments.json.write_text(json.dumps(results, indent=1) + "\n")
    return int(failed)
