"""Signals and small kernels as CSV and JSON."""

import io
import json

import numpy as np
import pytest
from scipy import ndimage as ndi

WAVE = np.float32([0.5, -12.25, 3, 1500.125])
PLAIN = "0.5\n-12.25\n3\n1500.125\n"
TABLE = "time,volts\n0,0.5\n1,-12.25\n2,3\n3,1500.125\n"


def read(fovea, text, **query):
    return fovea.array("convert", text if isinstance(text, bytes) else text.encode(), **query)


def any_floats(count):
    bits = np.random.default_rng(5).integers(0, 1 << 32, count, dtype=np.uint32)
    values = np.concatenate([bits.view(np.float32), np.float32(2.0 ** np.arange(-149, 128))])
    return values[np.isfinite(values)]


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.strip(),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", "\n\n  \n"),
        PLAIN.replace("\n", ",,\n,,\n"),
        PLAIN.replace("-", "\N{MINUS SIGN}"),
        PLAIN.replace(".", ","),
        PLAIN + "\x1a",
        "volts\n" + PLAIN,
        "Channel 1\n" + PLAIN.replace("0", "\N{FULLWIDTH DIGIT ZERO}"),
        'Report\n""\nvolts\n' + PLAIN,
        "#TIME SERIES\n" + PLAIN.replace("3\n", "#TODO\n3\n"),
        "[mV]\n" + PLAIN,
        "Na\n" + PLAIN,
        "P1\n" + PLAIN,
        "2024-05-01\n" + PLAIN,
        PLAIN.replace("3\n", "#Lamp on\n3\n"),
        "2024 results, take 3\n\nvolts\n" + PLAIN,
        "# volts\n0.5\n-12.25\n# the lamp went on\n3\n1500.125",
        '"Volts\n(mV)"\n"0.5"\n" -12.25 "\n"3"\n"1,500.125"\n',
        "+.5\n-1225e-2\n3.\n1.500125E+03\n",
        "0.5,-12.25,3,1500.125",
        "0.5, -12.25, 3, 1500.125,\r\n\r\n",
        "volts,0.5,-12.25,3,1500.125\n",
        "a,b,c,d\n0.5,-12.25,3,1500.125\n",
        "0,5;-12,25;3;1.500,125",
        "0.5\t-12.25\t3\t1500.125",
        "  0.5   -12.25 3 1500.125 ",
        "day;volts\n1 May;0,5\n2 May;-12,25\n3 May;3\n4 May;1\N{NO-BREAK SPACE}500,125\n",
        ",volts\n0,0.5\n1,-12.25\n2,3\n3,1500.125\n",
        ",0\n0,0.5\n1,-12.25\n2,3\n3,1500.125\n",
        'note,v\n"a, b",0.5\n"two\nlines",-12.25\n5" disk,3\n"say ""1""",1500.125\n',
        "[0.5, -12.25, 3, 1500.125]",
        "\n[\r\n\t0.5,\r\n\t-1.225e1,\r\n\t3,\r\n\t1500.125\r\n]\r\n",
        '{"unit": "V]", "size": [4], "values": [0.5, -12.25, 3, 1500.125]}',
        '{"rate": 8000, "data": [0.5, -12.25, "3", 1500.125]}',
        '[{"at": "a", "v": 0.5}, {"v": -12.25}, {"v": 3}, {"v": 1500.125}]',
    ],
)
def test_a_signal_reads_as_people_save_it(fovea, text):
    np.testing.assert_array_equal(read(fovea, text), WAVE)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["µV\n" + PLAIN, PLAIN, "[0.5, -12.25, 3, 1500.125]"])
def test_the_encoding_makes_no_difference(fovea, encoding, text):
    np.testing.assert_array_equal(read(fovea, text.encode(encoding)), WAVE)


@pytest.mark.parametrize("column", ["1", "volts", "Volts"])
@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "# " + TABLE,
        TABLE.replace(",", "\t"),
        TABLE.replace(",", "  "),
        "sep=;\n" + TABLE.replace(",", ";").replace(".", ","),
        "Model,DS1054\nRate,1000\n\n" + TABLE.replace("volts\n", "volts\ns,V\n"),
    ],
)
def test_column_picks_by_name_or_number(fovea, text, column):
    np.testing.assert_array_equal(read(fovea, text, column=column), WAVE)


