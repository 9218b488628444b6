"""Fits the models behind deblur's decisions, and writes ops/deblur/verdict/weights.c. Run it again
whenever the estimate or the evidence changes."""

import argparse
import itertools
import sys
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy import special
from suite.options import BENCH, Failure
from suite.pictures import Array

from . import cases, model, synthetic
from .evidence import EVIDENCE, gather
from .features import BETTER, INPUTS, SURVEY, TRUST, USED, VETOES
from .main import add_daemon_options, daemon
from .measure import workers
from .model import Model, cross_entropy
from .scenes import PARTS

WEIGHTS = BENCH.parent / "ops/deblur/verdict/weights.c"
HEAD = """/* Written by bench/fit-deblur. */
#include "ops/deblur/verdict/model.h"

/* clang-format off */
"""

SHAKEN = {"levin", "koehler", "realblur", *(maker.__name__ for maker in synthetic.SHAKEN)}
MOVED = {"moving", "subject"}
DEFOCUSED = {"defocus", "lens"}
BLURRED = SHAKEN | MOVED | DEFOCUSED
SLIGHT = {"realblur", "mild", "dim", "native", "shallow", "phone"}
SEEN = PARTS[:2]
REAL = ["levin", *cases.PAIRED, "harmed"]

# More of the sets that are hardest to tell apart, and fewer of the plain ones.
CASES_PER_ROUND = dict.fromkeys(["camera", "crisp", "native", "phone", "shake"], 2.0)
CASES_PER_ROUND |= dict.fromkeys(["text", "lens", "dim", "mild"], 1.5)
CASES_PER_ROUND |= dict.fromkeys(["pattern", "screenshot", "drawing", "long", "koehler"], 0.6)
CASES_PER_ROUND |= dict.fromkeys(["levin", "defocus", "harmed", "specimen"], 0.5)
CASES_PER_ROUND["moving"] = 0.2

CHECKS_AND_DECAY = {
    "trust": (4, 2e-3),
    "sharp": (3, 2e-3),
    "gentle": (4, 3e-3),
    "better": (2, 6e-3),
    "veto": (1, 3e-3),
}
REAL_WEIGHT = 3  # of a real photo, over a synthetic one

# In dB. A slight gain is as often luck as a right PSF, and teaches a model to trust the wrong ones.
# Real pairs differ by their noise too, so that less can be gained in them.
CLEAR_GAIN = 1.0
CLEAR_REAL_GAIN = 0.3
HARM = 0.3
HARM_WEIGHT = 5

# For the gentle route: the weights of the blurs that it is meant for, and of images with none.
MEANT_WEIGHT = 4
UNBLURRED_WEIGHT = 3

# Two checks are set, not fitted. One fails where detail is left that the PSF would have removed,
# unless a clipped light explains it: a small sharp part weighs little in dB and much to the eye.
SHARP_DETAIL = {"misfit": -10, "around_misfit": -7, "around_clipped": 300}
SHARP_DETAIL |= {"softening": -8, "second_loss": 8}  # a blur takes more from what is sharp
SHARP_DETAIL_BIAS = 13
# The other fails where the quarters do as well with the PSF turned, as under a lens's blur. Few
# cases show how that can mislead the rest.
DIRECTED = {"mean_turned": 3}
DIRECTED_BIAS = 2

# As in ops/deblur/verdict/confidence.c and its header.
FULL_TRUST = 0.95
LEAST_CONFIDENCE = 0.5
NEARLY_PASSED = 0.8 * LEAST_CONFIDENCE

# From cases: a model's inputs, labels and weights.
Task = Callable[[Array], tuple[Array, Array, Array]]


def _column(rows: Array, field: str) -> Array:
    return rows[field].astype(float)


def _among(rows: Array, sets: set[str]) -> Array:
    return np.isin(rows["set"], list(sets))


def _weights(rows: Array) -> Array:
    return np.where(_among(rows, set(REAL)), REAL_WEIGHT, 1.0)


