"""Makes, sends and scores cases, in a pool of processes."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from suite.pictures import Array, decode, encode

from . import client
from .cases import Recipe
from .score import likeness


@dataclass(frozen=True)
class Row:
    set: str
    name: str
    step: str
    before: float | None  # dB; None where `after` is the likeness to the input
    after: float
    ms: float
    findings: dict[str, Any]


def opaque(image: Array) -> Array:
    return image[..., :3] if image.ndim == 3 else image


def measure(address: str, keep: Path | None, job: tuple[Recipe, str]) -> Row:
    recipe, step = job
    case = recipe.make()
    outcome = client.run(
        address, step, case.file, case.psf if step.startswith("deconvolve") else None
    )
    image, result = opaque(decode(case.file)), opaque(outcome.image)
    if keep:
        keep.mkdir(parents=True, exist_ok=True)
        pair = encode(np.hstack([image, result]), "jpeg")
        (keep / f"{recipe.set}-{recipe.index}.jpg").write_bytes(pair)
    if case.sharp is None:
        before, after = None, likeness(result, image)
    else:
        before = recipe.scorer(image, case.sharp)
        after = before if np.array_equal(image, result) else recipe.scorer(result, case.sharp)
    return Row(recipe.set, case.name, step, before, after, outcome.compute_ms, outcome.findings)


def workers(count: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(count, initializer=cv2.setNumThreads, initargs=(1,))


def measure_all(
    address: str, jobs: list[tuple[Recipe, str]], count: int, keep: Path | None = None
) -> Iterator[Row]:
    with workers(count) as pool:
        yield from pool.map(partial(measure, address, keep), jobs)
