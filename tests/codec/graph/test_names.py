"""Edge lists whose ids are names."""

import csv
import gzip
import io
import json

import networkx
import pytest
from support.graphs import post_graph, solve
from support.service import detail_of

TREE = [["ann", "bo", 2], ["bo", "cy", 0.5]]


@pytest.mark.parametrize(
    "text",
    [
        "ann,bo\nbo,cy\n",
        "bo cy\nann bo\n",
        "# friends\nann\tbo\r\n# more of them\r\nbo\tcy",
        "source,target\nann,bo\nbo,cy\n",
        "Friends,\n\nTarget;Label;Source\nbo;a, b;ann\ncy;;bo\n",
        "#source target\nann bo\nbo cy\n",
        "0,1\nann,bo\nbo,cy\n",
        "0,1,2\nann,bo,2\nbo,cy,0.5\n",
        ",source,target\n0,ann,bo\n1,bo,cy\n",
        '"from" "to"\n"1" "ann" "bo"\n"2" "bo" "cy"\n',
        "who,whom,years\nann,bo,2\nbo,cy,1\n",
        "ann bo {}\nbo cy {'a': 1, 'weight': 2}\n",
        '"ann" , "bo"\n bo,cy\n',
        "ann,bo\nbo,cy\n".encode("utf-16"),
        gzip.compress(b"ann,bo\nbo,cy\n", mtime=0),
    ],
)
def test_names_are_read_as_people_save_them(fovea, text):
    reply = solve(fovea, "bfs", text, source="bo")
    assert (reply["ids"], reply["values"]) == (["ann", "bo", "cy"], [None, 0, 1])
    assert reply["source"] == "bo"


@pytest.mark.parametrize(
    ("text", "query", "ids"),
    [
        ("New York,Route 66\nRoute 66,Exit 4\n", {}, ["Exit 4", "New York", "Route 66"]),
        ("Doe, J\tRoe, M\t3\n", {}, ["Doe, J", "Roe, M"]),
        ("c d\np q\n", {}, ["c", "d", "p", "q"]),
        ("s u\nu v\nv t\n", {}, ["s", "t", "u", "v"]),
        ("0,1,2\n3.0,5.0,2.5\n", {}, [3, 5]),
        ("0,1\nann,bo\nbo,cy\ncy,ann\ncy,1\n", {}, ["0", "1", "ann", "bo", "cy"]),
        ("Nan,NA\n", {}, ["NA", "Nan"]),
        ('"#c","#java"\n', {}, ["#c", "#java"]),
        ("from,to\n1,tea\n2,tea\n", {}, ["1", "2", "tea"]),
        ("007 7\n7 9007199254740993\n", {"names": "true"}, ["007", "7", "9007199254740993"]),
        ("person,friend\nann,bo\n", {"header": "true"}, ["ann", "bo"]),
        ("u v\nv w\n", {"header": "false"}, ["u", "v", "w"]),
    ],
)
def test_a_name_is_any_text(fovea, text, query, ids):
    assert solve(fovea, "components", text, **query)["ids"] == ids


def test_a_long_list_gives_the_distances_of_networkx(fovea):
    graph = networkx.relabel_nodes(networkx.gnm_random_graph(3000, 15000, 1), "Zoë {}".format)
    text = "".join(f"{a},{b}\n" for a, b in graph.edges)
    reply = solve(fovea, "bfs", text, source="Zoë 7", directed="false")
    expected = networkx.single_source_shortest_path_length(graph, "Zoë 7")
    assert reply["ids"] == sorted(vertex for vertex in graph if graph.degree(vertex))
    assert reply["values"] == [expected.get(vertex) for vertex in reply["ids"]]


def test_a_tree_has_names_too(fovea):
    assert solve(fovea, "mst", "bo cy 0.5\nann bo 2\nann cy 9\n")["tree"] == TREE


def test_names_stay_text_in_every_reply(fovea):
    names = ["=1+1", "@ann", "+x", "-y", 'say "hi"', "a,b", "back\\slash", "北京🙂", '"' * 500]
    file = io.StringIO()
    csv.writer(file).writerows([("source", "target"), *((names[-2], name) for name in names)])
    assert solve(fovea, "bfs", file.getvalue())["ids"] == sorted(names)
    reply = post_graph(fovea, "bfs", file.getvalue(), source=names[-2], format="csv")
    ids = [row["id"] for row in csv.DictReader(io.StringIO(reply.body.decode()))]
    assert ids == ["'" + name if name in names[:4] else name for name in sorted(names)]
    assert reply.headers["Fovea-Report"].isascii()
    assert json.loads(reply.headers["Fovea-Report"])["source"] == names[-2]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("person,friend\nann,bo\n", "header=true"),
        ("left,right\n" + "ann,bo\n" * 9, "header=true"),
        ("u v\nv w\n", "header=false"),
        ("ann,bo\nbo,cy,3\ncy,di,4\n", "line 2: It has 3 fields"),
        ("New York Boston\n", "line 1: 'Boston' follows two names"),
        ("ann bo\nbo Mary Jo\n", "line 2: It has 3 fields"),
        ("from,to\nDoe, J,bo\n", "line 2: It has 3 fields"),
        ("ann,bo\n#c,#java\n", "line 2: It begins as a comment"),
        ("#c,#java\nann,bo\n", "line 1: It begins as a comment"),
        ("ann,bo\nbo,#N/A\n", "line 2: '#N/A'"),
        ("ann,bo\nbo,\n", "line 2: An edge needs two"),
        ('ann,bo\n"bo\ncy",di\n', "line 2: A quote is not closed"),
        ("ann,bo\nbo," + "x" * 1025, "up to 1024 bytes"),
        ("ann,bo\nbo,Zoë\n".encode("cp1252"), "Save it as UTF-8"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_what_is_in_doubt_is_refused(fovea, text, words):
    assert words in detail_of(post_graph(fovea, "bfs", text), 422)


def test_a_request_that_names_cannot_serve_is_told_so(fovea):
    assert "'Ann' is not" in detail_of(post_graph(fovea, "bfs", "ann,bo\n", source="Ann"), 400)
    assert "format=csv" in detail_of(post_graph(fovea, "bfs", "ann,bo\n", format="npy"), 422)
