"""POST /v1/run with a JSON pipeline."""

import contextlib
import http.client
import io
import json
import os
import re
import signal
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage as ndi
from support import Client, npy_bytes
from support.files import opened, saved, scene, tiff
from support.service import detail_of, store

PHOTO = scene(96, 64)
PNG = saved(PHOTO, "PNG")
FIELD = np.random.default_rng(0).random((40, 56), np.float32)
SIZES = {
    "results": {"left": "crop:x=0,y=0,width=64,height=64"},
    "outputs": {"small.png": "left/resize:width=16", "stats": "left/stats", "whole": "convert"},
}


def array_of(reply):
    assert reply.status == 200, reply
    return np.load(io.BytesIO(reply.body))


def arrays_of(reply):
    return {name: array_of(part) for name, part in reply.parts().items()}


@pytest.mark.parametrize(
    "document",
    [
        "gaussian:sigma=2,border=wrap/flip",
        b"gaussian:sigma=2,border=wrap/flip\r\n",
        ["gaussian:sigma=2,border=wrap", "flip"],
        [{"op": "gaussian", "sigma": 2, "border": "wrap"}, {"op": "flip", "axis": None}],
        {"steps": [{"op": "gaussian:sigma=2", "border": "wrap"}, "flip"], "comment": "mirrored"},
        {"results": {"soft": {"op": "gaussian", "sigma": "2", "border": "wrap"}}}
        | {"from": "soft", "steps": "flip"},
        {"results": {"b": "a/flip", "a": "image/gaussian:sigma=2,border=wrap"}, "from": "b"},
    ],
)
def test_every_way_to_write_steps_gives_one_plain_file(fovea, document):
    expected = ndi.gaussian_filter(FIELD, 2, mode="wrap")[:, ::-1]
    np.testing.assert_allclose(array_of(fovea.pipeline(document, FIELD)), expected, atol=1e-5)


def test_steps_take_results_outputs_and_parts_as_inputs(fovea):
    dark = FIELD[::-1] / 4
    document = {
        "results": {
            "fine": "gaussian:sigma=1",
            "coarse": "gaussian:sigma=3",
            "dark": {"from": "dark", "steps": "flip"},
        },
        "outputs": {
            "again": "band/add:other=coarse/subtract:other=image",
            "band": "fine/subtract:other=coarse",
            "level": {"from": "dark", "steps": [{"op": "add", "other": "dark"}]},
            "taps": {"op": "convolve", "values": [1, 0, -1.5], "width": 3},
        },
    }
    found = arrays_of(fovea.pipeline(document, FIELD, {"dark": dark}))
    fine, coarse = (ndi.gaussian_filter(FIELD, sigma) for sigma in (1, 3))
    expected = {
        "again": fine - FIELD,
        "band": fine - coarse,
        "level": 2 * dark[:, ::-1],
        "taps": ndi.convolve(FIELD, [[1, 0, -1.5]]),
    }
    assert list(found) == list(expected)
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, atol=1e-5, err_msg=name)


def test_a_view_keeps_the_picture_that_it_shows(fovea):
    document = {
        "results": {"twice": "multiply:value=2", "corner": "twice/crop:x=4,y=2,width=9,height=9"},
        "outputs": {
            "a": "corner/flip",
            "b": "twice/median/sobel",
            "c": "box:radius=4",
            "d": "corner/transpose/subtract:other=corner",
        },
    }
    corner = 2 * FIELD[2:11, 4:13]
    assert np.array_equal(arrays_of(fovea.pipeline(document, FIELD))["d"], corner.T - corner)


def test_a_result_with_alpha_is_given_to_a_step_as_a_file_would_be(fovea):
    overlay = np.dstack([FIELD, FIELD, FIELD, np.full_like(FIELD, 0.25)])
    document = {"results": {"overlay": {"from": "logo", "steps": "box"}}, "steps": "composite"}
    white = np.ones((40, 56, 3), np.float32)
    found = array_of(fovea.pipeline(document, white, {"logo": overlay}, has_alpha="true"))
    np.testing.assert_allclose(found[..., 0], 0.75 + ndi.uniform_filter(FIELD) / 4, atol=1e-5)


