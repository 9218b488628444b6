"""Signals that have a rate, and complex numbers, against NumPy and SciPy."""

import io
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage, signal

RATE = 2000
TIME = np.arange(4000) / RATE
NOISE = np.random.default_rng(0).normal(0, 0.05, (len(TIME), 2))
STEREO = (np.sin(2 * np.pi * np.outer(TIME, [50, 440])) * [0.5, 0.25] + NOISE).astype("f4")
MONO = STEREO.sum(axis=1)
IQ = (np.exp(-2j * np.pi * 300 * TIME) + NOISE @ [1, 1j]).astype("c8")


def send(fovea, steps, array, **query):
    reply = fovea.post(steps, array, **{"rate": RATE, "format": "npy"} | query)
    assert reply.status == 200, reply.body
    return reply


def run(fovea, steps, array, **query):
    return np.load(io.BytesIO(send(fovea, steps, array, **query).body))


@pytest.mark.parametrize("array", [STEREO, IQ], ids=["stereo", "complex"])
@pytest.mark.parametrize(
    ("params", "cutoffs", "kind", "taps"),
    [
        ("high=100", 100, "lowpass", 101),
        ("low=100,high=500", [100, 500], "bandpass", 101),
        ("low=100,high=500,stop=true", [100, 500], "bandstop", 101),
        ("low=45,high=55,stop=true,taps=601", [45, 55], "bandstop", 601),
        ("high=100,stop=true", 100, "highpass", 101),
    ],
)
def test_fir_in_hertz(fovea, array, params, cutoffs, kind, taps):
    weights = signal.firwin(taps, cutoffs, pass_zero=kind, fs=RATE)
    expected = ndimage.convolve1d(array, weights, axis=0)
    assert_allclose(run(fovea, f"fir:{params},unit=hz", array), expected, atol=2e-5)


def test_a_narrow_band_is_stopped_without_a_word_on_taps(fovea):
    hum, tone = np.sin(2 * np.pi * 50 * TIME), np.sin(2 * np.pi * 70 * TIME)
    got = run(fovea, "fir:unit=hz,low=45,high=55,stop=true", (hum + tone).astype("f4"))
    assert_allclose(got[500:-500], tone[500:-500], atol=0.01)


@pytest.mark.parametrize(
    ("band", "passed", "stopped"),
    [
        ("low=100", 200, 50),
        ("high=200", 100, 400),
        ("low=900,high=1100", 1000, 700),
        ("low=100,high=2000,stop=true", 3000, 400),
        ("low=20000,high=21900,stop=true", 22000, 21000),
    ],
)
def test_fir_has_taps_enough_for_a_recording(fovea, band, passed, stopped):
    kept, gone = np.sin(2 * np.pi * np.outer([passed, stopped], np.arange(6000) / 44100))
    got = fovea.array(f"fir:unit=hz,{band}", (kept + gone).astype("f4"), rate=44100)
    assert_allclose(got[1000:-1000], kept[1000:-1000], atol=0.01)


@pytest.mark.parametrize(
    ("step", "gain"),
    [
        ("lowpass:cutoff=100,border=wrap", lambda f: np.exp(-0.5 * (f / 100) ** 2)),
        ("highpass:cutoff=100.2,shape=ideal,border=wrap", lambda f: abs(f) > 100.2),
        ("bandpass:low=40.2,high=60.2,shape=ideal,border=wrap", lambda f: abs(abs(f) - 50.2) < 10),
        ("notch:peaks=50,width=2", lambda f: 1 - np.exp(-0.5 * ((abs(f) - 50) / 2) ** 2)),
    ],
)
def test_each_channel_is_filtered_alone(fovea, step, gain):
    gains = gain(np.fft.fftfreq(len(TIME), 1 / RATE))[:, None]
    expected = np.fft.ifft(np.fft.fft(STEREO, axis=0) * gains, axis=0).real
    assert_allclose(run(fovea, f"{step},unit=hz", STEREO), expected, atol=2e-4)


@pytest.mark.parametrize("array", [MONO, STEREO, IQ], ids=["mono", "stereo", "complex"])
@pytest.mark.parametrize(
    ("params", "options"),
    [
        ("length=256", {"nperseg": 256}),
        (
            "length=301,hop=100,window=hamming,detrend=false",
            {"nperseg": 301, "noverlap": 201, "window": "hamming", "detrend": False},
        ),
    ],
)
def test_welch(fovea, array, params, options):
    reply = send(fovea, f"psd:{params}", array)
    frequencies, expected = signal.welch(
        array, RATE, axis=0, return_onesided=array is not IQ, **options
    )
    assert_allclose(np.load(io.BytesIO(reply.body)), expected, rtol=2e-3)
    assert json.loads(reply.headers["Fovea-Report"])["bin_width"] == pytest.approx(frequencies[1])


@pytest.mark.parametrize("array", [STEREO, IQ], ids=["stereo", "complex"])
def test_a_spectrogram_takes_the_signals_rate(fovea, array):
    mix = array.mean(axis=1) if array is STEREO else array
    *_, expected = signal.spectrogram(mix, RATE, "hann", 128, 64, return_onesided=array is not IQ)
    assert_allclose(run(fovea, "spectrogram:length=128", array), expected, rtol=1e-3, atol=1e-8)


