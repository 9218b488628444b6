"""Signals and graphs turn the same bytes into the same text."""

import pytest
from support.graphs import post_graph, solve
from support.service import detail_of

TABLE = "# Länge\r\nfrom,to\r\n1,2\r\n2,3\r\n"
WIDE = ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize(
    "body",
    [
        TABLE.encode(),
        TABLE.encode("cp1252"),
        *(f"\ufeff{TABLE}".encode(e) for e in ["utf-8", *WIDE]),
    ],
)
def test_both_routes_read_each_encoding(fovea, body):
    assert fovea.array("convert", body, column="to").tolist() == [2, 3]
    assert solve(fovea, "bfs", body)["values"] == [0, 1, 2]


@pytest.mark.parametrize("encoding", WIDE)
@pytest.mark.parametrize("text", [TABLE, "1 2", "[1, 2]"])
def test_wide_text_without_a_byte_order_mark_is_named(fovea, encoding, text):
    words = f"{encoding[:6].upper()} text without a byte order mark"
    assert words in fovea.refusal(415, "convert", text.encode(encoding))["detail"]
    assert words in detail_of(post_graph(fovea, "bfs", text.encode(encoding)), 415)


def test_wide_text_that_is_cut_within_a_character_is_refused(fovea):
    body = TABLE.encode("utf-16")[:-1]
    assert "UTF-16" in fovea.refusal(422, "convert", body, column="to")["detail"]
    assert "UTF-16" in detail_of(post_graph(fovea, "bfs", body), 422)
