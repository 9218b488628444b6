"""The section `catalog`: every operation beside a peer on the CPU, NPP, and a copy of its bytes."""

import ctypes
import multiprocessing
import re
import time
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np

from . import catalog_pictures, pictures
from .catalog_rows import MEASURES, OPENCV, ROWS, CatalogRow
from .options import CORES, Options
from .pictures import SIZES, Array
from .references import check, inner
from .report import Report
from .targets import CATALOG_COPIES, CATALOG_LEAD
from .timers import Timer, start_timers

PEER_SECONDS = 0.05  # a peer is repeated for so long, and its fastest run counts
PEER_PATIENCE = 40
LONE_SECONDS = 0.3  # unless its first takes this long, it has a second, with its memory at hand

_pictures: dict[str, Array] = {}  # the forked processes inherit them


def _inputs(row: CatalogRow) -> list[Array]:
    return [_pictures[name] for name in (row.picture, *row.parts.values())]


def _time_peer(index: int) -> tuple[float, Array | None]:
    """The milliseconds, and the result where it is to be compared."""
    row = ROWS[index]
    times: list[float] = []
    while sum(times) < (PEER_SECONDS if len(times) > 1 else LONE_SECONDS):
        start = time.perf_counter()
        result = row.peer(*_inputs(row))
        times.append(time.perf_counter() - start)
    return 1e3 * min(times), result if row.tolerance else None


def verdict(lead: float | None, npp_lead: float | None, copies: float | None) -> bool:
    """Far ahead of the CPU and level with NPP, or else nearly as fast as a copy."""
    ahead = (lead or 0) >= CATALOG_LEAD and (npp_lead is None or npp_lead >= 1)
    return ahead or (copies is not None and copies <= CATALOG_COPIES)


class Timing(NamedTuple):
    ms: float
    npp_ms: float | None
    copies: float | None
    result: Array | None  # where it is to be compared


class Catalog:
    def __init__(self, options: Options, report: Report, timers: dict[str, Timer]) -> None:
        self.options, self.report, self.timers = options, report, timers
        for name, picture in _pictures.items():
            np.save(self._path(name), np.atleast_2d(picture))
        copy_ms = self._time_npp(CatalogRow("", "", id, npp=("cudaMemcpy",)))
        self.copy_ms_per_byte = copy_ms and copy_ms / (2 * _pictures["photo"].nbytes)

    def _path(self, name: str) -> str:
        return f"{self.options.scratch / name.replace(' ', '-')}.npy"

    def _words(self, task: str, row: CatalogRow) -> list[str]:
        parts = (f"{part}={self._path(name)}" for part, name in row.parts.items())
        return [task, self._path(row.picture), *parts]

    def _time_npp(self, row: CatalogRow) -> float | None:
        times = []
        for routine in row.npp if "NPP" in self.timers else ():
            with self.report.attempt(f"NPP {routine}"):
                times.append(self.timers["NPP"].time_alone(self._words(routine, row)))
        return min(times, default=None)

    def time(self, row: CatalogRow) -> Timing:
        ms, result = self.timers["Fovea"].time(self._words(row.steps, row))
        touched = sum(picture.nbytes for picture in _inputs(row)) + (
            0 if row.operation in MEASURES else result.nbytes
        )
        copies = self.copy_ms_per_byte and ms / (self.copy_ms_per_byte * touched)
        return Timing(ms, self._time_npp(row), copies, result if row.tolerance else None)


def _report_row(
    report: Report, row: CatalogRow, ours: Timing, peer_ms: float | None, expected: Array | None
) -> None:
    if row.tolerance and ours.result is not None and expected is not None:
        check(ours.result, inner(expected, 64), row.tolerance)
    lead, npp_lead = peer_ms and peer_ms / ours.ms, ours.npp_ms and ours.npp_ms / ours.ms
    report.row(
        "catalog",
        name=f"`{re.sub(r'=[-.0-9]+(:[-.0-9]+){3,}', '=…', row.steps)}`",
        picture=row.picture,
        ms=ours.ms,
        peer=peer_ms and f"{row.library}{'' if row.tolerance else ' †'}",
        peer_ms=peer_ms,
        lead=lead,
        npp_ms=ours.npp_ms,
        copies=ours.copies,
        met=peer_ms and ("yes" if verdict(lead, npp_lead, ours.copies) else "**no**"),
    )


def _keep_freed_memory() -> None:
    """Or a quick peer would spend most of its time on the page faults of its result."""
    mmap_max, trim_threshold = -4, -1
    libc = ctypes.CDLL(None)
    libc.mallopt(mmap_max, 0)
    libc.mallopt(trim_threshold, 2**31 - 1)


def _time_ours(indices: list[int], options: Options, report: Report) -> dict[int, Timing]:
    timings = {}
    with ExitStack() as stack:
        names = ["Fovea", "NPP"] if options.on_gpu else ["Fovea"]
        catalog = Catalog(options, report, start_timers(names, options, report, stack))
        for index in indices:
            with report.attempt(ROWS[index].steps):
                timings[index] = catalog.time(ROWS[index])
    return timings


def run(options: Options, report: Report) -> None:
    """OpenCV and the CPU back end each have the machine to themselves. The other peers use one
    core, so several run side by side, and beside the GPU."""
    _pictures.update(catalog_pictures.made_from(pictures.mosaic(options.photos, SIZES["4k"])))
    indices = [index for index, row in enumerate(ROWS) if re.search(options.only, row.operation)]
    serial = [index for index in indices if options.peers and ROWS[index].library != OPENCV]
    _keep_freed_memory()
    with multiprocessing.get_context("fork").Pool(max(CORES // 2, 1)) as pool:
        futures = {index: pool.apply_async(_time_peer, [index]) for index in reversed(serial)}
        for future in () if options.on_gpu else futures.values():
            future.wait(PEER_PATIENCE)
        ours, peers = _time_ours(indices, options, report), {}
        for index, future in futures.items():
            with report.attempt(f"{ROWS[index].steps}, {ROWS[index].library}"):
                peers[index] = future.get(PEER_PATIENCE)

    for index, timing in ours.items():
        if options.peers and index not in serial:
            with report.attempt(f"{ROWS[index].steps}, {OPENCV}"):
                peers[index] = _time_peer(index)
        with report.attempt(ROWS[index].steps):
            _report_row(report, ROWS[index], timing, *peers.pop(index, (None, None)))
    if options.peers and ours:
        report.score("catalog", sum(row["met"] != "yes" for row in report.tables["catalog"]))
