"""Signal steps take the columns of an (N, C) array as signals."""

import numpy as np
import pytest
from scipy import ndimage, signal
from support.files import saved

TAPS = signal.firwin(101, 0.1, fs=1)
ALONG = {
    "fir:high=0.1": lambda v, axis: ndimage.convolve1d(v, TAPS, axis),
    "cumsum:": np.cumsum,
    "diff:": lambda v, axis: np.diff(v, axis=axis),
    "resample:length=7": lambda v, axis: signal.resample(v, 7, axis=axis),
}


def recording(length, channels):
    return np.random.default_rng(channels).normal(size=(length, channels)).astype(np.float32)


def with_axis(step, axis):
    return f"{step}{'' if step.endswith(':') else ','}axis={axis}"


@pytest.mark.parametrize("step", ALONG)
@pytest.mark.parametrize("channels", [1, 2, 3, 16])
def test_columns_are_filtered_along_their_length(fovea, step, channels):
    samples = recording(400, channels)
    found = fovea.array(step.rstrip(":"), samples)
    np.testing.assert_allclose(found, ALONG[step](np.float64(samples), 0), atol=1e-4)


@pytest.mark.parametrize("step", ALONG)
def test_a_given_axis_wins(fovea, step):
    for samples, axis in (recording(400, 5), "x"), (recording(30, 40), "y"):
        expected = ALONG[step](np.float64(samples), "yx".index(axis))
        np.testing.assert_allclose(fovea.array(with_axis(step, axis), samples), expected, atol=1e-4)


@pytest.mark.parametrize("channels", [1, 2])
def test_json_has_the_values_of_columns_as_of_any_signal(fovea, channels):
    samples = recording(40, channels)
    found = fovea.findings("cumsum", samples)["values"]
    np.testing.assert_allclose(found, np.cumsum(samples, 0), atol=1e-5)
    assert np.shape(found) == samples.shape
    assert "values" not in fovea.findings("cumsum", samples, values="false")
    assert "values" not in fovea.findings("convert", samples)


def test_pictures_and_wide_arrays_run_along_x(fovea):
    strip = np.random.default_rng(0).integers(0, 256, (400, 2), np.uint8)
    found = fovea.array("cumsum", saved(strip, "PNG"))
    np.testing.assert_allclose(found, np.cumsum(strip / 255, 1), atol=1e-6)
    for samples in recording(400, 17), recording(12, 4):
        np.testing.assert_allclose(fovea.array("cumsum", samples), samples.cumsum(1), atol=1e-5)


def test_other_steps_see_a_picture(fovea):
    samples = recording(400, 2)
    expected = ndimage.gaussian_filter(samples, 1)
    np.testing.assert_allclose(fovea.array("gaussian", samples), expected, atol=1e-5)


def test_columns_stay_columns_when_they_get_short(fovea):
    samples = recording(400, 2)
    expected = signal.resample(samples, 5).cumsum(0)
    np.testing.assert_allclose(
        fovea.array("resample:length=5/cumsum", samples), expected, atol=1e-5
    )


def test_a_column_of_json(fovea):
    assert fovea.post("cumsum", b"[[1],[2],[3]]").json() == [[1], [3], [6]]


def test_window_correlate_and_crossings(fovea):
    samples = recording(400, 2)
    faded = samples * signal.get_window("hann", 400)[:, None]
    np.testing.assert_allclose(fovea.array("window", samples), faded, atol=1e-5)
    probe = np.float32([1, -2, 4])
    found = fovea.array("correlate", samples, {"other": probe})
    np.testing.assert_allclose(found, signal.correlate(samples, probe[:, None]), atol=1e-4)
    assert fovea.findings("crossings", samples)["count"] == np.diff(samples > 0, axis=0).sum()


@pytest.mark.parametrize("channels", [1, 3])
def test_each_column_has_its_own_peaks(fovea, channels):
    samples = recording(400, channels)
    found = fovea.findings("peaks:distance=9,height=1", samples)["peaks"]
    assert [(peak.get("channel", 0), peak["x"]) for peak in found] == [
        (c, x)
        for c in range(channels)
        for x in signal.find_peaks(samples[:, c], distance=9, height=1)[0]
    ]


@pytest.mark.parametrize("channels", [1, 2, 3])
def test_a_spectrogram_is_of_the_channels_mean(fovea, channels):
    samples = recording(1000, channels)
    *_, expected = signal.spectrogram(samples.mean(1), window="hann", nperseg=64, noverlap=32)
    found = fovea.array("spectrogram:length=64", samples)
    np.testing.assert_allclose(found, expected, atol=1e-4 * expected.max())


def test_a_column_is_plotted_as_its_signal(fovea):
    samples = recording(400, 1)
    assert fovea.post("plot", samples).body == fovea.post("plot", samples[:, 0]).body
