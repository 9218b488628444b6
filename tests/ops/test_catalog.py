"""What holds for every operation in /v1/ops, and so for each new one too."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from ops.samples import listed, noise, png, scene, with_alpha
from suite import catalog_rows
from support import ROOT, npy_bytes
from support.daemon import WRAPPER

PHOTO = np.uint8(255 * np.dstack([scene(48, 64, seed) for seed in (10, 20, 30)]))
WILD = noise(24, 32, 3)
WILD[3, 4], WILD[10, 20, 1], WILD[11, 2], WILD[20, 9] = np.nan, np.inf, -np.inf, 3e38

ORDINARY = {
    "color": png(PHOTO),
    "gray": png(PHOTO[..., 0]),
    "alpha": png(with_alpha(PHOTO, noise(48, 64, dtype=np.uint8))),
    "gray with alpha": png(with_alpha(PHOTO[..., 0], noise(48, 64, dtype=np.uint8))),
    "16 bits": png(PHOTO[..., 0].astype(np.uint16) * 257),
}
ODD = {
    "one pixel": png(PHOTO[:1, :1]),
    "one row": png(PHOTO[:1]),
    "one column": png(PHOTO[:, :1]),
    "black": png(0 * PHOTO),
    "clear": png(with_alpha(PHOTO, 0)),
    "signal": noise(50),
    "one sample": noise(1),
    "16 channels": noise(16, 24, 16),
    "labels": np.int32(PHOTO[..., 0] // 64),
    "spectrum": np.complex64(noise(6, 8)),
    "not finite": WILD,
    "all NaN": np.full((16, 24), np.nan, np.float32),
}


@pytest.fixture(scope="module")
def ops(fovea):
    return fovea.get("/v1/ops").json()["ops"]


@pytest.fixture(scope="module")
def examples(ops):
    return [example for op in ops for example in op["examples"]]


def reject_constant(name):
    raise AssertionError(f"{name} is not JSON")


def is_answered(reply, refusals):
    """A result, or a refusal in a sentence; and JSON that a strict reader takes."""
    if "json" in reply.headers["Content-Type"]:
        json.loads(reply.body, parse_constant=reject_constant)
    return reply.status == 200 or (reply.status in refusals and " " in reply.json()["detail"])


def with_argument(op, name, value):
    """The operation's first example, with this argument in its step."""
    steps = op["examples"][0].split("/")
    at = [step.partition(":")[0] for step in steps].index(op["name"])
    others = [a for a in steps[at].partition(":")[2].split(",") if a.split("=")[0] != name]
    steps[at] = f"{op['name']}:" + ",".join([*filter(None, others), f"{name}={value}"])
    return "/".join(steps)


def parameters(ops, *types):
    return [(op, param) for op in ops for param in op["params"] if param["type"] in types]


def test_every_operation_is_described_once_and_used_in_its_examples(ops):
    assert len({op["name"] for op in ops}) == len(ops)
    for op in ops:
        assert op["summary"]
        assert op["examples"]
        for example in op["examples"]:
            assert op["name"] in [step.partition(":")[0] for step in example.split("/")]
    for _, param in parameters(ops, "real", "integer"):
        assert param["min"] <= param.get("default", param["min"]) <= param["max"], param


@pytest.mark.parametrize("name", ORDINARY)
def test_every_example_runs_on_an_ordinary_picture(fovea, examples, name):
    replies = {example: fovea.post(example, ORDINARY[name]) for example in examples}
    assert not {example: reply for example, reply in replies.items() if reply.status != 200}


@pytest.mark.parametrize("name", ODD)
def test_every_example_gives_an_odd_input_a_result_or_a_refusal(fovea, examples, name):
    replies = {example: fovea.post(example, ODD[name]) for example in examples}
    assert not {example: r for example, r in replies.items() if not is_answered(r, {422})}


@pytest.mark.parametrize("name", ["alpha", "signal", "16 channels"])
def test_examples_can_follow_each_other_in_any_order(fovea, ops, name):
    quick = [e for op in ops if op["family"] != "deblur" for e in op["examples"]]
    random = np.random.default_rng(1)
    for _ in range(60):
        steps = "/".join(random.choice(quick, 5))
        reply = fovea.post(steps, (ORDINARY | ODD)[name])
        assert is_answered(reply, {422}), (steps, reply)


def differing(examples, first, second, tolerance):
    """The examples for which the two functions' arrays are not alike."""
    pairs = {example: (first(example), second(example)) for example in examples}
    return [
        example
        for example, (a, b) in pairs.items()
        if a.shape != b.shape or not np.allclose(a, b, 0, tolerance * max(1, np.abs(b).max()))
    ]