@pytest.mark.parametrize(
    ("text", "query", "expected"),
    [
        ("1,5\n2,25\n", {"decimal": "comma"}, [1.5, 2.25]),
        ("1,5\n2,25\n", {"column": 1}, [5, 25]),
        ("1,5\n2,05\n", {}, [1.5, 2.05]),
        ("1,5\n2,25\n", {"column": "all"}, [[1, 5], [2, 25]]),
        ("a;1.250\nb;7\n", {"decimal": "comma"}, [1250, 7]),
        ("a;1.250\nb;7\n", {"decimal": "point"}, [1.25, 7]),
        ("1,5\n2\n3,5\n", {}, [1.5, 2, 3.5]),
        ("t,a,b\n0,OVER,1\n1,5,2\n2,6,3\n", {"column": "b"}, [1, 2, 3]),
        ("t,400,500\n0,1,2\n1,3,4\n2,5,6\n", {"column": 500}, [2, 4, 6]),
        ("X,CH1,Start\nSequence,Volt,0\n0,5\n1,6\n", {"column": "CH1"}, [5, 6]),
        ("t,v\n0,5,on\n1,6,off\n", {"column": "v"}, [5, 6]),
        ("P1\tP2\n1\t2\n3\t4\n", {"column": "P2"}, [2, 4]),
        ('{"a": [1], "b": [[1, 2], [3, 4]]}', {"column": "b"}, [[1, 2], [3, 4]]),
        ("1.250\n7\n", {}, [1.25, 7]),
        ("NA\n1\n#N/A\n-Inf\nnan\n", {}, [np.nan, 1, np.nan, -np.inf, np.nan]),
        ("[null, NaN, -Infinity]", {}, [np.nan, np.nan, -np.inf]),
        ("[[1, 2, 3], [4, 5, 6]]", {}, [[1, 2, 3], [4, 5, 6]]),
        ("[[1, 2, 3], [4, 5, 6]]", {"column": 2}, [3, 6]),
        ('{"t": [0, 1], "v": [7, 8]}', {"column": "v"}, [7, 8]),
        ('[{"t": 0, "v": 7}, {"v": 8, "t": 1}]', {"column": "v"}, [7, 8]),
        ("7", {}, [7]),
    ],
)
def test_other_tables_and_values(fovea, text, query, expected):
    np.testing.assert_array_equal(read(fovea, text, **query), np.float32(expected), strict=True)


