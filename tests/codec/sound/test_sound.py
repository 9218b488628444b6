"""WAV and FLAC, against SciPy's and Python's own WAV code."""

import io
import json
import wave

import numpy as np
import pytest
import soundfile
from scipy.io import wavfile

RATE = 8000
PCM = np.random.default_rng(0).integers(-(2**15), 2**15, (500, 2)).astype(np.int16)


def wav(samples, rate=RATE):
    file = io.BytesIO()
    wavfile.write(file, rate, samples)
    return file.getvalue()


def saved(samples, kind, subtype, **options):
    file = io.BytesIO()
    soundfile.write(file, samples, RATE, subtype, format=kind, **options)
    return file.getvalue()


def answer(fovea, steps, file, **query):
    reply = fovea.post(steps, file, **query)
    assert reply.status == 200, reply.body
    return reply


def piped_wav():
    file = bytearray(wav(PCM))
    file[4:8] = file[40:44] = b"\xff" * 4
    return bytes(file)


def piped_flac():
    file = bytearray(saved(PCM, "FLAC", "PCM_16"))
    file[22:26] = bytes(4)  # the count of samples in STREAMINFO
    return bytes(file)


FILES = {
    "16 bits": lambda: wav(PCM),
    "32 bits": lambda: wav(PCM.astype(np.int32) << 16),
    "floats": lambda: wav(PCM / np.float32(32768)),
    "doubles": lambda: wav(PCM / 32768),
    "extensible": lambda: saved(PCM, "WAVEX", "PCM_24"),
    "RF64": lambda: saved(PCM, "RF64", "PCM_16"),
    "FLAC": lambda: saved(PCM, "FLAC", "PCM_16"),
    "tagged FLAC": lambda: b"ID3\3\0\0\0\0\0\x0a" + bytes(10) + saved(PCM, "FLAC", "PCM_16"),
    "WAV from a pipe": piped_wav,
    "FLAC from a pipe": piped_flac,
}


@pytest.mark.parametrize("kind", FILES)
def test_sound_runs_from_minus_one_to_one_down_the_columns(fovea, kind):
    reply = answer(fovea, "convert", FILES[kind](), format="npy")
    np.testing.assert_array_equal(np.load(io.BytesIO(reply.body)), PCM / 32768)
    assert json.loads(reply.headers["Fovea-Report"]) == {"rate": RATE}


def test_bytes_are_centered_and_one_channel_has_one_axis(fovea):
    got = fovea.array("convert", wav(np.array([0, 128, 255], np.uint8)))
    np.testing.assert_array_equal(got, [-1, 0, 127 / 128])


@pytest.mark.parametrize("kind", ["16 bits", "FLAC"])
def test_the_default_reply_is_wav_with_the_same_samples(fovea, kind):
    reply = answer(fovea, "crop:x=100", FILES[kind]())
    assert reply.headers["Content-Type"] == "audio/wav"
    with wave.open(io.BytesIO(reply.body)) as file:
        assert (file.getframerate(), file.getnchannels()) == (RATE, 2)
        assert file.readframes(1000) == PCM[100:].tobytes()


@pytest.mark.filterwarnings("error")
def test_a_loud_result_turns_to_floats_rather_than_clip(fovea):
    _, got = wavfile.read(io.BytesIO(answer(fovea, "multiply:value=2", wav(PCM)).body))
    np.testing.assert_array_equal(got, PCM / 16384)


@pytest.mark.parametrize("query", [{"depth": 16}, {"format": "flac"}])
def test_integers_clip_and_say_how_often(fovea, query):
    reply = answer(fovea, "multiply:value=2", wav(PCM), **query)
    doubled = 2 * PCM.astype(int)
    got, rate = soundfile.read(io.BytesIO(reply.body), dtype="int16")
    np.testing.assert_array_equal(got, doubled.clip(-32768, 32767))
    report = json.loads(reply.headers["Fovea-Report"])
    assert report == {"rate": rate, "clipped": (abs(doubled) > 32768).sum()}


@pytest.mark.parametrize(("kind", "depth"), [("wav", 8), ("wav", 24), ("flac", 8), ("flac", 24)])
def test_an_array_with_a_rate_is_rounded_to_the_nearest_level(fovea, kind, depth):
    array = np.random.default_rng(1).uniform(-0.99, 0.99, (300, 3)).astype(np.float32)
    reply = answer(fovea, "convert", array, format=kind, depth=depth, rate=44100)
    got, rate = soundfile.read(io.BytesIO(reply.body))
    assert rate == 44100
    np.testing.assert_array_equal(got, np.rint(array * 2.0 ** (depth - 1)) / 2 ** (depth - 1))


@pytest.mark.parametrize("steps", ["fft", "fft/abs", "psd:length=64", "spectrogram:length=64"])
def test_what_is_no_longer_sound_comes_as_an_array(fovea, steps):
    assert answer(fovea, steps, wav(PCM)).headers["Content-Type"] == "application/x-npy"
    assert fovea.refusal(422, steps, wav(PCM), format="wav")["parameter"] == "format"


def test_a_measurement_leaves_the_samples_out_unless_asked(fovea):
    report = answer(fovea, "stats", wav(PCM)).json()
    assert "values" not in report
    np.testing.assert_allclose(report["mean"], (PCM / 32768).mean(axis=0), atol=1e-6)
    assert np.shape(answer(fovea, "stats", wav(PCM), values="true").json()["values"]) == (500, 2)


def with_a_hole():
    file = saved(PCM, "FLAC", "PCM_16")
    return file[:1000] + bytes(20) + file[1020:]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: wav(PCM)[:-100], "truncated"),
        (lambda: saved(PCM, "RF64", "PCM_16")[:-100], "truncated"),
        (lambda: saved(PCM, "WAV", "PCM_16", endian="BIG")[:-100], "truncated"),
        (lambda: saved(PCM, "FLAC", "PCM_16")[:-100], "damaged"),
        (with_a_hole, "damaged"),
        (lambda: wav(PCM)[:20] + b"\x77\x77" + wav(PCM)[22:], "cannot be read"),
        (lambda: wav(PCM[:0]), "not empty"),
        (lambda: wav(np.zeros((9, 17), np.int16)), "16 channels"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(fovea, make, words):
    assert words in fovea.refusal(422, "convert", make())["detail"]


def test_what_a_sound_file_cannot_hold_is_refused(fovea):
    assert fovea.refusal(422, "convert", np.zeros(9, "f4"), format="wav")["parameter"] == "rate"
    nine = fovea.refusal(422, "convert", np.zeros((99, 9), "f4"), format="flac", rate=RATE)
    assert "9 channels" in nine["detail"]
    assert fovea.refusal(400, "convert", wav(PCM), format="flac", depth=32)["parameter"] == "depth"
    assert fovea.refusal(400, "convert", np.zeros((4, 4), "u1"), depth=24)["parameter"] == "depth"


def test_normalize_keeps_sound_around_zero(fovea):
    quiet = PCM // 7 - 100
    expected = quiet / np.abs(quiet).max()
    np.testing.assert_allclose(fovea.array("normalize", wav(quiet)), expected, atol=1e-6)


@pytest.mark.parametrize("kind", ["wav", "flac"])
def test_an_array_of_pcm_counts_is_not_played_at_that_level(fovea, kind):
    assert "32768" in fovea.refusal(422, "convert", PCM, rate=RATE, format=kind)["detail"]
    reply = answer(fovea, "divide:value=32768", PCM, rate=RATE, format=kind, depth=16)
    np.testing.assert_array_equal(soundfile.read(io.BytesIO(reply.body), dtype="int16")[0], PCM)
