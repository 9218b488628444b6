"""Parameters, the forms of a reply, and a graph job's way through the service."""

import io
import json

import numpy as np
import pytest
from support.graphs import post_graph, solve
from support.service import detail_of, metrics_of, state_of, wait_until

ROADS = "10 20 1.5\n20 30 2\n10 30 4\n50 10 1\n"
ASYNC = {"Prefer": "respond-async"}


def test_a_search_starts_from_the_smallest_id(fovea):
    reply = post_graph(fovea, "sssp", ROADS)
    assert reply.headers["Content-Type"] == "application/json"
    assert "compute;dur=" in reply.headers["Server-Timing"]
    expected = {"algorithm": "sssp", "vertices": 4, "edges": 4, "directed": True, "weighted": True}
    expected |= {"source": 10, "reached": 3, "ids": [10, 20, 30, 50], "values": [0, 1.5, 3.5, None]}
    assert {key: reply.json()[key] for key in expected} == expected


def test_csv_and_npy_hold_the_table_and_report_the_summary(fovea):
    csv, npy = (post_graph(fovea, "sssp", ROADS, format=name) for name in ("csv", "npy"))
    assert csv.headers["Content-Type"] == "text/csv"
    assert csv.body == b"id,value\n10,0\n20,1.5\n30,3.5\n50,\n"
    table = [[10, 0], [20, 1.5], [30, 3.5], [50, np.nan]]
    np.testing.assert_array_equal(np.load(io.BytesIO(npy.body)), table)
    summary = solve(fovea, "sssp", ROADS, values="false")
    assert summary["reached"] == 3
    assert not {"ids", "values"} & set(summary)
    assert [json.loads(reply.headers["Fovea-Report"]) for reply in (csv, npy)] == [summary] * 2


def test_the_tree_can_be_the_table(fovea):
    reply = post_graph(fovea, "mst", ROADS, format="npy", table="tree")
    assert np.load(io.BytesIO(reply.body)).tolist() == [[10, 20, 1.5], [10, 50, 1], [20, 30, 2]]
    reply = post_graph(fovea, "mst", "1 1\n", format="npy", table="tree")
    assert np.load(io.BytesIO(reply.body)).shape == (0, 3)


@pytest.mark.parametrize(
    ("path", "parameter", "words"),
    [
        ("pagernk", None, "Did you mean pagerank?"),
        ("", None, "bfs, sssp, components"),
        ("bfs:source=10", None, "bfs?source=1"),
        ("bfs?sorce=10", "sorce", "Did you mean source?"),
        ("scc?source=10", "source", "scc has no parameter"),
        ("bfs?source=40", "source", "40 is not a vertex"),
        ("bfs?source=51", "source", "largest 50"),
        ("bfs?source=1.5", "source", "whole number"),
        ("bfs?source=9007199254740993", "source", "to 2^53"),
        ("bfs?source=10&source=20", "source", "twice"),
        ("bfs?strategy=fast", "strategy", "auto, topology, data"),
        ("bfs?format=png", "format", "json, csv, npy"),
        ("bfs?format=csv&values=false", "values", "no table"),
        ("pagerank?damping=1.5", "damping", "from 0 to 1"),
    ],
)
def test_a_bad_request_names_its_parameter(fovea, path, parameter, words):
    reply = fovea.request("POST", f"/v1/graph/{path}", ROADS)
    assert words in detail_of(reply, 400)
    assert reply.json().get("parameter") == parameter


def test_an_asynchronous_job_gives_the_plain_reply(fovea):
    def ended(body, **query):
        receipt = post_graph(fovea, "sssp", body, ASYNC, **query)
        assert receipt.status == 202, receipt
        place = receipt.headers["Location"]
        return fovea.get(place + "?wait=60").json(), fovea.get(place + "/result")

    job, result = ended(ROADS, source=50, format="csv")
    assert (job["state"], result.body) == ("done", b"id,value\n10,1\n20,2.5\n30,4.5\n50,0\n")
    assert result.headers["Content-Type"] == "text/csv"
    assert json.loads(result.headers["Fovea-Report"])["source"] == 50
    job, result = ended(ROADS + "oops\n")
    assert job["state"] == "failed"
    assert "line 5" in detail_of(result, 422)
    assert "strategy" in detail_of(post_graph(fovea, "bfs", ROADS, ASYNC, strategy="x"), 400)


def test_a_graph_that_cannot_fit_is_refused_and_others_are_counted(start_daemon):
    daemon = start_daemon("--memory=64MiB")
    assert "'memory'" in detail_of(post_graph(daemon, "bfs", "p edge 20000000 0\n"), 413)
    solve(daemon, "bfs", ROADS)
    assert metrics_of(daemon)['stage_seconds_count{stage="compute"}'] == 1


def test_a_deadline_stops_the_rounds(start_daemon):
    daemon = start_daemon("--timeout=300ms")
    # Without damping, the ranks of a star swing for ever.
    star = "".join(f"0 {i}\n" for i in range(1, 50000))
    query = {"directed": "false", "damping": 1, "iterations": 100000}
    detail_of(post_graph(daemon, "pagerank", star, **query), 504)
    wait_until(lambda: state_of(daemon)["jobs"] == 0)