@pytest.mark.parametrize(
    ("text", "query", "words"),
    [
        (TABLE, {}, ["Line 2", "column=", "'time', 'volts'"]),
        (TABLE, {"column": "amps"}, ["line 2", "'amps'", "'time', 'volts'"]),
        (TABLE, {"column": 2}, ["0 to 1"]),
        ("v,v\n1,2\n3,4\n", {"column": "v"}, ["Line 1", "2 columns"]),
        ("1,5\n2,25\n", {}, ["Line 1", "column=", "decimal=comma"]),
        ("v\n999\n1,250\n", {}, ["line 3", "'1,250'", "decimal="]),
        ("a;7\nb;1.250\n", {}, ["line 2", "'1.250'", "decimal="]),
        ("a;0,5\nb;0.25\n", {}, ["line 2", "'0.25'", "decimal mark"]),
        ("1\r\n2\r\n\r\noops\r\n4\r\n5\r\n6\r\n", {}, ["Line 4", "'oops'"]),
        ("1.5x\n2\n3\n", {}, ["Line 1", "'1.5x'"]),
        ("v\n#DIV/0!\n2\n3\n", {}, ["Line 2", "'#DIV/0!'"]),
        ("v\nabout 1.5\n2\n3\n", {}, ["Line 2", "'about 1.5'"]),
        ("t,v\n0,about 1\n1,2\n2,3\n", {"column": "v"}, ["Line 2", "'about 1'"]),
        ("Run 1\n0,15\n1,17\n", {}, ["Line 2", "column="]),
        ("1\n2\n1e39\n", {}, ["Line 3", "3.4e38"]),
        ("t,v\n0,1\n1,2\nBy Ann,\n", {"column": "v"}, ["Line 4", "lacks a number"]),
        ("v\n1\n2\n", {"header": "false"}, ["Line 1", "'v'"]),
        ("road,v\n#1 Road,5\nA,6\nB,7\n", {}, ["Line 2", "begins as a comment"]),
        ("road,v\nA,5\n#B2,6\nC,7\n", {}, ["Line 3", "begins as a comment"]),
        ("[1,,2]", {}, ["Line 1", "lacks a number"]),
        ("t,v\n0,1\n1\n2,3\n", {"column": "v"}, ["Line 3", "lacks a number"]),
        ("t,v\n0,1.5\n1,2,5\n2,3.5\n", {"column": "v"}, ["Line 3", "3 cells"]),
        ("day,v\nMon,1\nTue,2\nTotal,3\n", {}, ["Line 4", "'Total'"]),
        ("day,v\nMon,1\nTue,2\nGrand Total,3\r\n,\r\n", {}, ["Line 4", "'Grand Total'"]),
        ("t,v\n0,ERR\n1,2\n2,3\n", {"column": 1}, ["Line 2", "'ERR'"]),
        ("v,t\nERR,0\n2,1\n3,2\n", {"column": "v"}, ["Line 2", "text among its numbers"]),
        ("day,v\n2024-05-01,-\n2024-05-02,2\n2024-05-03,3\n", {}, ["Line 2", "'-'"]),
        ("v\n<0.5\n2\n3\n", {}, ["Line 2", "'<0.5'"]),
        ("(1.5)\n2\n3\n", {}, ["Line 1", "'(1.5)'"]),
        ("1,15\n2,25\n3", {}, ["Line 1", "column=", "decimal=comma"]),
        ('"a" "b"\n"1" 5 7\n"2" 6 8\n', {"column": "a"}, ["Line 1", "2 names", "3 cells"]),
        ("t,v\n0,1,5\n1,2,5\n", {"column": "v"}, ["Line 1", "2 names", "3 cells"]),
        ("t (s) v i\n0 5 7\n1 6 8\n", {"column": "v"}, ["Line 1", "4 names", "3 cells"]),
        ("[[1, 2], [3, 4]]", {"column": "volts"}, ["'volts'", "0 to 1"]),
        ("1,2,,4", {}, ["Line 1", "lacks a number"]),
        ("t,v0,1.51,2.5", {}, ["curl -d"]),
        ("[1,\n2,\ntrue]", {}, ["Line 3", "'true'"]),
        ("[1,\n2 3]", {}, ["Line 2", "'2 3'"]),
        ("[1,\n2,", {}, ["line 2", "closing bracket"]),
        ("[]", {}, ["empty"]),
        ("[[1, 2],\n[3]]", {}, ["line 2", "another length"]),
        ("[[1, 2],\n[3, 4, 5]]", {}, ["line 2", "another length"]),
        ("[[1, 2]\n[3, 4]]", {}, ["line 2", "not well formed"]),
        ('{"t": [0], "v": [7]}', {}, ["2 arrays", "column=t"]),
    ],
)
def test_what_is_ambiguous_or_damaged_is_refused_with_its_line(fovea, text, query, words):
    detail = fovea.refusal(422, "convert", text.encode(), **query)["detail"]
    assert all(word in detail for word in words), detail


NAN = np.nan


