"""Findings as CSV, and labels as a picture."""

import io
import json

import numpy as np
import pytest
from scipy import ndimage as ndi
from skimage import measure
from support.files import opened, saved, scene

PHOTO = scene(64, 48)
GRAIN = np.random.default_rng(0).random((48, 64), np.float32)
LABELS = ndi.label(GRAIN > 0.8, np.ones((3, 3)))[0]


def table(fovea, steps, picture, parts=None):
    reply = fovea.post(steps, picture, parts, format="csv")
    assert reply.headers["Content-Type"].startswith("text/csv"), reply
    return np.genfromtxt(io.BytesIO(reply.body), delimiter=",", names=True, ndmin=1)


def test_records_are_rows_with_a_column_for_each_number(fovea):
    found = table(fovea, "threshold:level=0.8/label/regions:intensity=image", GRAIN)
    asked = ["label", "area", "bbox", "centroid", "intensity_mean"]
    theirs = measure.regionprops_table(LABELS, GRAIN, asked)
    theirs["width"] = theirs["bbox-3"] - theirs["bbox-1"]
    names = {"label": "label", "area": "area", "bbox_y": "bbox-0", "bbox_width": "width"}
    for name, their_name in (
        names | {"centroid_x": "centroid-1", "mean": "intensity_mean"}
    ).items():
        assert found[name] == pytest.approx(theirs[their_name]), name


@pytest.mark.parametrize(("limit", "is_cut"), [(2, True), (1000, False)])
def test_a_table_says_that_it_was_cut_and_that_its_file_was_irregular(fovea, limit, is_cut):
    without_end = saved(PHOTO, "PNG")[:-12]
    reply = fovea.post(f"corners:limit={limit}", without_end, format="csv")
    report = json.loads(reply.headers["Fovea-Report"])
    assert report["truncated"] is is_cut
    assert "IEND" in report["warning"]


def test_polygons_have_a_row_for_each_point(fovea):
    picture = np.zeros((9, 12), np.float32)
    picture[2:5, 1:4] = picture[6:8, 5:11] = 1
    found = table(fovea, "label/contours", picture)
    for index, theirs in enumerate(measure.find_contours(picture, 0.5)):
        rows = found[found["index"] == index]
        assert set(rows["label"]) == {index + 1}
        places = np.column_stack([rows["points_y"], rows["points_x"]])
        assert np.array_equal([places.min(0), places.max(0)], [theirs.min(0), theirs.max(0)])


def test_no_records_leave_the_header(fovea):
    body = fovea.post("label/regions", 0 * GRAIN, format="csv").body
    assert body.startswith(b"label,area,")
    assert body.count(b"\n") == 1


def test_lists_and_the_rows_of_a_table_are_columns(fovea):
    stats = table(fovea, "stats", PHOTO)
    assert list(stats["index"]) == [0, 1, 2]
    assert stats["mean"] == pytest.approx(PHOTO.mean((0, 1)) / 255)
    counts = table(fovea, "histogram", PHOTO)
    assert counts.dtype.names == ("index", "counts_0", "counts_1", "counts_2")
    assert np.array_equal(counts["counts_2"], np.bincount(PHOTO[..., 2].ravel(), minlength=256))


def test_scalars_are_one_row(fovea):
    found = table(fovea, "compare", PHOTO, {"reference": PHOTO})
    assert found[["mse", "psnr"]].tolist() == [(0, np.inf)]


def test_a_signals_values_can_be_left_out_of_its_report(fovea):
    report = fovea.findings("stats", GRAIN[0], values="false")
    assert "values" not in report
    assert report["max"] == pytest.approx([GRAIN[0].max()])
    doubled = fovea.findings("convolve", GRAIN[0], values="2")["values"]
    assert doubled == pytest.approx(2 * GRAIN[0])


def test_a_signals_spectrum_is_reported_as_pairs(fovea):
    real, imaginary = np.transpose(fovea.findings("fft", GRAIN[0])["values"])
    np.testing.assert_allclose(real + 1j * imaginary, np.fft.fft(GRAIN[0]), atol=1e-5)


@pytest.mark.parametrize("steps", ["abs", "fft", "spectrogram", "threshold/label", "plot", "stats"])
@pytest.mark.parametrize("samples", [GRAIN, GRAIN[0]], ids=["picture", "signal"])
def test_every_kind_of_result_is_written_in_every_format_or_refused(fovea, samples, steps):
    for name in ("png", "jpeg", "webp", "tiff", "npy", "csv", "json"):
        reply = fovea.post(steps, samples, format=name)
        if reply.status != 200:
            assert (name, reply.status) in {("csv", 422), ("tiff", 422)}, reply


def test_labels_are_drawn_each_in_a_color_of_its_own_on_black(fovea):
    picture = np.asarray(opened(fovea.post("threshold:level=0.8/label", GRAIN, format="png").body))
    assert not picture[LABELS == 0].any()
    assert picture[LABELS > 0].max(axis=1).min() > 100
    pairs = np.unique(np.column_stack([LABELS.ravel(), picture.reshape(-1, 3)]), axis=0)
    assert len(pairs) == len(np.unique(pairs[:, 1:], axis=0)) == LABELS.max() + 1
