"""Fits the models behind deblur's decisions, and writes ops/deblur/weights.c. Run it again whenever
the estimate or the evidence changes."""

import argparse
import itertools
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from suite.options import BENCH, Failure
from suite.pictures import Array

from . import cases, model, synthetic
from .evidence import Evidence, gather
from .features import BETTER, SURVEY, TRUST, USED
from .main import add_daemon_options, daemon, print_header, print_row
from .measure import workers
from .model import Model, cross_entropy
from .scenes import PARTS

WEIGHTS = BENCH.parent / "ops/deblur/weights.c"
HEAD = """/* Written by bench/fit-deblur. */
#include "ops/deblur/model.h"

/* clang-format off */
"""

SHAKEN = {"levin", "koehler", "realblur", *(maker.__name__ for maker in synthetic.SHAKEN)}
MOVED = {"moving", "subject"}
DEFOCUSED = {"defocus", "lens"}
BLURRED = SHAKEN | MOVED | DEFOCUSED
SLIGHT = {"realblur", "mild", "dim", "native"}
REAL = ["levin", *cases.PAIRED, "harmed"]

CHECKS_AND_DECAY = {
    "trust": (4, 2e-3),
    "sharp": (3, 2e-3),
    "gentle": (3, 6e-3),
    "better": (2, 2e-3),
}
REAL_WEIGHT = 2  # of a real photo, over a synthetic one
LEAST_GAIN = 0.05  # dB, to count as better
HARM = 0.5  # dB

# One check is set, not fitted, since a small sharp part weighs little in dB and much to the eye. It
# fails where detail is left that the PSF would have removed, unless a clipped light explains it.
SHARP_DETAIL = {"misfit": -10, "around_misfit": -7, "around_clipped": 300}
SHARP_DETAIL_BIAS = 11

# As in ops/deblur/diagnose.c and confidence.c.
SURELY_SHARP = 0.8
ROUND_UNDER = -1
HARMLESS_CHANGE = 0.008
FREEING_ODDS = 1.3
FREEING_POWER = 4
FULL_TRUST = 0.85


def _column(rows: list[Evidence], field: str) -> Array:
    return np.array([getattr(row, field) for row in rows], float)


def _among(rows: list[Evidence], sets: set[str]) -> Array:
    return np.array([row.set in sets for row in rows])


def _weights(rows: list[Evidence]) -> Array:
    return np.where(_among(rows, set(REAL)), REAL_WEIGHT, 1.0)


def _gains(errors: Array) -> Array:
    return np.asarray(-10 * np.log10(errors + 1e-9))


def cell_inputs(rows: list[Evidence]) -> Array:
    cells, whole = _column(rows, "cells"), _column(rows, "whole")[:, None, : -len(SURVEY)]
    inputs = np.dstack([cells, whole.repeat(cells.shape[1], axis=1)])
    return inputs.reshape(-1, inputs.shape[2])


class Blends:
    """The error of each case, for any trust in its cells."""

    def __init__(self, rows: list[Evidence]) -> None:
        self.changes, self.matches = _column(rows, "changes"), _column(rows, "matches")
        self.whole, self.weights = _column(rows, "shake_error"), _weights(rows)
        is_blurred = _among(rows, BLURRED)
        self.floor = np.where(is_blurred, 0, 1)  # no change at all is as good as a slight one
        self.weights *= np.where(is_blurred, 1, 0.2) / self.weights.sum()

    def errors(self, trust: Array) -> Array:
        trust = trust.reshape(self.changes.shape)
        extra = ((trust * trust - 1) * self.changes - 2 * (trust - 1) * self.matches).sum(axis=1)
        return np.asarray(np.maximum(self.whole + extra + self.floor, self.whole / 1000))

    def loss(self, trust: Array) -> tuple[float, Array]:
        """The mean loss in dB, but for a factor."""
        trust = trust.reshape(self.changes.shape)
        errors = self.errors(trust)
        slopes = 2 * (trust * self.changes - self.matches)
        slopes *= (self.weights / errors)[:, None]
        return float(self.weights @ np.log(errors)), slopes.ravel()

    def mean_trust(self, trust: Array) -> Array:
        return np.asarray(
            np.sqrt(np.average(trust.reshape(self.changes.shape) ** 2, 1, self.changes + 1e-9))
        )


def sharp_task(rows: list[Evidence]) -> tuple[Array, Array, Array]:
    """Each task gives inputs, labels and weights. This one need not tell a shake too slight to
    undo, or an image that is soft all over."""
    survey, is_shaken = _column(rows, "survey"), _among(rows, SHAKEN)
    is_sharp = ~_among(rows, BLURRED) & (survey[:, SURVEY.index("tile_90")] > 1.1)
    is_plain = ~_among(rows, SLIGHT) | (_gains(_column(rows, "shake_error")) > 0.5)
    weights = is_sharp * (0.5 + 2 * _among(rows, {"crisp", "camera"})) + is_shaken * is_plain * 2
    return survey, is_sharp, weights + 0.5 * _among(rows, DEFOCUSED)


