"""Graphs to send, and what SciPy makes of them."""

from dataclasses import dataclass
from urllib.parse import urlencode

import numpy as np
from scipy import sparse


def post_graph(client, algorithm, body, headers=None, **query):
    body = body.encode() if isinstance(body, str) else body
    return client.request("POST", f"/v1/graph/{algorithm}?{urlencode(query)}", body, headers)


def solve(client, algorithm, body, **query):
    reply = post_graph(client, algorithm, body, **query)
    assert reply.status == 200, reply
    return reply.json()


@dataclass
class Graph:
    """Arcs between the vertices 0 to size - 1, with self loops and repeats."""

    size: int
    arcs: np.ndarray
    weights: np.ndarray

    def text(self):
        """As Matrix Market, whose ids are one more."""
        lines = ["%%MatrixMarket matrix coordinate real general"]
        lines.append(f"{self.size} {self.size} {len(self.arcs)}")
        rows = zip(self.arcs.tolist(), self.weights.tolist(), strict=True)
        return "\n".join(lines + [f"{a + 1} {b + 1} {weight!r}" for (a, b), weight in rows]) + "\n"

    def lightest(self, directed, loops=False):
        """The weight of each arc that counts; both ways if not `directed`."""
        found = {}
        for (a, b), weight in zip(self.arcs.tolist(), self.weights.tolist(), strict=True):
            for arc in [(a, b)] if directed else [(a, b), (b, a)]:
                if a != b or loops:
                    found[arc] = min(weight, found.get(arc, weight))
        return found

    def matrix(self, directed, loops=False):
        found = self.lightest(directed, loops)
        ends = np.array(list(found), np.int32).reshape(-1, 2).T
        return sparse.csr_matrix((list(found.values()), tuple(ends)), (self.size, self.size), float)


def first_fit_count(matrix):
    """How many colors a serial greedy coloring of a symmetric matrix takes."""
    colors = np.full(matrix.shape[0], -1)
    for vertex, row in enumerate(np.split(matrix.indices, matrix.indptr[1:-1])):
        colors[vertex] = min(set(range(len(row) + 1)) - set(colors[row].tolist()))
    return colors.max() + 1


def in_order_of_appearance(labels):
    """The same partition, numbered from 0 by where each part first occurs."""
    _, firsts, inverse = np.unique(np.ravel(labels), return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse].reshape(np.shape(labels))
