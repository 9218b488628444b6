"""Each algorithm, by each strategy, against SciPy and NetworkX and on public graphs."""

import json

import numpy as np
import pytest
from scipy.sparse import csgraph
from support.graphs import Graph, first_fit_count, in_order_of_appearance, solve


def weighted(size, arcs, seed=0):
    arcs = np.array(arcs, int).reshape(-1, 2)
    return Graph(size, arcs, np.random.default_rng(seed).uniform(0.1, 10, len(arcs)))


def random_graph(size, count, seed, skew=1):
    ends = np.random.default_rng(seed).random((count, 2)) ** skew
    return weighted(size, ends * size, seed)


def chain(order):
    return weighted(len(order), np.column_stack([order[:-1], order[1:]]))


def with_ties(graph):
    return Graph(graph.size, graph.arcs, np.ceil(graph.weights / 4))


GRAPHS = {
    "sparse": random_graph(400, 600, 1),
    "dense, with ties": with_ties(random_graph(60, 1500, 2)),
    "with hubs": random_graph(500, 2500, 3, skew=3),
    "chain": chain(np.arange(150)),
    "shuffled ring": chain(np.r_[0, 1 + np.random.default_rng(4).permutation(119), 0]),
    "star": weighted(1500, [(0, i) if i % 3 else (i, 0) for i in range(1, 1500)]),
    "no edges": weighted(5, []),
    "one vertex": weighted(1, [(0, 0)]),
}


@pytest.fixture(params=GRAPHS)
def graph(request):
    return GRAPHS[request.param]


@pytest.fixture(params=["auto", "topology", "data"])
def run(request, fovea, graph):
    """run(algorithm, ...) gives the reply, and its values with infinity where unreached."""

    def solved(algorithm, directed=True, **query):
        query |= {"strategy": request.param, "directed": directed}
        reply = solve(fovea, algorithm, graph.text(), **query)
        assert reply["ids"] == list(range(1, graph.size + 1))
        assert (reply["vertices"], reply["directed"]) == (graph.size, directed)
        assert reply["edges"] == len(graph.lightest(directed)) // (1 if directed else 2)
        assert request.param in ("auto", reply["strategy"])
        assert reply["rounds"] == reply["topology_rounds"] + reply["data_rounds"]
        return reply, np.array([np.inf if v is None else v for v in reply["values"]])

    return solved


@pytest.mark.parametrize("algorithm", ["bfs", "sssp"])
def test_searches_give_scipys_distances(run, graph, algorithm):
    for directed, source in [(True, 0), (False, graph.size // 2)]:
        reply, values = run(algorithm, directed, source=source + 1)
        matrix = graph.matrix(directed)
        expected = csgraph.dijkstra(matrix, indices=source, unweighted=algorithm == "bfs")
        np.testing.assert_allclose(values, expected, 1e-13)
        assert (reply["source"], reply["reached"]) == (source + 1, np.isfinite(expected).sum())


@pytest.mark.parametrize(("algorithm", "connection"), [("components", "weak"), ("scc", "strong")])
def test_components_are_numbered_by_their_smallest_ids(run, graph, algorithm, connection):
    reply, values = run(algorithm)
    count, labels = csgraph.connected_components(graph.matrix(True), connection=connection)
    assert reply["count"] == count
    np.testing.assert_array_equal(values, in_order_of_appearance(labels))


def test_a_coloring_is_proper_and_as_small_as_first_fit(run, graph):
    reply, colors = run("color")
    assert all(colors[a] != colors[b] for a, b in graph.lightest(False))
    assert set(colors) == set(range(reply["count"]))
    assert reply["count"] == first_fit_count(graph.matrix(False))


def test_the_tree_spans_each_component_at_the_least_weight(run, graph):
    reply, values = run("mst")
    edges = graph.lightest(False)
    assert all(edges[a - 1, b - 1] == weight for a, b, weight in reply["tree"])
    count, labels = csgraph.connected_components(graph.matrix(False))
    forest = weighted(graph.size, [(a - 1, b - 1) for a, b, _ in reply["tree"]]).matrix(False)
    assert reply["count"] == csgraph.connected_components(forest)[0] == count
    assert len(reply["tree"]) == graph.size - count
    np.testing.assert_array_equal(values, in_order_of_appearance(labels))
    least = csgraph.minimum_spanning_tree(graph.matrix(False)).sum()
    assert reply["weight"] == pytest.approx(least, 1e-12)
    assert sum(weight for _, _, weight in reply["tree"]) == pytest.approx(least, 1e-12)


def test_ranks_are_those_of_networkx(run, graph):
    networkx = pytest.importorskip("networkx")
    for directed, weight, damping in [(True, "weight", 0.85), (False, None, 0.5)]:
        reply, ranks = run("pagerank", directed, weighted=bool(weight), damping=damping)
        peer = networkx.from_scipy_sparse_array(
            graph.matrix(directed, loops=True), create_using=networkx.DiGraph
        )
        expected = networkx.pagerank(peer, damping, max_iter=1000, tol=1e-14, weight=weight)
        np.testing.assert_allclose(ranks, [expected[v] for v in range(graph.size)], 0, 1e-8)
        assert reply["converged"]


@pytest.mark.parametrize("directed", [True, False])
def test_a_self_loop_keeps_rank_and_is_no_edge(fovea, directed):
    networkx = pytest.importorskip("networkx")
    edges = [(0, 0), (0, 1), (1, 0), (1, 2), (2, 0), (0, 0)]
    reply = solve(fovea, "pagerank", "".join(f"{a} {b}\n" for a, b in edges), directed=directed)
    expected = networkx.pagerank(
        (networkx.DiGraph if directed else networkx.Graph)(edges), tol=1e-12, max_iter=999
    )
    np.testing.assert_allclose(reply["values"], [expected[v] for v in range(3)], 0, 1e-8)
    assert reply["edges"] == (4 if directed else 3)


@pytest.mark.parametrize("scale", [1e-300, 1e240])
def test_ranks_do_not_depend_on_the_scale_of_the_weights(fovea, scale):
    graph = GRAPHS["sparse"]
    scaled = Graph(graph.size, graph.arcs, graph.weights * scale)
    ranks = [solve(fovea, "pagerank", each.text())["values"] for each in (scaled, graph)]
    np.testing.assert_allclose(*ranks, 0, 1e-9)


def test_pagerank_says_when_its_rounds_ran_out(fovea):
    reply = solve(fovea, "pagerank", GRAPHS["sparse"].text(), iterations=3)
    assert (reply["rounds"], reply["converged"]) == (3, False)


@pytest.mark.parametrize("strategy", ["topology", "data"])
def test_public_graphs_give_their_known_figures(fovea, data_dir, strategy):
    folder = data_dir / "graphs"
    for name, known in json.loads((folder / "expected.json").read_text()).items():

        def run(algorithm, file=folder / name):
            return solve(fovea, algorithm, file.read_bytes(), strategy=strategy)

        search = run("bfs")
        hops = [hop for hop in search["values"] if hop is not None]
        found = {key: search[key] for key in ("directed", "vertices", "edges", "source")}
        found |= {"bfs_reached": len(hops), "bfs_depth": max(hops), "bfs_hop_sum": sum(hops)}
        found["weak_components"] = run("components")["count"]
        found["strong_components"] = run("scc")["count"]
        found["first_fit_colours"] = run("color")["count"]
        if "sssp_distance_sum" in known:
            found["sssp_distance_sum"] = sum(run("sssp")["values"])
        assert found == {key: known[key] for key in found}, name