def test_each_output_has_its_own_format_options_and_findings(fovea):
    document = {
        "steps": "resize:width=48",
        "quality": 20,
        "outputs": {
            "rough.jpg": "",
            "fine.JPEG": {"quality": 98},
            "deep": {"steps": "gray", "format": "tiff", "depth": 16},
            "mask.webp": "threshold:level=0.25",
            "size.json": {"from": "image"},
            "stats": "threshold:level=0.75/stats",
        },
    }
    parts = fovea.pipeline(document, saved(PHOTO, "PNG", dpi=(300, 300))).parts()
    types = ["image/jpeg", "image/jpeg", "image/tiff", "image/webp"] + ["application/json"] * 2
    assert [part.headers["Content-Type"] for part in parts.values()] == types
    assert [parts[name].headers.get_filename() for name in ("deep", "mask.webp")] == [
        "deep.tiff",
        "mask.webp",
    ]
    for name, quality in (("rough.jpg", 20), ("fine.JPEG", 98)):
        pillows = opened(saved(PHOTO, "JPEG", quality=quality))
        assert opened(parts[name].body).quantization[0] == pillows.quantization[0]
    deep = opened(parts["deep"].body)
    assert (deep.mode, deep.size, round(deep.info["dpi"][0])) == ("I;16", (48, 32), 150)
    assert json.loads(parts["mask.webp"].headers["Fovea-Report"]) == {"level": 0.25}
    assert json.loads(parts["deep"].headers["Fovea-Report"]) == {}
    assert parts["size.json"].json() == {"width": 96, "height": 64, "channels": 3, "steps": []}
    steps = parts["stats"].json()["steps"]
    assert [step["op"] for step in steps] == ["resize", "threshold", "stats"]
    assert steps[1]["level"] == 0.75