def _gains(errors: Array) -> Array:
    return np.asarray(-10 * np.log10(errors + 1e-9))


def cell_inputs(rows: Array) -> Array:
    cells, whole = _column(rows, "cells"), _column(rows, "whole")[:, None, : -len(SURVEY)]
    inputs = np.dstack([cells, whole.repeat(cells.shape[1], axis=1)])
    return inputs.reshape(-1, inputs.shape[2])


class Blends:
    """The error of each case, for any trust in its cells."""

    def __init__(self, rows: Array) -> None:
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


def sharp_task(rows: Array) -> tuple[Array, Array, Array]:
    """It need not tell a shake too slight to undo, or an image that is soft all over."""
    survey, is_shaken = _column(rows, "whole")[:, -len(SURVEY) :], _among(rows, SHAKEN)
    is_sharp = ~_among(rows, BLURRED) & (survey[:, SURVEY.index("tile_90")] > 1.1)
    is_plain = ~_among(rows, SLIGHT) | (_gains(_column(rows, "shake_error")) > 0.5)
    weights = is_sharp * (0.5 + 2 * _among(rows, {"crisp", "camera"})) + is_shaken * is_plain * 2
    return survey, is_sharp, weights + 0.5 * _among(rows, DEFOCUSED)


def blended(trust: Model, rows: Array) -> tuple[Array, Array]:
    """For each case: the inputs that BETTER names, and the gain of its blend."""
    blends, shares = Blends(rows), trust(cell_inputs(rows))
    inputs = np.column_stack([_column(rows, "whole"), blends.mean_trust(shares)])
    return inputs, _gains(blends.errors(np.minimum(shares / FULL_TRUST, 1)))


def better_task(trust: Model, rows: Array) -> tuple[Array, Array, Array]:
    """Harm counts most, and then large gains."""
    inputs, gains = blended(trust, rows)
    clear = np.where(_among(rows, set(cases.PAIRED)), CLEAR_REAL_GAIN, CLEAR_GAIN)
    better = special.expit(2 * (gains / clear - 1)) * _among(rows, SHAKEN | MOVED)
    stakes = np.where(gains < -HARM, HARM_WEIGHT, np.clip(gains / clear / 3, 1, 3))
    return inputs, better, _weights(rows) * stakes


def gentle_task(trust: Model, better: Model, rows: Array) -> tuple[Array, Array, Array]:
    """Of the cases that come so far. Each counts by what is at stake in it."""
    rows = rows[~rows["is_ruled_out"] & (better(blended(trust, rows)[0]) < LEAST_CONFIDENCE)]
    gains, is_blurred = _gains(_column(rows, "gentle_error")), _among(rows, BLURRED)
    stakes = np.clip(np.abs(gains) / 0.2, 0.3, 2)
    stakes *= np.where(_among(rows, DEFOCUSED | {"realblur"}) & (gains > 0), MEANT_WEIGHT, 1)
    stakes = np.where(gains < -HARM, 2 * HARM_WEIGHT, stakes)
    stakes = np.where(is_blurred, stakes, UNBLURRED_WEIGHT)
    return _column(rows, "whole"), is_blurred & (gains > 0), _weights(rows) * stakes


def _used(name: str) -> Array:
    return np.isin(INPUTS[name], USED[name])


def fit_trust(rows: Array) -> Model:
    used = _used("trust")
    trust = model.fit(cell_inputs(rows), used, Blends(rows).loss, *CHECKS_AND_DECAY["trust"])
    return trust.with_check(SHARP_DETAIL_BIAS, [SHARP_DETAIL.get(name, 0) for name in TRUST])


def fit_chance(name: str, task: Task, first: Array, second: Array) -> Model:
    """To both parts. It is calibrated by how a fit to each does on the photos of the other."""
    used = _used(name)

    def fitted(rows: Array) -> Model:
        inputs, *answers = task(rows)
        return model.fit(inputs, used, cross_entropy(*answers), *CHECKS_AND_DECAY[name])

    trials = []
    for seen, unseen in (first, second), (second, first):
        inputs, *answers = task(unseen)
        trials.append((fitted(seen), inputs, cross_entropy(*answers)))
    return model.calibrated(fitted(np.concatenate([first, second])), trials)