def test_a_file_holds_the_rounded_floats(fovea, examples):
    replies = {example: fovea.post(example, PHOTO, format="png") for example in examples}

    def from_file(example):
        return fovea.array("convert", replies[example].body)

    def rounded(example):
        report = json.loads(replies[example].headers["Fovea-Report"])
        floats = fovea.array(example, PHOTO)
        if "scale" in report:
            return (floats - report["offset"]) / (255 * report["scale"])
        return floats.clip(0, 1)

    drawn = (
        "fft",
        "spectrogram",
        "label",
        "superpixels",
        "segment",
        "colorize",
        "watershed",
        "split",
        "regions",
        "psf",
        "corners",
        "lines",
        "contours",
    )
    plain = [e for e in examples if e.split("/")[-1].partition(":")[0] not in drawn]
    assert not differing(plain, from_file, rounded, 0.51 / 255)


def test_an_opaque_picture_gives_what_its_colors_do(fovea, examples):
    def seen(picture):
        def run(example):
            return fovea.array("flatten", fovea.post(example, picture, format="png", depth=16).body)

        return run

    assert not differing(examples, seen(with_alpha(PHOTO, 255)), seen(PHOTO), 1e-3)


def test_hidden_colors_play_no_part(fovea, examples):
    alpha = np.pad(np.full((36, 50), 255, np.uint8), ((5, 7), (6, 8)))

    def seen(hidden):
        picture = with_alpha(np.where(alpha[..., None], PHOTO, hidden), alpha)

        def run(example):
            return fovea.array("flatten", fovea.post(example, picture, format="png", depth=16).body)

        return run

    # These drop or replace the alpha, or take the channels as plain numbers.
    bare = ("channel", "merge", "fft", "psd", "other=image", "map=image")
    assert not differing(
        [e for e in examples if not any(word in e for word in bare)], seen(0), seen(200), 1e-3
    )


def test_every_choice_and_bound_gives_a_result_or_a_refusal(fovea, ops):
    trials = [(op, p, value) for op, p in parameters(ops, "choice") for value in p["choices"]]
    trials += [(op, p, value) for op, p in parameters(ops, "flag") for value in ("true", "false")]
    for op, param in parameters(ops, "real", "integer", "list"):
        trials += [(op, param, param[bound]) for bound in ("min", "max")]
    picture = png(PHOTO[:16, :24])
    for op, param, value in trials:
        steps = with_argument(op, param["name"], value)
        reply = fovea.post(steps, picture, format="json")
        assert is_answered(reply, {400, 413, 422}), (steps, reply)
        assert b"number from" not in reply.body, (steps, reply)


def test_a_value_past_its_bounds_is_refused_with_the_range(fovea, ops):
    for op, param in parameters(ops, "real", "integer", "list"):
        for value in (param["min"] - 1, param["max"] + 1, "nan", "inf", "1e999", "0x1", "x"):
            problem = fovea.refusal(400, with_argument(op, param["name"], value), b"")
            assert (problem["step"], problem["parameter"]) == (op["name"], param["name"])
            assert f"from {param['min']:.10g} to {param['max']:.10g}" in problem["detail"]


def test_every_bound_takes_a_signal_and_samples_that_are_not_finite(fovea, ops):
    for op, param in parameters(ops, "real", "integer"):
        for bound, name in (("min", "not finite"), ("max", "signal")):
            steps = with_argument(op, param["name"], param[bound])
            reply = fovea.post(steps, ODD[name], format="json")
            assert is_answered(reply, {400, 413, 422}), (steps, name, reply)


def test_every_list_takes_or_refuses_any_length(fovea, ops):
    for op, param in parameters(ops, "list"):
        for length in (2, 3, 4, 5, 8, 9, 17, 1024):
            values = np.linspace(max(param["min"], 0), min(param["max"], 1), length).round(2)
            steps = with_argument(op, param["name"], listed(values))
            reply = fovea.post(steps, ORDINARY["alpha"], format="json")
            assert is_answered(reply, {400, 422}), (steps[:200], reply)


MISFITS = {
    "smaller": PHOTO[:7, :9],
    "larger": noise(40, 50),
    "turned": noise(32, 24, 3),
    "two channels": noise(24, 32, 2),
    "five channels": noise(24, 32, 5),
    "zeros": np.zeros((24, 32), np.float32),
    "huge": np.full((24, 32), -3e38, np.float32),
    "wild labels": np.int32(np.iinfo(np.int32).max * (2 * noise(24, 32).astype(float) - 1)),
    **{name: ODD[name] for name in ("one pixel", "one row", "signal", "spectrum", "not finite")},
}


