"""Shapes on which the plain parallel methods take too many colors, rounds or visits."""

import numpy as np
import pytest
from scipy.sparse import csgraph
from support.graphs import Graph, solve


def graph_of(sources, targets, weights=None):
    arcs = np.stack([np.concatenate(sources), np.concatenate(targets)], axis=1)
    weights = np.ones(len(arcs)) if weights is None else np.concatenate(weights)
    return Graph(arcs.max() + 1, arcs, weights)


def test_distances_are_right_where_every_round_improves_them_all(fovea):
    links = np.arange(1, 3000)
    graph = graph_of(
        [[0], 0 * links, links], [[1], links + 1, links + 1], [[1.0], 2.0 * links + 1, links**0]
    )
    reply = solve(fovea, "sssp", graph.text())
    assert reply["values"] == csgraph.dijkstra(graph.matrix(True), indices=0).tolist()


def test_a_chain_of_strong_components_takes_no_search_for_each(fovea):
    links = np.arange(1999)
    graph = graph_of([links, links[::2] + 1], [links + 1, links[::2]])
    reply = solve(fovea, "scc", graph.text())
    assert reply["values"] == (np.arange(2000) // 2).tolist()
    assert reply["rounds"] < 10 * graph.size


@pytest.mark.parametrize("strategy", ["topology", "data"])
def test_a_grid_is_colored_like_a_chessboard(fovea, strategy):
    cells = np.arange(40 * 41).reshape(40, 41)
    graph = graph_of(
        [cells[1:].ravel(), cells[:, 1:].ravel()], [cells[:-1].ravel(), cells[:, :-1].ravel()]
    )
    assert (
        solve(fovea, "color", graph.text(), strategy=strategy)["values"]
        == (cells % 2).ravel().tolist()
    )