@pytest.mark.parametrize(
    ("steps", "array", "expected"),
    [
        ("fft/peaks:height=100", MONO, [50, 440, -440, -50]),
        ("fft/abs/crop:x=200,width=1000/peaks:height=100", MONO, [440]),
        ("psd:length=200/peaks:height=0.001", STEREO, [50, 440]),
        ("psd:center=true/peaks:height=100", IQ, [-300]),
        ("psd:length=200/peaks:height=0.01", IQ, [-300]),
    ],
)
def test_peaks_of_a_spectrum_are_in_hertz(fovea, steps, array, expected):
    peaks = send(fovea, steps, array, format="json", values="false").json()["peaks"]
    assert [peak["frequency"] for peak in peaks] == pytest.approx(expected)


def test_peaks_say_no_frequency_that_they_do_not_know(fovea):
    for steps in ["fft/abs/flip", "fft/abs/resample:length=2000"]:
        peaks = send(fovea, f"{steps}/peaks:height=100", MONO, format="json").json()["peaks"]
        assert set(peaks[0]) == {"x", "height", "prominence"}


def test_peaks_in_time_are_in_seconds(fovea):
    peaks = send(fovea, "peaks", np.array([0, 0, 0, 1, 0], "f4"), format="json").json()["peaks"]
    assert peaks == [{"x": 3, "height": 1, "prominence": 1, "time": 3 / RATE}]


def test_resample_to_a_rate(fovea):
    reply = send(fovea, "resample:new_rate=1500", STEREO)
    assert_allclose(np.load(io.BytesIO(reply.body)), signal.resample(STEREO, 3000), atol=2e-5)
    assert json.loads(reply.headers["Fovea-Report"]) == {"rate": 1500}


@pytest.mark.parametrize("shape", [(37,), (6, 10, 3)])
@pytest.mark.parametrize(
    ("steps", "formula"),
    [
        ("abs", abs),
        ("angle", np.angle),
        ("angle:degrees=true/divide:value=90", lambda z: np.angle(z, deg=True) / 90),
        ("real", np.real),
        ("imag", np.imag),
        ("conj", np.conj),
        ("add:value=2", lambda z: z + 2),
        ("divide:value=4", lambda z: z / 4),
        ("fft", lambda z: np.fft.fftn(z, axes=range(min(z.ndim, 2)))),
        ("ifft:real=false", lambda z: np.fft.ifftn(z, axes=range(min(z.ndim, 2)))),
    ],
)
def test_complex_numbers(fovea, shape, steps, formula):
    z = (np.random.default_rng(2).normal(size=(*shape, 2)) @ [1, 1j]).astype("c8")
    assert_allclose(run(fovea, steps, z), formula(z), atol=3e-5)


@pytest.mark.parametrize("step", ["add", "subtract", "multiply", "divide"])
@pytest.mark.parametrize(
    ("a", "b"), [(IQ, IQ[::-1]), (IQ, MONO + 2), (STEREO, IQ)], ids=["both", "first", "second"]
)
def test_complex_operands(fovea, step, a, b):
    got = fovea.array(step, a, {"other": b}, rate=RATE)
    assert_allclose(got.T, getattr(np, step)(a.T, b), atol=1e-5)


@pytest.mark.parametrize(
    ("status", "steps", "array", "query", "parameter", "words"),
    [
        (400, "fir:high=100", MONO, {}, "high", "unit=hz"),
        (422, "fir:high=100,unit=hz", MONO, {}, "rate", "?rate="),
        (422, "fir:high=1200,unit=hz", MONO, {"rate": RATE}, "high", "to 1000"),
        (400, "fir:low=9,high=8,unit=hz", MONO, {"rate": RATE}, "low", "under high"),
        (422, "fir:low=0.01,unit=hz", MONO, {"rate": RATE}, "taps", "narrow"),
        (400, "fir:stop=true", MONO, {}, "stop", "every frequency"),
        (422, "lowpass:cutoff=9,unit=hz", STEREO.T, {"rate": RATE}, "unit", "(N, C)"),
        (422, "psd:length=8", np.zeros((20, 20), "f4"), {}, "length", "signals"),
        (422, "resample:new_rate=9", MONO, {}, "rate", "?rate="),
        (400, "convert", MONO, {"rate": "48kHz"}, "rate", "48000"),
    ],
)
def test_refusals(fovea, status, steps, array, query, parameter, words):
    problem = fovea.refusal(status, steps, array, **query)
    assert problem["parameter"] == parameter
    assert words in problem["detail"]


def test_a_recordings_end_does_not_reach_its_start(fovea):
    drifting = np.float32(MONO + 3 * TIME)
    smooth = ndimage.gaussian_filter1d(drifting, RATE / (2 * np.pi * 5), truncate=8)
    assert_allclose(run(fovea, "lowpass:unit=hz,cutoff=5", drifting), smooth, atol=1e-4)
    assert_allclose(run(fovea, "highpass:unit=hz,cutoff=5", drifting), drifting - smooth, atol=1e-4)