def gentle_task(rows: list[Evidence]) -> tuple[Array, Array, Array]:
    """Defocus, which few of the sets have, and harm count for more."""
    gains, is_blurred = _gains(_column(rows, "gentle_error")), _among(rows, BLURRED)
    stakes = np.where(_among(rows, DEFOCUSED) | is_blurred & (gains < -HARM), 6, 1)
    return _column(rows, "survey"), is_blurred & (gains > LEAST_GAIN), _weights(rows) * stakes


def _is_round(whole: Array) -> Array:
    shape = whole[:, [BETTER.index("elongation"), BETTER.index("lopsidedness")]]
    return np.asarray(shape.max(axis=1) < ROUND_UNDER)


def better_task(trust: Model, rows: list[Evidence]) -> tuple[Array, Array, Array]:
    blends, shares = Blends(rows), trust(cell_inputs(rows))
    inputs = np.column_stack([_column(rows, "whole"), blends.mean_trust(shares)])
    gains = _gains(blends.errors(shares))
    better = (gains > LEAST_GAIN) & _among(rows, SHAKEN | MOVED)
    stakes = np.where(better, np.clip(gains / 2, 0.7, 3), np.where(gains < -HARM, 2.5, 1))
    return inputs, better, _weights(rows) * stakes * ~_is_round(inputs)


def fit_all(tune: list[Evidence], calibrate: list[Evidence]) -> dict[str, Model]:
    trust = model.fit(
        cell_inputs(tune),
        np.isin(TRUST, USED["trust"]),
        Blends(tune).loss,
        *CHECKS_AND_DECAY["trust"],
    )
    trust = trust.with_check(SHARP_DETAIL_BIAS, [SHARP_DETAIL.get(name, 0) for name in TRUST])
    models = {"trust": trust}
    tasks: dict[str, Callable[[list[Evidence]], tuple[Array, Array, Array]]]
    tasks = {"sharp": sharp_task, "gentle": gentle_task, "better": partial(better_task, trust)}
    for name, task in tasks.items():
        used = np.isin(BETTER if name == "better" else SURVEY, USED[name])
        inputs, *answers = task(tune)
        fitted = model.fit(inputs, used, cross_entropy(*answers), *CHECKS_AND_DECAY[name])
        inputs, *answers = task(calibrate)
        models[name] = model.calibrated(fitted, inputs, cross_entropy(*answers))
    return models


def outcomes(models: dict[str, Model], rows: list[Evidence]) -> tuple[Array, Array, Array]:
    """Much as diagnose.c decides: each case's confidence, gain, and whether the route that
    the confidence is in made it better."""
    survey, gentle_helps, _ = gentle_task(rows)
    whole, shake_helps, _ = better_task(models["trust"], rows)
    shake = models["better"](whole) * (models["sharp"](survey) < SURELY_SHARP) * ~_is_round(whole)
    gentle = models["gentle"](survey)
    is_shake = (shake >= 0.5) | (shake > gentle)
    allowed = HARMLESS_CHANGE * np.maximum(shake / (1 - shake) / FREEING_ODDS, 1) ** FREEING_POWER
    change = whole[:, BETTER.index("trust")] * np.exp(whole[:, BETTER.index("change")])
    trust = models["trust"](cell_inputs(rows)).reshape(len(rows), -1)
    errors = Blends(rows).errors(
        np.minimum(trust / FULL_TRUST, 1) * np.minimum(allowed / change, 1)[:, None]
    )
    gains = _gains(np.where(is_shake, errors, _column(rows, "gentle_error")))
    confidence = np.where(is_shake, shake, gentle)
    return confidence, gains * (confidence >= 0.5), np.where(is_shake, shake_helps, gentle_helps)


def print_calibration(models: dict[str, Model], rows: list[Evidence]) -> None:
    confidence, _, better = outcomes(models, rows)
    print_header("Confidence", "Images", "Mean confidence", "Share that was better")
    for low, high in itertools.pairwise([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1]):
        inside = (low <= confidence) & (confidence <= high)
        if inside.any():
            print_row(
                f"{low} to {high}", inside.sum(), confidence[inside].mean(), better[inside].mean()
            )


def jobs(data: Path, part: str, count: int) -> list[tuple[cases.Recipe, int]]:
    """Every third real photo belongs to a part, and is varied until there are enough."""
    found = []
    for name in cases.at_hand(data):
        recipes = cases.recipes(data, name, part, count)
        if name in cases.MAKERS:
            found += [(recipe, 0) for recipe in recipes]
        elif name in REAL and (own := recipes[PARTS.index(part) :: len(PARTS)]):
            found += [(own[index % len(own)], index // len(own)) for index in range(count)]
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_daemon_options(parser)
    parser.add_argument("--count", type=int, default=60, help="of images in each part of each set")
    arguments = parser.parse_args()
    try:
        with daemon(arguments) as address, workers(arguments.jobs) as pool:
            tune, calibrate, unseen = (
                list(
                    pool.map(partial(gather, address), jobs(arguments.data, part, arguments.count))
                )
                for part in PARTS
            )
    except Failure as failure:
        print(f"fit-deblur: {failure}", file=sys.stderr)
        return 1
    models = fit_all(tune, calibrate)
    write(models)
    print_calibration(models, unseen)
    return 0


def write(models: dict[str, Model]) -> None:
    WEIGHTS.write_text("\n".join([HEAD, *(each.as_c(name) for name, each in models.items())]))