def test_sizes_of_a_jpeg_share_a_decode_that_suits_the_largest(fovea):
    file = saved(scene(1600, 1200), "JPEG", quality=95)
    document = {"outputs": {str(width): f"resize:width={width}" for width in (40, 400, 100)}}
    for name, part in fovea.pipeline(document, file).parts().items():
        expected = opened(file).resize((int(name), int(name) * 3 // 4), Image.LANCZOS)
        assert np.abs(np.asarray(opened(part.body), float) - expected).mean() < 1


@pytest.mark.parametrize(
    ("extra", "options"),
    [
        ({"bundle": "zip"}, {}),
        ({"bundle": "multipart"}, {"bundle": "zip"}),
        ({}, {"headers": {"Accept": "application/zip"}}),
    ],
)
def test_outputs_come_as_a_zip_archive(fovea, extra, options):
    reply = fovea.pipeline(SIZES | extra, PNG, **options)
    assert reply.headers["Content-Type"] == "application/zip"
    archive = zipfile.ZipFile(io.BytesIO(reply.body))
    assert archive.testzip() is None
    assert archive.namelist() == ["small.png", "stats.json", "whole.png"]
    assert np.array_equal(opened(archive.read("whole.png")), PHOTO)
    means = json.loads(archive.read("stats.json"))["mean"]
    assert means == pytest.approx(PHOTO[:, :64].mean((0, 1)) / 255)


def test_pixels_that_spell_the_boundary_do_not_end_their_part(fovea):
    document = {"outputs": {"same.tiff": "convert"}}
    boundary = fovea.pipeline(document, PNG).headers.get_boundary()
    row = np.frombuffer(f"\r\n--{boundary}--\r\n".encode(), np.uint8)[None]
    assert np.array_equal(opened(fovea.pipeline(document, row).parts()["same.tiff"].body), row)


HAND_WRITTEN = """// Größen für den Shop
{
  "steps": ["flip", /* the "other" way, */ {"op": "add", "value": 1,},],  # twice
  "comment": "a \\" // b, ]",
}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_pipeline_reads_as_people_write_and_save_it(fovea, encoding):
    file = HAND_WRITTEN.replace("\n", "\r\n").replace("  ", "\u00a0\t", "u" in encoding)
    assert np.array_equal(
        array_of(fovea.pipeline(file.encode(encoding), FIELD)), FIELD[:, ::-1] + 1
    )


def test_stored_images_serve_as_the_picture_and_as_parts(fovea):
    first, second = (store(fovea, npy_bytes(a)).split("/")[-1] for a in (FIELD, FIELD.T))
    document = {
        "image": first,
        "results": {"turned": {"from": second, "steps": "transpose"}},
        "outputs": {"sum": "add:other=turned", "same": ""},
    }
    for _ in ("decoded", "cached"):
        found = arrays_of(fovea.request("POST", "/v1/run", json.dumps(document)))
        assert np.array_equal(found["sum"], 2 * FIELD)
        assert np.array_equal(found["same"], FIELD)
    assert (
        fovea.request("POST", "/v1/run", json.dumps(document | {"image": "0" * 32})).status == 404
    )


def test_a_pipeline_runs_as_an_asynchronous_job_and_its_mistakes_show_at_once(fovea):
    later = {"Prefer": "respond-async"}
    job = fovea.pipeline(SIZES, PNG, headers=later).headers["Location"]
    assert fovea.get(f"{job}?wait=60").json()["state"] == "done"
    assert np.array_equal(opened(fovea.get(f"{job}/result").parts()["whole"].body), PHOTO)
    assert "gaussian" in detail_of(fovea.pipeline("gausian", PNG, headers=later), 400)


def test_profile_times_each_step_in_the_order_of_running(fovea):
    timing = fovea.pipeline(SIZES, PNG, profile=1).headers["Server-Timing"]
    assert re.findall(r'step\d;desc="(\w+)"', timing) == ["crop", "resize", "stats", "convert"]


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (b'{\n"steps": "flip"\n"depth": 8}', ["line 3"]),
        (b"{'steps': 'flip'}", ["double quotes"]),
        ("{\u201csteps\u201d: \u201cflip\u201d}".encode(), ["double quotes"]),
        (b'{"outputs": {"a": "flip", "a": "gray"}}', ["duplicate"]),
        (b"", ["no step"]),
        ({}, ["makes nothing"]),
        ({"outputs": {}}, ["makes nothing"]),
        ({"output": {"a": "flip"}}, ["Did you mean outputs?"]),
        ({"outputs": ["flip"]}, ["each a name"]),
        ({"outputs": {"a": {"steps": "resize", "width": 9}}}, ['In "a"', '"width"', "go with it"]),
        ({"outputs": {"a.bmp": "flip"}}, ['In "a.bmp"', "png, jpeg"]),
        ({"outputs": {"a": {"quality": 0}}}, ['In "a"', "1 to 100"]),
        ({"outputs": {"a.jpg": {"depth": 16}}}, ['In "a.jpg"', "8 bits"]),
        ({"outputs": {"../a": "flip"}}, ["cannot be a name"]),
        ({"outputs": {'a"\r\nb': "flip"}}, ["cannot be a name"]),
        ({"outputs": {"image": "flip"}}, ["is taken"]),
        ({"outputs": {"a": "", "A.png": ""}, "bundle": "zip"}, ["one file"]),
        ({"results": {"a": "flip"}, "outputs": {"a": "flip"}}, ["both"]),
        ({"results": {"clean": "flip"}, "outputs": {"a": "gray"}}, ['"from": "clean"']),
        ({"results": {"clean": "flip"}, "steps": "add:other=claen"}, ['Is "claen" a slip']),
        ({"outputs": {"large": "", "b": {"from": "larg"}}}, ['In "b"', 'Did you mean "large"?']),
        ({"outputs": {"a": "b/flip", "b": "add:other=a"}}, ["each need the other"]),
        ({"outputs": {"gray": "gray", "b": "gray/sobel"}}, ["could be the operation"]),
        ({"outputs": {str(n): "" for n in range(33)}}, ["at most 32"]),
        ({"outputs": {str(n): "flip/flip/flip" for n in range(11)}}, ["33 steps", "max-steps"]),
        ({"steps": [{"resize": {"width": 9}}]}, ['{"op": "resize"']),
        ({"steps": {"op": "convolve", "values": [[1], [2]]}}, ["flat list"]),
        ({"steps": {"op": "resize", "width": "9/invert"}}, ["width must be", '"9/invert"']),
        ({"steps": {"op": "convolve", "values": [1, "2,width=1"]}}, ["Write a list with colons"]),
        (
            {"steps": {"op": "resize", "width=9/box:radius": 2}},
            ['no parameter "width=9/box:radius"'],
        ),
        ({"outputs": {"logo@1.5x": "flip"}}, ["last dot", "logo@1.5x.png"]),
        ({"steps": "flip", "format": "zip"}, ["bundle=zip"]),
        ({"steps": "flip", "bundle": "zip"}, ["outputs"]),
        ({"steps": "flip", "image": "photo.png"}, ["-F image=@FILE"]),
    ],
)
def test_a_mistake_is_named_with_its_way_out(fovea, document, words):
    detail = detail_of(fovea.pipeline(document, PNG), 400)
    assert all(word in detail for word in words), detail


@pytest.mark.parametrize(("steps", "status"), [("box:radius=-1", 400), ("add:other=half", 422)])
def test_a_failure_names_its_output_and_step(fovea, steps, status):
    document = {"outputs": {"half": "resize:scale=0.5", "bad": ["flip", "gray", steps]}}
    reply = fovea.pipeline(document, PNG)
    assert detail_of(reply, status).startswith('In "bad": ')
    assert (reply.json()["step"], reply.json()["step_number"]) == (steps.partition(":")[0], 3)


def test_a_failed_allocation_costs_at_most_its_request(start_daemon):
    daemon = start_daemon("--backend", "cpu", program="fovead-starved")
    client, statuses = Client(daemon.address, daemon.timeout), set()
    stack = tiff(np.stack([FIELD, FIELD]), photometric="minisblack")
    document = {"results": {"a": "flip"}, "outputs": {"b": "a/add:other=a", "c.csv": "a/stats"}}
    expected = daemon.pipeline(document, stack, page="all").body
    os.kill(daemon.pid, signal.SIGUSR1)
    for _ in range(300):
        with contextlib.suppress(ConnectionError, http.client.HTTPException):
            reply = client.pipeline(document, stack, page="all")
            assert reply.status == 503 or reply.body == expected, reply
            statuses.add(reply.status)
    os.kill(daemon.pid, signal.SIGUSR2)
    daemon.wait_for_log("starve: ended")
    assert 503 in statuses
    assert daemon.pipeline(document, stack, page="all").body == expected


def test_intermediate_results_are_freed_once_they_are_dead(start_daemon):
    """Each result takes 16 MiB, so 24 of them fit the budget only if they do not live at once."""
    daemon = start_daemon("--memory", "256MiB", "--gpu-memory", "256MiB", "--max-steps", "64")
    picture = np.zeros((2048, 2048), np.uint8)

    def peak_memory():
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{daemon.pid}/status").read_text())[1])

    def chain(last_steps):
        results = {f"r{n + 1}": f"r{n}/add:value=1" for n in range(24)} | {"r0": "convert"}
        return daemon.pipeline(
            {"results": results, "steps": ["r24", *last_steps, "stats"]}, picture
        )

    before = peak_memory()
    assert chain([]).json()["mean"] == [24]
    if daemon.get("/v1/device").json()["backend"] == "cpu":
        assert peak_memory() - before < 12 * 16 * 1024
    assert chain(["add:other=r1", "add:other=r12"]).json()["mean"] == [37]
    assert "needs" in detail_of(chain([f"add:other=r{n}" for n in range(1, 24)]), 413)
