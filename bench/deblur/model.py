"""The models of ops/deblur/verdict/model.h: fitting them, and writing them as C."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special
from suite.pictures import Array

# From a model's chances: a loss, and its slope by each of them.
Loss = Callable[[Array], tuple[float, Array]]

SURE = 1e-7  # no chance comes nearer to 0 or 1


@dataclass(frozen=True)
class Model:
    weights: Array  # a row for each input, and a column for each check
    biases: Array

    def checks(self, inputs: Array) -> Array:
        return np.asarray(special.expit(inputs @ self.weights + self.biases))

    def __call__(self, inputs: Array) -> Array:
        return np.asarray(self.checks(inputs).prod(axis=1).clip(SURE, 1 - SURE))

    def with_check(self, bias: float, weights: Sequence[float]) -> "Model":
        return Model(np.column_stack([self.weights, weights]), np.append(self.biases, bias))

    def as_c(self, name: str) -> str:
        checks = np.vstack([self.biases, self.weights]).T
        rows = [" ".join(f"{w:#.4g}f," if w else "0," for w in check) for check in checks]
        body = "\n\n".join(textwrap.indent(textwrap.fill(row, 96), "    ") for row in rows)
        inputs, count = self.weights.shape
        return (
            f"static const float {name}[] = {{\n{body}\n}};\n"
            f"const FvModel fv_{name}_model = {{{inputs}, {count}, {name}}};\n"
        )


def cross_entropy(labels: Array, weights: Array) -> Loss:
    """A label may lie between 0 and 1."""
    yes = weights / weights.sum() * labels
    no = weights / weights.sum() - yes

    def loss(chances: Array) -> tuple[float, Array]:
        value = yes @ np.log(chances) + no @ np.log1p(-chances)
        return -float(value), no / (1 - chances) - yes / chances

    return loss


def fit(inputs: Array, used: Array, loss: Loss, checks: int, decay: float) -> Model:
    """Inputs that are not `used` get no weight."""
    center, spread = inputs.mean(axis=0), inputs.std(axis=0) + 1e-6
    standard = ((inputs - center) / spread)[:, used]

    def unpack(flat: Array) -> Model:
        return Model(flat[checks:].reshape(-1, checks), flat[:checks])

    def objective(flat: Array) -> tuple[float, Array]:
        model = unpack(flat)
        each = model.checks(standard)
        chances = each.prod(axis=1).clip(SURE, 1 - SURE)
        value, slopes = loss(chances)
        inner = (slopes * chances)[:, None] * (1 - each)
        pull = standard.T @ inner + decay * model.weights
        return value + decay * np.sum(model.weights**2) / 2, np.append(inner.sum(axis=0), pull)

    start = np.random.default_rng(0).normal(0, 0.2, (standard.shape[1] + 1) * checks)
    start[:checks] += 2
    limit = {"maxiter": 120}
    best = unpack(optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=limit).x)
    weights = np.zeros((len(used), checks))
    weights[used] = best.weights / spread[used, None]
    return Model(weights, best.biases - center @ weights)


def calibrated(model: Model, trials: Sequence[tuple[Model, Array, Loss]]) -> Model:
    """With all its log odds scaled and shifted alike (Platt, 1999), by what suits like models on
    the inputs that they were not fitted to."""

    def adjusted(each: Model, by: Array) -> Model:
        return Model(by[0] * each.weights, by[0] * each.biases + by[1])

    def total(by: Array) -> float:
        return sum(loss(adjusted(each, by)(inputs))[0] for each, inputs, loss in trials)

    return adjusted(model, optimize.minimize(total, [1, 0]).x)