def with_vetoes(better: Model, trust: Model, rows: Array) -> Model:
    """Each is fitted to tell the losses from the gains, among the cases that might pass."""
    inputs, gains = blended(trust, rows)
    passes = better(inputs) > NEARLY_PASSED
    gained = ((gains > 0) & _among(rows, BLURRED))[passes]
    loss = cross_entropy(gained, _weights(rows[passes]))
    for names in VETOES:
        veto = model.fit(inputs[passes], np.isin(BETTER, names), loss, *CHECKS_AND_DECAY["veto"])
        better = better.with_check(veto.biases[0], veto.weights[:, 0].tolist())
    return better


def fit_all(tune: Array, calibrate: Array) -> dict[str, Model]:
    both = np.concatenate([tune, calibrate])
    trust = fit_trust(both)
    better = fit_chance("better", partial(better_task, trust), tune, calibrate)
    better = better.with_check(DIRECTED_BIAS, [DIRECTED.get(name, 0) for name in BETTER])
    better = with_vetoes(better, trust, both)
    return {
        "trust": trust,
        "sharp": fit_chance("sharp", sharp_task, tune, calibrate),
        "gentle": fit_chance("gentle", partial(gentle_task, trust, better), tune, calibrate),
        "better": better,
    }


def jobs(data: Path, rounds: range) -> Iterator[tuple[cases.Recipe, int]]:
    """Each round has cases of every set. Every third real photo belongs to a part, and serves again
    and again, varied."""
    names = [name for name in cases.at_hand(data) if name in cases.MAKERS or name in REAL]
    for number, name in itertools.product(rounds, names):
        part, each = SEEN[number % len(SEEN)], CASES_PER_ROUND.get(name, 1)
        for index in range(int(number * each), int((number + 1) * each)):
            if name in cases.MAKERS:
                yield cases.Recipe(data, name, index, part), 0
            elif own := cases.recipes(data, name, part, 0)[PARTS.index(part) :: len(PARTS)]:
                yield own[zlib.crc32(str(index).encode()) % len(own)], index


def collect(arguments: argparse.Namespace) -> None:
    """Writes as it goes, so a run that is cut short loses nothing."""
    rounds = range(arguments.first, arguments.first + arguments.rounds)
    todo = jobs(arguments.data, rounds)
    with (
        daemon(arguments) as address,
        workers(arguments.jobs) as pool,
        arguments.file.open("wb", buffering=0) as file,
    ):
        for case in pool.map(partial(gather, address), todo):
            file.write(case.tobytes())


def fit(arguments: argparse.Namespace) -> None:
    rows = np.concatenate([np.fromfile(file, EVIDENCE) for file in arguments.files])
    tune, calibrate = (rows[rows["part"] == part] for part in SEEN)
    if not (tune.size and calibrate.size):
        raise Failure("the files hold too few cases: collect two rounds or more")
    models = fit_all(tune, calibrate)
    WEIGHTS.write_text("\n".join([HEAD, *(each.as_c(name) for name, each in models.items())]))
    print(f"Fitted to {tune.size + calibrate.size} cases")


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    first = commands.add_parser("collect", help="runs a daemon on cases, and writes the evidence")
    first.set_defaults(command=collect)
    add_daemon_options(first)
    first.add_argument("file", type=Path)
    first.add_argument("--rounds", type=int, default=200, help="each has about 35 cases")
    first.add_argument("--first", type=int, default=0, help="the round at which to go on")
    second = commands.add_parser("fit", help="fits the models to such files")
    second.set_defaults(command=fit)
    second.add_argument("files", type=Path, nargs="+")
    return parser.parse_args()


def main() -> int:
    arguments = parse()
    try:
        arguments.command(arguments)
    except (Failure, OSError) as failure:
        print(f"fit-deblur: {failure}", file=sys.stderr)
        return 1
    return 0
