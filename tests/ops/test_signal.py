import numpy as np
import pytest
from ops.samples import assert_close, noise
from PIL import Image
from scipy import ndimage as ndi
from scipy import signal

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