@pytest.mark.parametrize("name", MISFITS)
def test_every_second_image_that_does_not_fit_gives_a_result_or_a_refusal(fovea, ops, name):
    for op, param in parameters(ops, "image"):
        steps = with_argument(op, param["name"], "misfit")
        for picture in (PHOTO[:24, :32], ODD["signal"]):
            reply = fovea.post(steps, picture, {"misfit": MISFITS[name]}, format="json")
            assert is_answered(reply, {400, 422}), (steps, reply)


@pytest.mark.parametrize("name", ["not finite", "all NaN", "huge", "wild labels"])
def test_every_step_itself_takes_wild_samples(fovea, ops, name):
    """Without the steps before it in its example, which often make a clean mask of anything."""
    for op in ops:
        step = next(s for s in op["examples"][0].split("/") if s.partition(":")[0] == op["name"])
        reply = fovea.post(step, (ODD | MISFITS)[name], format="json")
        assert is_answered(reply, {422}), (step, reply)


def test_every_report_names_each_finding_once(fovea, examples):
    for example in examples:
        report = fovea.findings(example, PHOTO)  # which refuses a key that comes twice
        assert report.keys() - {"width", "height", "channels", "steps", "values"} == (
            report["steps"][-1].keys() - {"op"}
        ), example


def test_every_measurement_makes_a_table_of_even_rows(fovea, ops):
    for example in [op["examples"][0] for op in ops if op["measures"]]:
        reply = fovea.post(example, PHOTO, format="csv")
        assert reply.status == 200, (example, reply)
        rows = csv.reader(reply.body.decode().splitlines())
        assert len({len(row) for row in rows}) == 1, example


def costliest_steps(op):
    """Each number at either bound, and all of the bounded ones at their most."""
    numbers = [param for _, param in parameters([op], "real", "integer")]
    yield from (with_argument(op, p["name"], p[bound]) for p in numbers for bound in ("min", "max"))
    for param in [p for p in numbers if p["max"] < 1e5 and "default" in p]:
        op = op | {"examples": [with_argument(op, param["name"], param["max"])]}
    yield op["examples"][0]


@pytest.mark.skipif(
    bool(WRAPPER) or os.environ.get("FOVEA_TEST_BACKEND") == "shim",
    reason="the work between two looks at the clock is sized for full speed",
)
def test_no_parameter_holds_a_lane_past_the_deadline(start_daemon, ops):
    """$FOVEA_TEST_SHAPE, such as 4000x4000 or 16000000, gives another input."""
    shape = map(int, os.environ.get("FOVEA_TEST_SHAPE", "384x384").split("x"))
    daemon = start_daemon("--timeout", "0.03s")
    on_cpu = daemon.get("/v1/device").json()["backend"] == "cpu"
    picture, cores = npy_bytes(noise(*shape)), len(os.sched_getaffinity(0))

    def busy_seconds():
        fields = Path(f"/proc/{daemon.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK") / cores

    held = {}
    for steps in {steps for op in ops for steps in costliest_steps(op)}:
        before = busy_seconds()
        reply = daemon.post(steps, picture, format="json", values="false")
        assert is_answered(reply, {400, 413, 422, 504}), (steps, reply)
        on_lane = float(re.search(r"compute;dur=([\d.]+)", reply.headers["Server-Timing"])[1]) / 1e3
        held[steps] = busy_seconds() - before if on_cpu else on_lane
    print(
        sorted(((round(seconds, 2), steps) for steps, seconds in held.items()), reverse=True)[:12]
    )
    assert not {steps: seconds for steps, seconds in held.items() if seconds > 1}


def test_the_reference_page_is_current(fovea):
    script = ROOT / "scripts" / "document_operations.py"
    page = subprocess.check_output([sys.executable, script], input=fovea.get("/v1/ops").body)
    assert page == (ROOT / "docs" / "operations.md").read_bytes(), f"make it anew: see {script}"


def test_every_operation_has_a_row_in_the_benchmarks(fovea):
    names = {op["name"] for op in fovea.get("/v1/ops").json()["ops"]}
    assert names == {row.operation for row in catalog_rows.ROWS} | catalog_rows.WITHOUT_ROW


def test_a_search_finds_steps_by_their_published_names(fovea):
    summaries = {op["name"]: op["summary"] for op in fovea.get("/v1/ops").json()["ops"]}
    names = {"Otsu": "threshold", "Hough": "lines", "Sauvola": "adaptive", "Harris": "corners"}
    names |= {"SLIC": "superpixels", "Richardson-Lucy": "deconvolve", "skeleton": "thin"}
    for word, step in names.items():
        assert word in summaries[step]
