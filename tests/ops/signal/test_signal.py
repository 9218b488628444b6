import numpy as np
import pytest
from ops.samples import assert_close, noise, pixels, scene
from PIL import Image
from scipy import ndimage as ndi
from scipy import signal
from skimage import feature

WAVE = noise(300) - 0.5
ZERO = {"mode": "constant"}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("gaussian:sigma=2", ndi.gaussian_filter1d(WAVE, 2, **ZERO)),
        ("box:radius=3", ndi.uniform_filter1d(WAVE, 7, **ZERO)),
        ("median:radius=3", ndi.median_filter(WAVE, 7, **ZERO)),
        ("erode:radius=5,shape=disk", ndi.minimum_filter1d(WAVE, 11, **ZERO)),
        ("sobel:direction=x", ndi.correlate1d(WAVE, [-1, 0, 1], **ZERO)),
        ("sobel:direction=y", 0 * WAVE),
        ("sobel:direction=magnitude", abs(ndi.correlate1d(WAVE, [-1, 0, 1], **ZERO))),
        ("laplacian:border=zero/pad:size=2", np.pad(ndi.laplace(WAVE, **ZERO), 2)),
        ("convolve:values=1:2:3:4", ndi.convolve1d(WAVE, [1, 2, 3, 4], **ZERO)),
    ],
)
def test_signals_are_filtered_along_x_only(fovea, steps, expected):
    assert_close(fovea.array(f"{steps},border=zero", WAVE), expected)


def test_a_resized_signal_stays_a_signal(fovea):
    expected = Image.fromarray(WAVE[None]).resize((900, 1), Image.Resampling.LANCZOS)
    assert_close(fovea.array("resize:scale=3", WAVE), np.asarray(expected)[0])


@pytest.mark.parametrize("steps", ["resize:height=2", "pad:top=1", "convolve:values=1:2,width=1"])
def test_a_signal_gets_no_second_row(fovea, steps):
    assert "signal" in fovea.refusal(422, steps, WAVE)["detail"]


def test_diff_matches_numpy(fovea):
    assert_close(fovea.array("diff", WAVE), np.diff(WAVE))


def test_crossings_are_counted(fovea):
    assert fovea.findings("crossings:level=0.1", WAVE)["count"] == np.diff(WAVE > 0.1).sum()


@pytest.mark.parametrize("shape", ["hann", "hamming", "blackman"])
@pytest.mark.parametrize("periodic", [True, False])
def test_window_matches_scipy(fovea, shape, periodic):
    steps = f"window:shape={shape},periodic={periodic}"
    assert_close(fovea.array(steps, WAVE), WAVE * signal.get_window(shape, 300, periodic))
    expected = np.outer(*(signal.get_window(shape, n, periodic) for n in (9, 12)))
    assert_close(fovea.array(steps, np.ones((9, 12), np.float32)), expected)


@pytest.mark.parametrize(
    ("band", "cutoff", "kind"),
    [
        ("high=0.1", 0.1, "lowpass"),
        ("low=0.2", 0.2, "highpass"),
        ("low=0.1,high=0.2", [0.1, 0.2], "bandpass"),
    ],
)
def test_fir_matches_scipy(fovea, band, cutoff, kind):
    expected = ndi.convolve1d(WAVE, signal.firwin(41, cutoff, pass_zero=kind, fs=1))
    assert_close(fovea.array(f"fir:taps=41,{band}", WAVE), expected)


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize(("image", "other"), [(WAVE, noise(40)), (noise(20, 30), noise(5, 8))])
def test_correlate_matches_scipy(fovea, mode, image, other):
    result = fovea.array(f"correlate:mode={mode}", image, {"other": other})
    assert_close(result, signal.correlate(image, other, mode), 1e-4)


@pytest.mark.parametrize("shape", [(300,), (75,), (6, 40)])
@pytest.mark.parametrize("length", [1, 20, 33, 40, 600, 601])
def test_resample_matches_scipy(fovea, shape, length):
    wave = noise(*shape)
    expected = signal.resample(wave.astype(float), length, axis=-1)
    assert_close(fovea.array(f"resample:length={length}", wave), expected)


def test_cumsum_matches_numpy_and_does_not_drift(fovea):
    wave, picture = noise(300001), noise(70, 50, 3)
    np.testing.assert_allclose(fovea.array("cumsum", wave), np.cumsum(wave, dtype=float), 1e-7)
    for axis, name in enumerate("yx"):
        expected = np.cumsum(picture, axis, dtype=float)
        np.testing.assert_allclose(fovea.array(f"cumsum:axis={name}", picture), expected, 1e-7)


STEPS = np.float32(np.round(np.cumsum(noise(20000) - 0.5)))  # with flat tops and ties
SWELL = np.float32(np.sin(np.arange(9000) / 3) * np.hanning(9000))
GAPS = np.where(noise(5000, seed=1) < 0.01, np.nan, noise(5000))


@pytest.mark.parametrize(
    ("wave", "arguments"),
    [
        (WAVE, {}),
        (WAVE[:2], {}),
        (STEPS, {}),
        (STEPS, {"prominence": 2, "height": -3}),
        (GAPS, {"prominence": 0.5}),
        (SWELL, {"distance": 30}),
        (noise(5000), {"distance": 3}),
        (noise(5000), {"distance": 17, "height": 0.3, "prominence": 0.9}),
    ],
)
def test_peaks_match_scipy(fovea, wave, arguments):
    places, about = signal.find_peaks(wave, **{"prominence": 0, **arguments})
    found = fovea.findings("peaks", wave, **arguments)
    assert found["count"] == len(places)
    assert [peak["x"] for peak in found["peaks"]] == list(places)
    assert_close(np.array([peak["height"] for peak in found["peaks"]]), wave[places])
    assert_close(np.array([peak["prominence"] for peak in found["peaks"]]), about["prominences"])


def test_peaks_of_a_picture_match_scikit_image(fovea):
    picture = scene(60, 80)
    expected = feature.peak_local_max(picture, 4, 0.5, exclude_border=False)
    found = fovea.findings("peaks:distance=4,height=0.5", picture)["peaks"]
    assert [[peak["y"], peak["x"]] for peak in found] == sorted(expected.tolist())
    assert len(found) > 5


@pytest.mark.parametrize("steps", ["peaks:limit=9", "peaks:limit=9,distance=5"])
def test_too_many_peaks_are_not_cut_silently(fovea, steps):
    assert "limit is 9" in fovea.refusal(422, steps, WAVE)["detail"]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {"nperseg": 256, "noverlap": 128}),
        ({"length": 101, "hop": 7, "rate": 8000}, {"nperseg": 101, "noverlap": 94, "fs": 8000}),
        ({"length": 64, "detrend": "false"}, {"nperseg": 64, "noverlap": 32, "detrend": False}),
        ({"length": 5000, "window": "blackman"}, {"nperseg": 2000, "window": "blackman"}),
    ],
)
def test_spectrogram_matches_scipy(fovea, ours, theirs):
    wave = noise(2000)
    expected = signal.spectrogram(wave.astype(float), **{"window": "hann", **theirs})[2]
    assert_close(fovea.array("spectrogram", wave, **ours), expected, 1e-5 * expected.max())


def test_later_steps_take_a_spectrogram_as_a_picture(fovea):
    expected = signal.spectrogram(WAVE[::-1], window="hann", nperseg=32, noverlap=16)[2]
    result = pixels(fovea.post("flip/spectrogram:length=32/sqrt/clamp", WAVE, format="png"))
    assert_close(result / 65535, np.sqrt(expected).clip(0, 1), 1e-4)
