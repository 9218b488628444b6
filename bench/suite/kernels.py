"""The section `kernels`: single steps on a picture that is already on the device."""

import re
from contextlib import ExitStack
from typing import NamedTuple

import cv2
import numpy as np

from . import pictures
from .kernel_rows import PSF, ROWS, KernelRow
from .options import Failure, Options
from .pictures import SIZES, Array
from .references import check
from .report import Report
from .targets import TARGETS
from .timers import Timer, start_timers

PHONE_SIZE = (4032, 3024)


def _pictures(options: Options) -> dict[str, Array]:
    photo = pictures.mosaic(options.photos, SIZES["4k"])
    blurred = cv2.filter2D(pictures.mosaic(options.photos, SIZES["hd"]), -1, PSF)
    phone = pictures.mosaic(options.photos, PHONE_SIZE)
    return {"4k": photo, "mask": pictures.mask(photo), "blurred": blurred, "12mp": phone}


class Timing(NamedTuple):
    ms: float
    result_bytes: int


class Kernels:
    def __init__(self, options: Options, report: Report, timers: dict[str, Timer]) -> None:
        self.options, self.report, self.timers = options, report, timers
        self.pictures = _pictures(options)
        self.copy_ms_per_byte: float | None = None
        for name, picture in self.pictures.items():
            np.save(options.scratch / f"{name}.npy", picture)

    def measure(self, row: KernelRow) -> None:
        picture = self.pictures[row.picture]
        reference = row.reference(picture)
        for name, part in row.parts.items():
            np.save(self.options.scratch / f"{name}.npy", part)

        floats = self._time("Fovea", row.steps, row, reference, floats=True)
        ours = floats if row.only_floats else self._time("Fovea", row.steps, row, reference)
        peers = self._time_peers(row, reference)
        peer = min(peers, key=peers.__getitem__, default=None)
        if peer and row.key == "copy":
            self.copy_ms_per_byte = peers[peer] / (2 * picture.nbytes)

        if ours and f"ms/{row.key}" in TARGETS:
            self.report.score(f"ms/{row.key}", ours.ms)
        ratios = {}
        if ours and peer:
            ratios["kernel"] = peers[peer] / ours.ms
        if ours and self.copy_ms_per_byte and f"copies/{row.key}" in TARGETS:
            touched = picture.nbytes + ours.result_bytes
            ratios["copies"] = ours.ms / (self.copy_ms_per_byte * touched)
        for kind, ratio in ratios.items():
            if f"{kind}/{row.key}" in TARGETS:
                self.report.score(f"{kind}/{row.key}", ratio)
        self.report.row(
            "kernels",
            key=row.key,
            name=row.name,
            ms=ours and ours.ms,
            float_ms=floats and floats.ms,
            peer=peer,
            peer_ms=peer and peers[peer],
            lead=ratios.get("kernel"),
            copies=ratios.get("copies"),
            routines=peers,
        )

    def _time_peers(self, row: KernelRow, reference: Array) -> dict[str, float]:
        tasks: list[tuple[str, str, Array | None]] = [
            *(("NPP", task, reference) for task in row.npp),
            *(("NPP", task, None) for task in row.unlike),
            *(("CuPy", task, reference) for task in row.cupy),
        ]
        times = {}
        for peer, task, expected in tasks:
            if timing := self._time(peer, task, row, expected):
                mark = " †" if expected is None else ""
                times[f"{peer} {task.partition(':')[0]}{mark}"] = timing.ms
        return times

    def _time(
        self, who: str, task: str, row: KernelRow, expected: Array | None, floats: bool = False
    ) -> Timing | None:
        """A wrong picture has no time."""
        if who not in self.timers:
            return None
        scratch, form = self.options.scratch, ["float"] if floats else []
        parts = [f"{name}={scratch / name}.npy" for name in row.parts]
        with self.report.attempt(" ".join([f"{row.name}, {who}", task, *form])):
            ms, result = self.timers[who].time(
                [task, f"{scratch / row.picture}.npy", *form, *parts]
            )
            try:
                if expected is not None:
                    check(result, expected, row.tolerance)
            except Failure as failure:
                raise Failure(f"{failure}, in {ms:.3g} ms") from None
            return Timing(ms, result.nbytes)
        return None


def run(options: Options, report: Report) -> None:
    names = ["Fovea", "NPP", "CuPy"] if options.peers and options.on_gpu else ["Fovea"]
    with ExitStack() as stack:
        kernels = Kernels(options, report, start_timers(names, options, report, stack))
        for row in ROWS:
            if row.key == "copy" or re.search(options.only, row.key):
                with report.attempt(row.name):
                    kernels.measure(row)
