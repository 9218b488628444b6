"""page=all: the steps on every page of a file."""

import csv
import io
import json

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage as ndi
from support.files import saved, scene, tiff
from support.service import detail_of, store

STACK = np.random.default_rng(0).integers(0, 65536, (5, 24, 32)).astype(np.uint16)
FILE = tiff(STACK, photometric="minisblack", resolution=(600, 600), resolutionunit="inch")


def pages_of(reply):
    assert (reply.status, reply.headers["Content-Type"]) == (200, "image/tiff"), reply
    return [page.asarray() for page in tifffile.TiffFile(io.BytesIO(reply.body)).pages]


def book(pictures, kind="TIFF", **options):
    first, *rest = map(Image.fromarray, pictures)
    return saved(first, kind, save_all=True, append_images=rest, **options)


@pytest.mark.parametrize("compression", ["fast", "small"])
def test_a_stack_comes_back_as_a_stack_with_its_depth_and_resolution(fovea, compression):
    reply = fovea.post("median", FILE, page="all", compression=compression)
    assert np.array_equal(pages_of(reply), ndi.median_filter(STACK, (1, 3, 3)))
    for page in tifffile.TiffFile(io.BytesIO(reply.body)).pages:
        assert (page.dtype, page.resolution) == (np.uint16, (600, 600))


def test_pages_keep_their_own_sizes_and_channels(fovea):
    pictures = [scene(20, 10), scene(300, 200, 1), scene(7, 9, 4)]
    found = pages_of(fovea.post("flip", book(pictures), page="all"))
    assert all(np.array_equal(a, b[:, ::-1]) for a, b in zip(found, pictures, strict=True))


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "GIF"])
def test_an_animation_gives_its_frames(fovea, kind):
    frames = [scene(20, 10, 1, seed) for seed in range(3)]
    found = pages_of(fovea.post("flatten/gray", book(frames, kind, lossless=True), page="all"))
    assert np.array_equal(found, frames)


def test_a_file_of_one_page_gives_a_list_of_one(fovea):
    assert [report["page"] for report in fovea.findings("stats", STACK[0], page="all")] == [0]
    assert np.array_equal(pages_of(fovea.post("convert", STACK[0], page="all")), STACK[:1])


def test_findings_come_as_a_list_or_as_one_table(fovea):
    reports = fovea.post("stats", FILE, page="all").json()
    assert [report["page"] for report in reports] == list(range(5))
    assert [report["mean"][0] for report in reports] == pytest.approx(STACK.mean((1, 2)) / 65535)
    table = fovea.post("threshold:level=0.9/label/regions", FILE, page="all", format="csv")
    rows = list(csv.DictReader(io.StringIO(table.body.decode())))
    areas = [sum(int(row["area"]) for row in rows if row["page"] == str(n)) for n in range(5)]
    assert areas == list((STACK / 65535 > 0.9).sum((1, 2)))


def test_every_output_of_a_pipeline_gathers_its_pages(fovea):
    document = {
        "page": "all",
        "results": {"level": "subtract:other=dark"},
        "outputs": {"level.tif": {"from": "level", "depth": 32}, "stats": "level/stats"},
    }
    parts = fovea.pipeline(document, FILE, {"dark": STACK[0]}).parts()
    expected = (STACK / 65535) - STACK[0] / 65535
    np.testing.assert_allclose(pages_of(parts["level.tif"]), expected, atol=1e-6)
    highest = [report["max"][0] for report in parts["stats"].json()]
    assert highest == pytest.approx(expected.max((1, 2)), abs=1e-6)


def test_stored_files_and_asynchronous_jobs_take_all_pages(fovea):
    image = store(fovea, FILE)
    assert fovea.get(f"{image}/convert?page=0").status == 200
    assert np.array_equal(pages_of(fovea.get(f"{image}/convert?page=all")), STACK)
    document = json.dumps({"image": image.split("/")[-1], "steps": "invert"})
    job = fovea.request("POST", "/v1/run?page=all", document, {"Prefer": "respond-async"})
    assert fovea.get(f"{job.headers['Location']}?wait=60").json()["state"] == "done"
    assert np.array_equal(pages_of(fovea.get(f"{job.headers['Location']}/result")), ~STACK)


def test_refusals_name_the_page_or_the_way_out(fovea):
    assert "page=all" in detail_of(fovea.post("convert", FILE), 422)
    assert "tiff" in detail_of(fovea.post("convert", FILE, page="all", format="png"), 400)
    uneven = book([scene(40, 40), scene(40, 40), scene(9, 9)])
    reply = fovea.post("crop:x=20,y=20,width=9,height=9", uneven, page="all")
    assert detail_of(reply, 422).startswith("On page 2: ")
    spoiled = bytearray(tiff(STACK, photometric="minisblack", compression="zlib"))
    spoiled[tifffile.TiffFile(io.BytesIO(spoiled)).pages[3].dataoffsets[0] + 50] ^= 0xFF
    assert detail_of(fovea.post("convert", spoiled, page="all"), 422).startswith("On page 3: ")
    endless = tiff(np.zeros((10001, 2, 2), np.uint8), photometric="minisblack")
    assert "at most 10000" in detail_of(fovea.post("convert", endless, page="all"), 413)


def test_a_job_holds_one_page_at_a_time_and_is_admitted_for_its_whole_reply(start_daemon):
    daemon = start_daemon("--memory", "128MiB", "--gpu-memory", "128MiB")
    stack = np.broadcast_to(np.arange(40, dtype=np.uint8)[:, None, None], (40, 1024, 1024))
    file = tiff(stack, photometric="minisblack", compression="zlib")  # 160 MiB as floats
    reports = daemon.post("box/stats", file, page="all").json()
    assert [report["mean"][0] * 255 for report in reports] == pytest.approx(range(40))
    assert "needs" in detail_of(daemon.post("convert", file, page="all", depth=32), 413)


def test_a_stack_is_never_cut_silently(fovea):
    whole = book(STACK)
    cut = whole[: tifffile.TiffFile(io.BytesIO(whole)).pages[3].offset]
    assert "truncated" in detail_of(fovea.post("convert", cut, page="all"), 422)
    folded = tiff(STACK, imagej=True, truncate=True)
    assert "in one page" in detail_of(fovea.post("convert", folded, page="all"), 422)
    for kind in ("PNG", "WEBP", "GIF"):
        frames = book([scene(40, 30, 1, seed) for seed in range(4)], kind)
        for size in range(len(frames) // 2, len(frames) - 20, 37):
            assert fovea.post("convert", frames[:size], page="all").status == 422, (kind, size)


def test_imagejs_scale_is_kept_on_every_page(fovea):
    file = tiff(STACK, imagej=True, resolution=(4, 4), metadata={"unit": "um", "axes": "TYX"})
    pages = tifffile.TiffFile(
        io.BytesIO(fovea.post("resize:scale=0.5", file, page="all").body)
    ).pages
    assert [page.get_resolution("micrometer") for page in pages] == [pytest.approx((2, 2))] * 5
