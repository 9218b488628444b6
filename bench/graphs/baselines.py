"""The serial baselines. Each gets a ready matrix, and its answer is held against Fovea's."""

import ctypes
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

Array = NDArray[Any]
Row = dict[str, str]

STRATEGIES = ("topology", "data", "auto")
DAMPING, TOLERANCE = 0.85, 1e-10
REPEAT_SECONDS = 8


def keep_freed_memory() -> None:
    """Page faults on each large temporary would take some baselines longer than their work."""
    m_trim_threshold, m_mmap_max = -1, -4
    libc = ctypes.CDLL(None)
    libc.mallopt(m_trim_threshold, -1)
    libc.mallopt(m_mmap_max, 0)


def load(folder: Path, graph: str, directed: bool) -> Any:
    stem = f"{folder}/{graph}.{'directed' if directed else 'undirected'}"
    offsets = np.fromfile(f"{stem}.offsets", np.int32)
    targets = np.fromfile(f"{stem}.targets", np.int32)
    weights = np.ones(len(targets)) if directed else np.fromfile(f"{stem}.weights")
    return sparse.csr_matrix((weights, targets, offsets), shape=(len(offsets) - 1,) * 2)


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    """The least milliseconds of up to three runs, and the result."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < REPEAT_SECONDS:
        began = time.perf_counter()
        result = function(*arguments, **options)
        times.append(time.perf_counter() - began)
    return min(times) * 1e3, result


def by_least_vertex(labels: Array) -> Array:
    _, firsts = np.unique(labels, return_index=True)
    return np.asarray(np.argsort(np.argsort(firsts))[labels])


# A symmetric matrix is searched as a directed one, which spares SciPy a transposition.
def bfs(matrix: Any, source: int) -> tuple[float, Array]:
    milliseconds, (order, parents) = timed(csgraph.breadth_first_order, matrix, source)
    reached = np.zeros(len(parents), bool)
    reached[order] = True
    hops = (parents >= 0).astype(np.int32)
    parents = np.where(parents < 0, source, parents)
    while (parents != source).any():
        hops, parents = hops + hops[parents], parents[parents]
    return milliseconds, np.where(reached, hops, -1)


def sssp(matrix: Any, source: int) -> tuple[float, Array]:
    return timed(csgraph.dijkstra, matrix, indices=source)


def components(matrix: Any, _: int) -> tuple[float, Array]:
    """On a symmetric matrix the strong ones are the same, and SciPy finds those sooner."""
    milliseconds, (_, labels) = timed(csgraph.connected_components, matrix, connection="strong")
    return milliseconds, by_least_vertex(labels)


def power_iteration(inward: Any, degrees: Array) -> Array:
    count = len(degrees)
    stranded, inverse = np.flatnonzero(degrees == 0), 1 / np.maximum(degrees, 1)
    ranks = np.full(count, 1 / count)
    while True:
        base = (1 - DAMPING + DAMPING * ranks[stranded].sum()) / count
        before, ranks = ranks, base + DAMPING * (inward @ (ranks * inverse))
        if np.abs(ranks - before).sum() < TOLERANCE:
            return np.asarray(ranks)


def pagerank(matrix: Any, _: int) -> tuple[float, Array]:
    return timed(power_iteration, matrix.T, np.diff(matrix.indptr))


def mst(matrix: Any, _: int) -> tuple[float, Array]:
    """All minimum forests have the same weights, whichever edges they take."""
    upper = sparse.triu(matrix, format="csr")
    milliseconds, tree = timed(csgraph.minimum_spanning_tree, upper)
    return milliseconds, np.sort(tree.data)


BASELINES = {
    "bfs": bfs,
    "sssp": sssp,
    "components": components,
    "scc": components,
    "pagerank": pagerank,
    "mst": mst,
}


def agrees(algorithm: str, answer: Array, expected: Array) -> bool:
    if algorithm == "pagerank":
        return bool(np.abs(answer - expected).sum() < 10 * TOLERANCE)
    return np.array_equal(np.sort(answer) if algorithm == "mst" else answer, expected)


def measure(folder: Path, row: Row) -> tuple[float, list[str]]:
    """The baseline's milliseconds, and the strategies whose answers differ from its."""
    graph, algorithm = row["graph"], row["algorithm"]
    if algorithm == "color":
        milliseconds = float(row["serial"])
        expected = np.fromfile(folder / f"{graph}.color.serial", np.int32)
    else:
        matrix = load(folder, graph, directed=algorithm in ("scc", "pagerank"))
        milliseconds, expected = BASELINES[algorithm](matrix, int(row["source"]))
    kind = np.float64 if expected.dtype.kind == "f" else np.int32
    return milliseconds, [
        strategy
        for strategy in STRATEGIES
        if not agrees(
            algorithm, np.fromfile(folder / f"{graph}.{algorithm}.{strategy}", kind), expected
        )
    ]
