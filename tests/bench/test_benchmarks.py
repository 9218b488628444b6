"""The benchmarks must not time a wrong picture, hang on a peer, or misreport a figure."""

import json
import re
import sys
import xml.etree.ElementTree as ET

import cv2
import numpy as np
import pytest
from scipy import ndimage
from suite import catalog, chart, leads, pictures, publish, references, tables
from suite.options import BENCH, Failure
from suite.report import Report
from suite.request_rows import ROWS
from suite.timers import Timer


@pytest.fixture(scope="module")
def photo():
    return pictures.mosaic(None, (1536, 512))


def blurred(photo, sigma):
    return ndimage.gaussian_filter(photo / np.float32(255), (sigma, sigma, 0))


def test_the_same_picture_passes_as_floats_and_as_bytes(photo):
    reference, result = references.gaussian(photo, 3), blurred(photo, 3)
    for form in result, np.rint(result * 255).astype(np.uint8):
        references.check(form, reference, references.ROUNDED)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda photo: blurred(photo, 2.5),
        lambda photo: np.roll(blurred(photo, 3), 1, axis=1),
        lambda photo: blurred(photo, 3)[..., ::-1],
        lambda photo: blurred(photo, 3)[::2, ::2],
        lambda photo: blurred(photo, 3) * np.nan,
    ],
    ids=["sigma", "shifted", "bgr", "size", "nan"],
)
def test_another_picture_is_refused(photo, spoil):
    with pytest.raises(Failure):
        references.check(spoil(photo), references.gaussian(photo, 3), references.ROUNDED)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.key)
def test_a_reply_that_skipped_the_filter_is_refused(photo, row):
    if row.reply == "tiff":
        photo = photo[..., 1] * np.uint16(16)
    unfiltered = photo
    if step := re.fullmatch(r"resize:width=(\d+)", row.steps):
        size = int(step[1]), round(len(photo) * int(step[1]) / photo.shape[1])
        unfiltered = cv2.resize(photo, size, interpolation=cv2.INTER_NEAREST)
    with pytest.raises(Failure, match="another picture"):
        references.check(unfiltered, row.reference(photo), row.tolerance)


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("import time; time.sleep(60)", "no answer"),
        ("raise SystemExit('no such library')", "no such library"),
        ("print('ready'); input(); print('failed bad address')", "bad address"),
    ],
)
def test_a_broken_timer_says_why(tmp_path, program, cause):
    timer = Timer(
        [sys.executable, "-u", "-c", program], tmp_path, 0.2 if "sleep" in program else 60
    )
    with pytest.raises(Failure, match=cause):
        timer.time(["task"])


def test_a_failure_is_saved_and_the_rest_goes_on(tmp_path):
    report = Report(tmp_path / "out.json", {})
    with report.attempt("First"):
        raise Failure("no driver")
    report.row("level", requests=500)
    saved = json.loads((tmp_path / "out.json").read_bytes())
    assert saved["problems"] == ["First: no driver"]
    assert saved["tables"] == {"level": [{"requests": 500}]}


def test_the_worst_row_decides_a_target(tmp_path):
    report = Report(tmp_path / "out.json", {})
    for value in 2.0, 3.5, 1.25:
        report.score("tail", value)
        report.score("cpu/latency", value)
    verdicts = [(row["value"], row["target"], row["met"]) for row in tables.verdicts(report.scores)]
    assert verdicts == [("1.25×", "≥ 1×", "yes"), ("3.50×", "≤ 3×", "**no**")]


def test_publishing_replaces_old_figures_and_keeps_the_prose():
    page = "A\n<!-- level -->\nold\n<!-- end -->\nB\n<!-- png -->\nold\n<!-- end -->\n"
    assert publish.fill(page, {"level": "new"}) == (
        "A\n<!-- level -->\nnew\n<!-- end -->\nB\n<!-- png -->\nNot measured.\n<!-- end -->\n"
    )


def test_the_charts_bars_are_in_proportion():
    row = {"name": "<a>", "server": "CUDA", "latency": 2.0, "throughput": 8.0}
    peers = {"latency_peer": "x & y", "throughput_peer": "z"}
    drawing = ET.fromstring(chart.svg([row | peers], {"backend": "cuda", "cpu": "a CPU"}))
    *_, latency, throughput = (float(bar.get("width")) for bar in drawing.findall("{*}rect"))
    assert throughput == pytest.approx(4 * latency)


@pytest.mark.parametrize("name", ["speed.md", "speed-tables.md"])
def test_the_published_page_is_what_the_kept_results_give(name):
    page = (BENCH.parent / "docs" / name).read_text("utf-8")
    sections = [json.loads(path.read_bytes()) for path in sorted(BENCH.glob("results/*.json"))]
    assert page == publish.fill(page, publish.blocks(sections)), "run bench/publish"


def test_each_back_end_is_held_against_the_fastest_peer_of_its_kind():
    measured = [
        ("Fovea, CUDA", 2, 900),
        ("Fovea, CPU", 20, 50),
        ("torchvision", 3, 300),
        ("OpenCV", 60, 100),
        ("libvips", 40, None),
    ]
    servers = [{"key": "k", "name": "", "server": s, "p50": p, "rate": r} for s, p, r in measured]
    assert leads.scores(leads.rows(servers)) == {
        "latency/k": 1.5,
        "throughput/k": 3,
        "cpu/latency": 2,
        "cpu/latency/libvips": 2,
        "cpu/throughput": 0.5,
    }


def test_a_row_meets_its_target_by_its_leads_or_by_nearing_a_copy():
    assert catalog.verdict(10, None, 9)
    assert catalog.verdict(2, 0.5, 1.5)
    assert not catalog.verdict(50, 0.9, 1.6)
    assert not catalog.verdict(9, 2, None)
