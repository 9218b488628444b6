"""Graph files as people save them, and the faults that they can have."""

import gzip
import io
import itertools

import numpy as np
import pytest
import scipy.io
from scipy import sparse
from support import multipart
from support.graphs import post_graph, solve
from support.service import detail_of, encoded, noise

# A tree, so that mst gives every edge back. It is long enough for the reader's quick way.
TREE = [[i // 2 + 1, i + 2, (i + 1) / 4] for i in range(30)]
MATRIX = "%%MatrixMarket matrix coordinate real general\n"


def lines(pattern, end="\n"):
    return "".join(pattern.format(*edge) + end for edge in TREE)


def written(write, *arguments, **options):
    file = io.BytesIO()
    write(file, *arguments, **options)
    return file.getvalue()


def tree_matrix():
    a, b, weights = np.array(TREE).T
    return sparse.coo_matrix((weights, (np.int32(a) - 1, np.int32(b) - 1)), (31, 31))


PLAIN = lines("{} {} {}")
FORMS = {
    "SNAP": "# Nodes: 31\n# From\tTo\n" + lines("{}\t{}\t{}"),
    "no last line end": PLAIN.rstrip(),
    "CRLF and a BOM": "\ufeff" + lines("{},{},{}", "\r\n"),
    "CR": lines("{} {} {}", "\r"),
    "blank lines and comments": "\n% KONECT\n" + lines("{} {} {} # why", "\n\n  # more\n,,\n"),
    "aligned": lines("{:5} {:5} {:8}  "),
    "header": "u,v,miles\n" + lines("{}, {}, {}"),
    "title and header": "Roads of the north,,\n\nfrom,to,weight\n" + lines("{},{},{},"),
    "a title alone": "Distance table\n" + PLAIN,
    "quotes": '"source","target","weight"\n' + lines('"{}","{}","{}"'),
    "decimal commas": "sep=;\nQuelle;Ziel;Länge\n" + lines("{};{};{}").replace(".", ","),
    "named columns": "Label,Weight,Target,Source\n" + lines('"a, b",{2},{1},{0}'),
    "an index column": ",a,b,cost\n" + lines("7,{},{},{}"),
    "empty cells": "source\ttarget\tnote\tweight\n" + lines("{}\t{}\t\t{}"),
    "names with units": "Edge ID,Source ID,Target ID,Length (km)\n" + lines("9,{},{},{}"),
    "node1 and node2": "id,node1,node2,weight\n" + lines("9,{},{},{}"),
    "Neo4j": "weight,:START_ID(City),:END_ID(City)\n" + lines("{2},{0},{1}"),
    "OSMnx": "osmid,u,v,key,length\n" + lines("9,{},{},0,{}"),
    "Gephi": "Source,Target,Type,Id,Label,timeset,Weight\n" + lines("{},{},Directed,9,,,{}"),
    "R": '"V1" "V2" "V3"\n' + lines('"9" {} {} {}'),
    "names in a comment": "# source, target, time, weight\n" + lines("{},{},1999,{}"),
    "a column named #": "#,source,target,weight\n" + lines("9,{},{},{}"),
    "a sentence in a comment": "# from A to\n# Columns: source target\n" + PLAIN,
    "labels with numbers": "name,from,to,weight\n" + lines("5 Main St; left,{},{},{}"),
    "labels with commas": "name;from;to;weight\n" + lines("High St, north;{};{};{}"),
    "GUIDs": "guid,from,to,weight\n" + lines("{{AB-1}},{},{},{}"),
    "a label like a comment": "name,from,to,weight\n" + lines('"#2, left",{},{},{}'),
    "units": "from,to,length\n-,,km\n" + lines("{},{},{}"),
    "timestamps": lines("{} {} {} 1700000000"),
    "NetworkX": lines("{} {} {{'kind': 'a b', 'weight': {}}}"),
    "NetworkX with NumPy's numbers": lines("{} {} {{'weight': np.float32({})}}"),
    "numpy.savetxt": written(np.savetxt, TREE),
    "UTF-16": lines("{}\t{}\t{}", "\r\n").encode("utf-16"),
    "gzip": gzip.compress(PLAIN.encode()),
    "gzip in members": gzip.compress(PLAIN[:100].encode()) + gzip.compress(PLAIN[100:].encode()),
    "DIMACS": "c roads\nc\np sp 31 30\nc-- arcs\n" + lines("a {} {} {}") + "c end\n",
    "DIMACS .col": "p edge 31 60\nn 1 4\n" + lines("e {} {} {}"),
    "general matrix": written(scipy.io.mmwrite, tree_matrix()),
    "symmetric matrix": written(scipy.io.mmwrite, tree_matrix() + tree_matrix().T),
    "Fortran": MATRIX.upper() + " 31 31 30\n" + lines(" {} {} {:.4E}").replace("E", "D"),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_a_file_gives_the_same_edges(fovea, name):
    reply = solve(fovea, "mst", FORMS[name])
    assert reply["tree"] == TREE
    assert reply["directed"] == (name not in ("DIMACS .col", "symmetric matrix"))


def test_a_form_may_hold_the_file(fovea):
    reply = post_graph(fovea, "mst", *multipart({"note": b"x", "graph": PLAIN.encode()}))
    assert reply.json()["tree"] == TREE
    reply = post_graph(fovea, "mst", *multipart({"note": b"x", "edges": PLAIN.encode()}))
    assert "'graph'" in detail_of(reply, 400)


def test_columns_are_found_by_their_names(fovea):
    reply = solve(fovea, "sssp", "target,source,timestamp\n1,2,1700000000\n", source=2)
    assert (reply["values"], reply["weighted"]) == ([1, 0], False)
    assert solve(fovea, "sssp", "# SRC DST UNIXTS\n1 2 1700000000\n")["values"] == [0, 1]
    assert solve(fovea, "sssp", "id,friend,cost\n1,2,5\n")["values"] == [0, 5]


@pytest.mark.parametrize(
    ("text", "query", "weights"),
    [
        ("1;2;1.250\n2;3;0,5\n", {}, [1250, 0.5]),
        ('1,2,"1,250"\n2,3,0.5\n', {}, [1250, 0.5]),
        ("1;2;1.250\n", {"decimal": "point"}, [1.25]),
        ("1 2 1,250\n", {"decimal": "comma"}, [1.25]),
        ("1 2 \N{MINUS SIGN}4\n", {}, [-4]),
        ("0,1,2\n1,2,7\n", {"header": "true"}, [7]),
        (",0,1,2\n0,1,2,7\n", {}, [7]),
    ],
)
def test_numbers_and_headers_are_read_as_in_a_signal(fovea, text, query, weights):
    assert [weight for _, _, weight in solve(fovea, "mst", text, **query)["tree"]] == weights


def test_an_edge_that_may_be_pandas_header_is_not_guessed(fovea):
    text = "0,1\n10,20\n20,30\n10,50\n"
    assert post_graph(fovea, "components", text).json()["parameter"] == "header"
    assert solve(fovea, "components", text, header="true")["ids"] == [10, 20, 30, 50]
    assert solve(fovea, "components", text, header="false")["count"] == 2
    assert solve(fovea, "components", "0,1\n2,3\n4,5\n6,7\n")["count"] == 4


@pytest.mark.parametrize(
    ("head", "tail", "directed"),
    [
        ("# Undirected graph: dblp.txt\n# FromNodeId\tToNodeId\n", "", False),
        ("# Undirected graph (each unordered pair of nodes is saved once): as.txt\n", "", False),
        ("% sym unweighted\n% 2 3 3\n", "", False),
        ("Source\tTarget\tType\n", "\tUndirected", False),
        ("Source\tTarget\tType\n", "\tDirected", True),
        ("# Directed graph (each unordered pair of nodes is saved once): wiki.txt\n", "", True),
        ("% asym unweighted\n", "", True),
        ("# Made from an undirected graph: roads\n", "", True),
        ("# Undirected graphs are in the other folder\n", "", True),
        ("Source\tTarget\tLabel\n", "\tUndirected", True),
    ],
)
def test_only_a_formats_own_declaration_makes_it_undirected(fovea, head, tail, directed):
    reply = solve(fovea, "bfs", f"{head}0\t1{tail}\n1\t2{tail}\n", source=2)
    assert (reply["directed"], reply["edges"]) == (directed, 2)
    assert reply["values"] == ([None, None, 0] if directed else [2, 1, 0])


def test_gephis_edges_each_have_their_own_direction(fovea):
    text = "Source,Target,Type,Weight\n0,1,Directed,1\n1,2,Undirected,5\n"
    reply = solve(fovea, "sssp", text, source=2)
    assert (reply["directed"], reply["values"]) == (True, [None, 5, 0])


def test_edges_may_form_a_square_with_zeros_on_its_diagonal(fovea):
    assert solve(fovea, "sssp", "0 1 5\n2 0 3\n1 2 0\n")["values"] == [0, 5, 5]
    assert solve(fovea, "sssp", "0 1\n1 0\n")["values"] == [0, 1]
    assert solve(fovea, "sssp", "source,target,weight\n0,1,1\n1,0,1\n1,1,0\n")["edges"] == 2


def test_ids_are_the_files_own_up_to_2_to_the_53(fovea):
    ids = [0, 7, 99999999, 10**8, 2**32 - 1, 2**32, 10**15 + 1, 2**53 - 1, 2**53]
    text = "".join(f"{b} {a}\n" for a, b in itertools.pairwise(ids)) * 2 + "5 5\n"
    reply = solve(fovea, "bfs", text, source=2**53)
    assert reply["ids"] == sorted([*ids, 5])
    assert reply["values"] == [8, None, *range(7, -1, -1)]


def test_sparse_ids_are_all_found(fovea):
    ids = np.unique(np.random.default_rng(2).integers(0, 2**53, 5000)).tolist()
    reply = solve(fovea, "components", "".join(f"{ids[0]},{other}\n" for other in ids))
    assert (reply["ids"], reply["count"]) == (ids, 1)


def test_loops_go_the_lightest_edge_stays_and_a_zero_is_an_edge(fovea):
    reply = solve(fovea, "sssp", MATRIX + "4 4 5\n1 1 -5\n1 2 7\n1 2 3\n1 2 4\n2 3 0\n")
    assert (reply["edges"], reply["values"]) == (2, [0, 3, 3, None])


@pytest.mark.parametrize("spelling", ["{!r}", "{:.18e}", "{:.25g}", "{:.6f}"])
def test_weights_come_back_as_the_nearest_doubles(fovea, spelling):
    random = np.random.default_rng(1)
    scattered = random.normal(size=9000) * 10.0 ** random.integers(-45, 25, 9000)
    powers = np.r_[2.0 ** np.arange(-130, 70), 10.0 ** np.arange(-40, 25)]
    edges = [5e-324, 1e-300, 1e289, *powers, *np.nextafter(powers, 0), *np.nextafter(powers, 1e99)]
    texts = [spelling.format(w) for w in np.r_[scattered, edges, random.random(2000)].tolist()]
    texts += ["9007199254740993", "1.00000000000000011102230246251565", ".5", "5.", "+1E+2"]
    star = "".join(f"0 {i + 1} {text}\n" for i, text in enumerate(texts))
    assert [float(w) for _, _, w in solve(fovea, "mst", star)["tree"]] == [*map(float, texts)]


def test_short_decimals_stay_short(fovea):
    reply = post_graph(fovea, "mst", "1 2 0.1\n1 3 1e-7\n1 4 -12.50\n", format="csv", table="tree")
    assert reply.body == b"from,to,weight\n1,2,0.1\n1,3,1e-7\n1,4,-12.5\n"


@pytest.mark.parametrize(
    "wrap", [bytes, lambda text: gzip.compress(text, 1)], ids=["plain", "gzip"]
)
def test_a_long_file_is_read_whole_and_its_lines_counted(fovea, wrap):
    count = 40000
    text = "".join(f"0 {i} {i}\n#{'-' * (i % 200)}\n" for i in range(1, count + 1)).encode()
    assert len(text) > 4 << 20
    assert solve(fovea, "sssp", wrap(text))["values"] == list(range(count + 1))
    reply = post_graph(fovea, "sssp", wrap(text + b"1 two 3\n" + text[:300000] + b"x\n"))
    assert f"line {2 * count + 1}: 'two'" in detail_of(reply, 422)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1 2\n\n# note\n3\n", "line 4: An edge needs two"),
        ("1 x\n2 3\n", "line 1: 'x' is not a vertex id"),
        ("1,2\n#N/A,4\n", "line 2: '#N/A'"),
        ("1 2\n-3 4\n", "line 2: '-3'"),
        ("1 2\n3.5 4\n", "line 2: '3.5'"),
        ("1 2\n9007199254740993 1\n", "line 2: '9007199254740993'"),
        ("1 2\n9007199254740993 1\n" + "1 2\n" * 30, "line 2: The vertex id 9007199254740993"),
        ("ann bob\nbob cy\n1 2\n2 3\n3 4\n", "line 1: 'ann'"),
        ("road,1,2\nlane,2,3\n", "names=true"),
        ("% bip unweighted\n1 1\n", "line 1: KONECT"),
        ("1.23457E+11,2\n", "line 1: The id '1.23457E+11' may have lost digits"),
        ("id,a,b\n1,10,20\n", "line 2: The row above does not tell"),
        ("weight,a,b\n1,10,20\n", "line 2: The row above does not tell"),
        ("time,a,b\n1,10,20\n", "line 2: The row above does not tell"),
        ("from,to,weight\n1,2,0,5\n", "line 2: It has 4 fields, and the header row 3"),
        ("name,from,to\n#1 Road,1,2\nx,2,3\n", "line 2: It begins as a comment"),
        ("name,from,to\nx,1,2\n# note\n#2 left,2,3\n", "line 4: It begins as a comment"),
        ("1 2\n2 3 5\n", "line 2: It has 3 fields"),
        ("1 2 5\n2 3\n", "line 2: The weight is missing"),
        ("1 2 heavy\n", "line 1: The weight 'heavy'"),
        ("1 2 1\n2 3 nan\n", "line 2: The weight 'nan'"),
        ("1 2 1e999\n", "line 1: The weight is past"),
        ("1\t2\t1,250\n", "line 1: The mark in '1,250'"),
        ("1;2;7\n2;3;1.250\n", "line 2: The mark in '1.250'"),
        ("1 2 1\n2 3 -0.5\n", "line 2: The weight -0.5 is negative"),
        ("1;2\n2;1.000\n", "line 2: The point in the id"),
        (MATRIX.replace(" ", "\xa0") + "2 2 1\n1 2 1\n", "line 1: The banner"),
        ("1 22 33 4", "--data-binary"),
        ("0,1,0,0,1\n" * 5, "line 1: It has 5 fields"),
        ("0 1 0\n0 0 1\n1 0 0\n", "adjacency matrix"),
        ("a,b,c\n0,2,5\n2,0,3\n5,3,0\n", "adjacency matrix"),
        ("0,2,5,1\n0,0,3,0\n0,0,0,7\n0,0,0,0\n", "adjacency matrix"),
        ("a,b,miles\n1,2,NA\n2,3,5\n", "line 2: The weight 'NA'"),
        ("road,from,to\nA1,1,2\nA2,2,3\nTotal,3,5\n", "line 4: It holds totals"),
        ('from,to,note\n1,2,"closed:\n3,4"\n', "line 2: A quote is not closed"),
        ("# nothing\n", "no edges"),
        ("source,target\n", "no edges"),
        (MATRIX, "no edges"),
        (MATRIX + "2 3 0\n", "line 2: A graph's matrix is square"),
        (MATRIX + "2 2\n", "line 2: The numbers of rows"),
        (MATRIX + "2 2 1\n0 1 1\n", "line 3: There is no vertex 0"),
        (MATRIX + "2 2 2\n1 2 1\n", "promises 2 edges, and the file has 1"),
        (MATRIX.replace("coordinate", "array") + "1 1\n5\n", "line 1: This matrix is dense"),
        (MATRIX.replace("real", "complex") + "2 2 1\n1 2 1 1\n", "weighted=false"),
        ("p sp 2 1\na 1 3 1\n", "line 2: There is no vertex 3"),
        ("p sp 2 2\na 1 2 1\nz 2 1 1\n", "line 3: It begins with 'z'"),
        ("p cnf 2 1\n1 -2 0\n", "line 1: It should be 'p sp"),
        ("a 1 2 1\n", "follow the 'p' line"),
        (FORMS["gzip"][:-3], "cut short"),
        (FORMS["gzip"][:-8] + bytes(8), "damaged"),
    ],
)
def test_a_fault_is_named_with_its_line(fovea, text, words):
    assert words in detail_of(post_graph(fovea, "sssp", text), 422)


def test_weights_that_are_not_used_are_no_fault(fovea):
    text = "1 2 -1\n2 3 nan\n1 2 Infinity\n"
    assert solve(fovea, "bfs", text)["values"] == [0, 1, 2]
    assert solve(fovea, "sssp", text, weighted="false")["values"] == [0, 1, 2]


@pytest.mark.parametrize(
    ("body", "words"),
    [(b"", "empty"), (encoded(noise()), "PNG"), (bytes(600), "not text"), (b"edges.txt", "@FILE")],
    ids=["empty", "picture", "zeros", "name"],
)
def test_what_is_no_graph_is_told_so(fovea, body, words):
    assert words in detail_of(post_graph(fovea, "bfs", body), 415)


@pytest.mark.parametrize(
    "text", ['<?xml version="1.0"?>\n<graphml>\n', "graph [\n  id 0\n", "*Vertices 3\n", "[[1,2]]"]
)
def test_other_graph_formats_are_told_how_to_convert(fovea, text):
    assert "Export the edges" in detail_of(post_graph(fovea, "bfs", text), 415)


def test_limits_hold_to_the_last_vertex_edge_and_byte(start_daemon):
    daemon = start_daemon("--max-vertices=4", "--max-edges=3", "--max-unzipped=1000")
    fitting = b"1 2\n2 3\n3 4\n".ljust(1000, b"\n")
    assert solve(daemon, "components", gzip.compress(fitting))["count"] == 1
    for body, setting in [
        (gzip.compress(fitting + b"\n"), "max-unzipped"),
        ("1 2\n" * 4, "max-edges"),
        ("1 2\n3 4\n5 5\n", "max-vertices"),
        ("a b\nc d\nd e\n", "max-vertices"),
        (MATRIX + "5 5 0\n", "max-vertices"),
        (f"p sp 2 {10**30}\n", "max-edges"),
    ]:
        assert setting in detail_of(post_graph(daemon, "components", body), 413)


@pytest.mark.parametrize("cell", ["", "#DIV/0!", "about 5"])
@pytest.mark.parametrize("header", ["from,to,km\n", ""])
@pytest.mark.parametrize("ids", ["abcd", "1234"])
def test_a_bad_first_weight_drops_neither_its_edge_nor_the_weights(fovea, ids, header, cell):
    a, b, c, d = ids
    text = f"{header}{a},{b},{cell}\n{b},{c},2.5\n{c},{d},4\n{d},{a},1\n"
    reply = post_graph(fovea, "mst", text)
    assert reply.status == 422, reply
    assert f"ine {2 if header or not cell else 1}" in reply.json()["detail"]


def test_a_column_of_notes_is_no_weight(fovea):
    text = "from,to,road\na,b,north\nb,c,66\nc,d,south\n"
    assert solve(fovea, "mst", text)["weight"] == 3
