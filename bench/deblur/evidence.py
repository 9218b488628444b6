"""Takes both of deblur's routes on a case, and records the evidence beside what came of each."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from suite.pictures import Array, decode, encode

from . import client
from .cases import MAKERS, Recipe
from .features import CELL, WHOLE
from .measure import opaque
from .optics import Case
from .score import BORDER_SHARE, aligned_psnr, nudged, placed

CELLS = 64  # that are drawn from each image
SHOCK_SHARE = 0.08  # of the cases, whose edges the shock filter predicts
UNHARMED = 10**-3.6  # the mean square change that an image with no blur may take

# One case, as a file of cases holds it. Errors are mean squares, over the input's error
# or over UNHARMED.
EVIDENCE = np.dtype(
    [
        ("set", "U12"),
        ("part", "U12"),
        ("name", "U32"),
        ("is_ruled_out", "?"),  # the gentle route is, whatever its model says
        ("gentle_error", "f4"),
        ("whole", "f2", len(WHOLE)),
        ("shake_error", "f4"),
        ("cells", "f2", (CELLS, 2 * len(CELL))),
        # For each cell that was drawn, and scaled to stand for all: the square of the change, and
        # its product with the change that was wanted. So the error of any blend follows.
        ("changes", "f4", CELLS),
        ("matches", "f4", CELLS),
    ]
)


def _varied(case: Case, random: np.random.Generator) -> Case:
    """Real photos are few, so each serves many times: cut, reduced and turned."""
    pair = [opaque(decode(case.file))] + ([] if case.sharp is None else [case.sharp])
    sides = np.minimum(pair[0].shape[:2], random.integers(230, 800, 2))
    top, left = random.integers(np.subtract(pair[0].shape[:2], sides) + 1)
    zoom = random.uniform(min(256 / sides.min(), 1), 1) if random.random() < 0.5 else 1
    turns = int(random.integers(4))
    for index, image in enumerate(pair):
        cut = np.rot90(image[top : top + sides[0], left : left + sides[1]], turns)
        pair[index] = cv2.resize(cut, None, None, zoom, zoom, cv2.INTER_AREA)
    return replace(case, file=encode(pair[0], "png"), sharp=None if case.sharp is None else pair[1])


def _features(records: list[dict[str, Any]]) -> Array:
    return np.array([record["features"] for record in records], np.float16)


def _floats(image: Array) -> Array:
    return opaque(image).astype(np.float32) / 255


def gather(address: str, job: tuple[Recipe, int]) -> Array:
    """`job` holds which variation of the case to take, of which 0 is the case itself."""
    recipe, variation = job
    random = np.random.default_rng([recipe.index, variation, len(recipe.set)])
    case = _varied(recipe.make(), random) if variation else recipe.make()
    gentle, objections = client.force(address, "gentle", case.file)
    by_shock = recipe.set in MAKERS and random.random() < SHOCK_SHARE
    shake, report = client.force(address, "shake" + ",edges=shock" * by_shock, case.file)
    image, gentle, shake = map(_floats, (decode(case.file), gentle, shake))

    is_moved = recipe.scorer is aligned_psnr
    before = after = image
    if case.sharp is not None and is_moved:
        truth = _floats(case.sharp)
        before, after = (placed(each, truth)[0] for each in (image, shake))
    elif case.sharp is not None:
        truth = _floats(case.sharp)
        before, after = (nudged(each, truth) for each in (image, shake))
    border = int(BORDER_SHARE * min(image.shape[:2])) if is_moved else 8
    grid = report["cell_columns"], len(report["cells"]) // report["cell_columns"]

    def cell_means(first: Array, second: Array) -> Array:
        inner = (first * second)[border:-border, border:-border]
        whole = cv2.copyMakeBorder(inner, border, border, border, border, cv2.BORDER_CONSTANT)
        means = cv2.resize(whole, grid, interpolation=cv2.INTER_AREA)
        return np.asarray(means.reshape(grid[0] * grid[1], -1).mean(axis=1), float)

    def error(result: Array, truth: Array) -> float:
        return float(cell_means(result - truth, result - truth).mean())

    unit = UNHARMED if case.sharp is None else error(image, before)
    changes, matches = (cell_means(shake - image, each - image) for each in (shake, after))
    odds = changes**0.7 + 1e-12
    drawn = random.choice(len(odds), CELLS, p=odds / odds.sum())
    shares = changes[drawn] / odds[drawn] + 1e-12
    scale = changes.mean() / shares.sum() / odds[drawn]
    missed = matches.mean() - matches[drawn] @ scale
    fields = (
        recipe.set,
        recipe.part,
        f"{case.name}/{variation}",
        objections["ruled_out"],
        error(gentle, before) / unit,
        _features(report["whole"])[0],
        error(shake, after) / unit,
        _features(report["cells"])[drawn],
        changes[drawn] * scale / unit,
        (matches[drawn] * scale + missed * shares / shares.sum()) / unit,
    )
    return np.array(fields, EVIDENCE)
