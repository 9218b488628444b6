"""The command line of bench/run."""

import argparse
import re
import signal
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from . import batches, catalog, fourier, kernels, pictures, requests, service, tables
from .options import BENCH, CORES, Options
from .report import Report

SECTIONS = {
    "kernels": kernels.run,
    "fourier": fourier.run,
    "catalog": catalog.run,
    "requests": requests.run,
    "batches": batches.run,
    "service": service.run,
}


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description="Measures Fovea beside its peers, prints Markdown and writes SECTION.json.",
        epilog="The exit status is 1 if a measurement failed. A missed target is no failure.",
    )
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)} (default: all)")
    add("--quick", action="store_true", help="shorter runs, for rough figures")
    add("--no-peers", action="store_true", help="measure Fovea alone")
    add("--only", default="", metavar="REGEX", help="only the rows whose keys match")
    add("--out", type=Path, metavar="DIR", help="for the JSON (default: BUILD/results)")
    add("--build", type=Path, default=BENCH.parent / "build", metavar="DIR", help="the programs")
    add("--photos", type=Path, metavar="DIR", help="for the mosaics (default: scikit-image's)")
    add("--backend", choices=["cuda", "cpu"], help="default: cuda, if built and there is a driver")
    add("--write-pictures", action="store_true", help="only write the pictures into --out")
    arguments = parser.parse_intermixed_args()
    for name in set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {name!r}; choose from {', '.join(SECTIONS)}")
    if arguments.photos and not arguments.photos.is_dir():
        parser.error(f"--photos: {arguments.photos} is not a folder")
    try:
        re.compile(arguments.only)
    except re.error as error:
        parser.error(f"--only: {error}")
    return arguments


def _backend(build: Path) -> str:
    usable = (build / "fovea-cuda.so").exists() and Path("/dev/nvidiactl").exists()
    return "cuda" if usable else "cpu"


def _about(section: str, options: Options) -> dict[str, Any]:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {
        "section": section,
        "quick": options.quick,
        **({} if options.peers else {"peers": False}),
        **({"only": options.only} if options.only else {}),
        "backend": options.backend,
        "cpu": f"{CORES} cores of {model[1] if model else 'an unnamed CPU'}",
        "photos": options.photos.name if options.photos else "scikit-image",
    }


def _run_section(section: str, options: Options, out: Path) -> Report:
    print(f"## {section}", flush=True)
    start = time.monotonic()
    report = Report(out / f"{section}.json", _about(section, options))
    with report.attempt(section):
        SECTIONS[section](options, report)
    report.about["seconds"] = round(time.monotonic() - start)
    report.save()
    print(f"\n{'; '.join(f'{key}: {value}' for key, value in report.about.items())}\n", flush=True)
    return report


def main() -> int:
    arguments = _arguments()
    build = arguments.build.resolve()
    out = arguments.out or build / "results"
    out.mkdir(parents=True, exist_ok=True)
    if arguments.write_pictures:
        pictures.write_all(arguments.photos, out)
        return 0

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that the children are stopped
    with tempfile.TemporaryDirectory(prefix="fovea-bench-") as scratch:
        options = Options(
            build=build,
            backend=arguments.backend or _backend(build),
            photos=arguments.photos,
            quick=arguments.quick,
            peers=not arguments.no_peers,
            only=arguments.only,
            scratch=Path(scratch),
        )
        reports = [_run_section(name, options, out) for name in arguments.sections or SECTIONS]

    scores = {key: value for report in reports for key, value in report.scores.items()}
    if scores:
        print(f"## Targets\n\n{tables.markdown('targets', tables.verdicts(scores))}")
    failures = sum(len(report.problems) for report in reports)
    if failures:
        print(f"\nMeasurements that failed: {failures}")
    return 1 if failures else 0