@pytest.mark.parametrize(
    ("text", "query", "expected"),
    [
        ('dv\n""\n2.0\n3.0\n4.0\n', {}, [NAN, 2, 3, 4]),
        ('1\n""\n2\n""\n', {}, [1, NAN, 2, NAN]),
        ("mean\n" + '""\n' * 1200 + "2.5\n", {}, [NAN] * 1200 + [2.5]),
        (",dv\n0,\n1,2.0\n2,\n3,4.0\n", {}, [NAN, 2, NAN, 4]),
        ("day,dv\n2024-05-01,\n2024-05-02,2.0\n2024-05-03,3.0\n", {}, [NAN, 2, 3]),
        ("2024-05-01,\n2024-05-02,2.0\n2024-05-03,3.0\n", {}, [NAN, 2, 3]),
        ("who,dv\nann,\nbo,\ncy,2.0\ndi,3.0\n", {}, [NAN, NAN, 2, 3]),
        ("a,b\n,\n1.0,2.5\n2.0,3.5\n", {"column": "b"}, [NAN, 2.5, 3.5]),
        ("a,b\n,\n1,2.5\n2,3.5\n", {"column": "b"}, [2.5, 3.5]),
        ("a,b\n1.0,\n,2.5\n3.0,4.0\n", {"column": "all"}, [[1, NAN], [NAN, 2.5], [3, 4]]),
        ("0\n1.5\n2.5\n4.0\n", {}, [1.5, 2.5, 4]),
        (",0\n0,5\n1,6\n2,70\n", {}, [5, 6, 70]),
        (",0\r\n12,5\r\n7,6\r\n", {}, [5, 6]),
        (",0\n2024-05-01,0.5\n2024-05-02,7.25\n", {}, [0.5, 7.25]),
        (";0\nann;\nbo;3\ncy;4\n", {}, [NAN, 3, 4]),
        (",0,1\nann,3,5\nbo,4,6\n", {"column": "all"}, [[3, 5], [4, 6]]),
        (",0\n,1\nspike,9\n", {}, [0, 1, 9]),
        (",on\n0,True\n1,False\n", {"column": 0}, [0, 1]),
        (",2020\n0,5\n1,6\n", {"header": "true"}, [5, 6]),
        (",0\n0,5\n1,6\n", {"decimal": "comma"}, [0, 0.5, 1.6]),
        (",5\n,25\n1,5\n", {}, [0.5, 0.25, 1.5]),
        ('0\n""\n1.5\n', {}, [NAN, 1.5]),
        ("0,1\n7,1.5\n8,4.0\n", {"column": 1}, [1.5, 4]),
        ("0\n1.5\n2.5\n4\n", {}, [0, 1.5, 2.5, 4]),
        ("0.0\n1.5\n4.0\n", {}, [0, 1.5, 4]),
        ("v\n0\n1.5\n4.0\n", {}, [0, 1.5, 4]),
        ("0\n1.5\n4.0\n", {"header": "false"}, [0, 1.5, 4]),
        ("0\n5\n7\n", {"header": "true"}, [5, 7]),
        ("v\n5\n7\n", {"header": "true"}, [5, 7]),
        ("400,500\n1,2\n3,4\n", {"header": "true", "column": 500}, [2, 4]),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_missing_values_and_headers_as_pandas_writes_them(fovea, text, query, expected):
    np.testing.assert_array_equal(read(fovea, text, **query), np.float32(expected), strict=True)


@pytest.mark.parametrize(
    "text",
    [
        "0\n512\n515\n509\n",
        "0,1\n1,70\n2,72\n3,71\n",
        "0\n0.8414709848078965\n-0.9092974268256817\n0.1411200080598672\n",
    ],
)
def test_a_first_row_that_may_be_pandas_header_is_not_guessed(fovea, text):
    assert fovea.refusal(422, "cumsum", text.encode(), column=0)["parameter"] == "header"
    column = np.loadtxt(text.split(), "f4", delimiter=",", usecols=0)
    np.testing.assert_array_equal(read(fovea, text, column=0, header="true"), column[1:])
    np.testing.assert_array_equal(read(fovea, text, column=0, header="false"), column)


def test_a_first_zero_that_fits_the_rest_is_a_sample_with_a_warning(fovea):
    reply = fovea.post("cumsum", b"0\n1\n2\n3\n")
    assert reply.body.split() == [b"0", b"1", b"3", b"6"]
    assert "header=true" in reply.headers["Fovea-Report"]
    assert "warning" not in fovea.post("cumsum", b"0\n0.5\n1\n").headers["Fovea-Report"]


@pytest.mark.parametrize(
    "text",
    [
        *("// note\n[1, 2.5, -3]", "array([1, 2, 3])", "(1, 2, 3)", "# c\n[[1,2,3],\n[4,5,6]]"),
        *("x = [1 2 3]", "array([1, 2, 3], dtype=int32)", "x: 1, 2, 3", "x=-1.5,2,3"),
    ],
)
def test_a_first_number_is_not_dropped_with_its_label(fovea, text):
    assert "numbers alone" in fovea.refusal(422, "cumsum", text.encode())["detail"]


@pytest.mark.parametrize("label", ["Channel 1", "12:30", "Mon 12:30:05", "x =", "load (kg)"])
def test_a_rows_label_may_end_in_digits_or_a_sign(fovea, label):
    np.testing.assert_array_equal(read(fovea, f"{label},4,5,6"), [4, 5, 6])


@pytest.mark.parametrize(
    "text", ["404 page not found\n", "Busy. Try again in 30 seconds", "Sources\n\nNone is known."]
)
def test_a_sentence_is_no_signal(fovea, text):
    assert "among the words" in fovea.refusal(415, "stats", text.encode())["detail"]


def test_a_table_may_have_one_row_with_words(fovea):
    np.testing.assert_array_equal(read(fovea, "city,sky,rain\nOslo,clear,2.5\n"), [2.5])
    np.testing.assert_array_equal(read(fovea, "Oslo clear 2.5", column=2), [2.5])


def test_a_hedged_first_sample_is_no_line_of_units(fovea):
    assert "about 12" in fovea.refusal(422, "cumsum", b"count\nabout 12\n15\n7\n")["detail"]


@pytest.mark.parametrize("name", ["0", "on"])
def test_an_index_is_not_taken_for_the_signal(fovea, name):
    text = f",{name}\n0,True\n1,False\n2,True\n".encode()
    assert "index" in fovea.refusal(422, "cumsum", text)["detail"]


@pytest.mark.parametrize("form", ["{}", "[{}]", '[{{"t": {}}}]'])
@pytest.mark.parametrize(
    ("start", "step", "count"),
    [(1700000000, 1, 4), (1700000000, 300, 40000), (1.7e15, 1, 4), (2460000.5, 0.001, 50)],
)
def test_differences_that_float32_cannot_hold_are_refused(fovea, form, start, step, count):
    between = {"{}": "\n", "[{}]": ","}.get(form, '}, {"t": ')
    text = form.format(between.join(str(start + step * i) for i in range(count)))
    assert "float32" in fovea.refusal(422, "diff", text.encode())["detail"]


@pytest.mark.parametrize(
    "values",
    [
        [1700000000 + 86400 * day for day in range(400)],
        [0.1 + 0.2, 0.3, 0.3],
        np.float32([1, 1.0000001, 0.99999994]),
        np.linspace(20, 21, 100000).tolist(),
    ],
    ids=["days", "constant", "float32", "slow"],
)
def test_ordinary_rounding_is_no_fault(fovea, values):
    np.testing.assert_array_equal(read(fovea, "\n".join(map(str, values))), np.float32(values))


@pytest.mark.parametrize("name", ["gene_{}", "channel {}"])
def test_a_table_may_be_very_wide(fovea, name):
    table = np.arange(3 * 21000).reshape(3, -1) / 4
    rows = [map(name.format, range(21000)), *(map(str, row) for row in table)]
    text = "\n".join(map(",".join, rows))
    np.testing.assert_array_equal(read(fovea, text, column=name.format(20999)), table[:, -1])
    np.testing.assert_array_equal(read(fovea, text, column="all"), table)


@pytest.mark.parametrize("width", [2, 4])
def test_no_column_of_a_table_is_alpha(fovea, width):
    table = np.float32([[*[3, 5, 7][: width - 1], 0]] * 6)
    expected = ndi.gaussian_filter(table, 1)
    for text in json.dumps(table.tolist()), "\n".join(";".join(map(str, row)) for row in table):
        result = fovea.array("gaussian:sigma=1", text.encode(), column="all")
        np.testing.assert_allclose(result, expected, atol=0.02)


@pytest.mark.parametrize("kernel", ["1,2,0\n-1,0.5,3\n", "1;2;0\n-1;0,5;3", "[[1,2,0],[-1,0.5,3]]"])
def test_a_table_is_a_kernel_where_one_is_wanted(fovea, kernel):
    picture = np.random.default_rng(1).random((9, 12), np.float32)
    result = fovea.array("convolve", picture, {"kernel": kernel.encode()})
    expected = ndi.convolve(picture, [[1, 2, 0], [-1, 0.5, 3]])
    np.testing.assert_allclose(result, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("head", "form", "tail"),
    [("", "{}\n", ""), ("", "{},", ""), ("[", "{}, ", "0]"), ("n,v\n", '"a\n1,2\nb",{}\n', "")],
)
def test_long_files_are_read_to_the_bit(fovea, head, form, tail):
    floats = any_floats(20000)
    ties = (floats.astype(float) + np.nextafter(floats, np.float32(0))) / 2
    cells = [*map(str, floats), *map(str, ties), *(f"{tie:.25e}" for tie in ties)]
    result = read(fovea, head + "".join(map(form.format, cells)) + tail)
    np.testing.assert_array_equal(result[: len(cells)], np.float32([*map(float, cells)]))
    assert len(result) == len(cells) + bool(tail)


def test_a_long_preamble_is_skipped(fovea):
    np.testing.assert_array_equal(read(fovea, "# gain = 2\n" * 20000 + PLAIN), WAVE)


def test_the_first_of_several_faults_far_down_is_named(fovea):
    text = "1.25\n" * 200000 + "one\n" + "1.25\n" * 200000 + "two\n"
    assert "Line 200001 has 'one'" in fovea.refusal(422, "convert", text.encode())["detail"]


def test_floats_are_printed_in_the_fewest_digits_that_read_back(fovea):
    def digits(text):
        return len(text.partition("e")[0].replace(".", "").strip("-0"))

    floats = any_floats(600000)
    lines = fovea.post("convert", floats, format="csv").body.decode().split()
    np.testing.assert_array_equal(np.array(lines, float).astype(np.float32), floats)
    # Whole numbers are printed in full, and no text lies exactly between two floats.
    pairs = zip(lines[-20000:], floats[-20000:], strict=True)
    assert all(digits(a) == digits(str(b)) for a, b in pairs if not 1e7 < abs(b) < 1e17)
    np.testing.assert_array_equal(np.float32(fovea.findings("convert", floats)["values"]), floats)


@pytest.mark.parametrize(
    ("steps", "body", "expected"),
    [
        ("abs", b"v\n-0.1\n1e-7\n2e12\nnan\n-inf", b"0.1\n1e-7\n2e12\nnan\ninf\n"),
        ("abs", b"[-0.1, 0.00025, null]", b"[0.1,0.00025,null]\n"),
        ("abs", b"[[1, -2], [3, 4]]", b"[[1,2],[3,4]]\n"),
    ],
)
def test_text_keeps_its_format(fovea, steps, body, expected):
    reply = fovea.post(steps, body)
    assert reply.body == expected
    assert reply.headers["Content-Type"] == ("application/json" if b"[" in body else "text/csv")


def test_a_spectrum_is_text_of_real_and_imaginary_parts(fovea):
    rows = [line.split(",") for line in fovea.post("fft", b"1\n2\n").body.decode().splitlines()]
    for pairs in rows, fovea.post("fft", b"[1, 2]").json():
        np.testing.assert_allclose(np.float32(pairs), [[3, 0], [-1, 0]], atol=1e-6)


def test_a_gray_picture_is_a_table_in_csv(fovea):
    picture = np.random.default_rng(2).integers(0, 256, (300, 700), np.uint8)
    table = fovea.post("convert", picture, format="csv", depth=8).body
    np.testing.assert_array_equal(np.loadtxt(io.BytesIO(table), delimiter=","), picture)
    np.testing.assert_array_equal(read(fovea, table, column="all"), picture)
    problem = fovea.refusal(422, "convert", np.dstack([picture] * 3), format="csv")
    assert "3 channels" in problem["detail"]


def test_a_json_reply_can_be_sent_back(fovea):
    np.testing.assert_array_equal(read(fovea, fovea.post("stats", WAVE).body), WAVE)


def test_each_column_of_a_stored_table_can_be_read(fovea):
    path = "/v1/images/" + fovea.request("POST", "/v1/images", TABLE.encode()).json()["id"]
    for column, expected in [("volts", WAVE), ("time", [0, 1, 2, 3])]:
        reply = fovea.get(f"{path}/convert?column={column}&format=json")
        assert json.loads(reply.body)["values"] == list(expected)
