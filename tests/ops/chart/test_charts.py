"""Signals and spectrograms as pictures."""

import numpy as np
import pytest
from ops.samples import noise, opened, pixels


def within_frame(picture):
    """The frame is the only long run of its gray."""
    gray = (picture == (0x8A, 0x90, 0x99)).all(axis=2)
    top, bottom = np.flatnonzero(gray.mean(axis=1) > 0.5)
    left, right = np.flatnonzero(gray.mean(axis=0) > 0.3)[:2]
    return picture[top + 1 : bottom, left + 1 : right].astype(int)


def ink_of(reply):
    area = within_frame(pixels(reply))
    return area[..., 2] - area[..., 0] > 60


def test_a_line_passes_through_its_samples(fovea):
    wave = np.float32([-300, 700, 200, 200, 450])
    ink = ink_of(fovea.post("convert", wave, format="png"))
    height, width = ink.shape
    # The axis reaches a twentieth of the range beyond the extremes.
    expected = (750 - np.interp((np.arange(width) + 0.5) / width * 4, range(5), wave)) / 1100
    drawn = (ink * (np.arange(height)[:, None] + 0.5)).sum(axis=0) / ink.sum(axis=0)
    np.testing.assert_allclose(drawn, expected * height, atol=1.2)


@pytest.mark.parametrize("at", [77777, 300002])
def test_one_spike_among_many_samples_shows(fovea, at):
    wave = np.zeros(300003, np.float32)
    wave[[at, 5, 9]] = 1, np.nan, np.inf
    ink = ink_of(fovea.post("convert", wave, format="png"))
    columns = np.flatnonzero(ink[ink.shape[0] // 10])
    assert 1 <= len(columns) <= 3
    assert abs(columns.mean() + 0.5 - at / len(wave) * ink.shape[1]) < 1.5


def test_missing_samples_leave_a_gap(fovea):
    ink = ink_of(fovea.post("convert", np.float32([0, 1, np.nan, 1, 0]), format="png"))
    assert ink.any(axis=0).mean() == pytest.approx(0.5, abs=0.01)


def test_a_spectrum_has_frequency_0_in_the_middle(fovea):
    wave = np.float32(np.cos(np.arange(400) * 2 * np.pi * 0.1) + noise(400) / 10)
    ink = ink_of(fovea.post("fft", wave, format="png"))
    highest = np.flatnonzero(ink[ink.shape[0] // 15]) / ink.shape[1]
    assert set(np.round(highest, 2)) == {0.4, 0.6}


def test_a_spectrums_line_goes_on_where_it_is_zero(fovea):
    assert ink_of(fovea.post("fft", np.ones(64, np.float32), format="png")).any(axis=0).all()


def test_silence_is_dark_in_a_spectrogram(fovea):
    reply = fovea.post("spectrogram", np.zeros(1000, np.float32), format="png")
    assert within_frame(pixels(reply)).max() < 10


def test_a_spectrogram_has_time_across_and_frequency_up(fovea):
    wave = np.float32(np.sin(2 * np.pi * np.cumsum(np.repeat([0.1, 0.4], 4000))))
    area = within_frame(pixels(fovea.post("spectrogram", wave, format="png"))).sum(axis=2)
    heights = 1 - area.argmax(axis=0) / area.shape[0]
    np.testing.assert_allclose(heights[[100, 400, 700, 1000]], [0.2, 0.2, 0.8, 0.8], atol=0.01)


@pytest.mark.parametrize("steps", ["plot", "fft/plot", "spectrogram/plot"])
@pytest.mark.parametrize(
    "body", [b"1\n2\n3\n", b"[7]", b"nan\nnan", b"-3e38\n3e38", b"1e-45\n0", b"16777216\n16777218"]
)
def test_plot_gives_a_png_of_any_size_for_any_signal(fovea, steps, body):
    picture = opened(fovea.post(f"{steps}:width=240,height=120,rate=50", body))
    assert (picture.format, picture.size, picture.mode) == ("PNG", (240, 120), "RGB")


def test_a_row_of_a_picture_is_plotted_as_its_signal_is(fovea):
    picture = noise(9, 40)
    np.testing.assert_array_equal(
        pixels(fovea.post("plot:row=7", picture)),
        pixels(fovea.post("convert", picture[7], format="png")),
    )
    assert fovea.refusal(422, "plot:row=9", picture)["parameter"] == "row"


@pytest.mark.parametrize("channels", [1, 4])
def test_a_pictures_spectrum_is_not_plotted(fovea, channels):
    assert "format=png" in fovea.refusal(422, "fft/plot", noise(9, 12, channels))["detail"]


@pytest.mark.parametrize("wave", [[-0.15, 0.12], [1, 9], [-60, 45], [0.51, 0.74]])
def test_a_small_chart_has_two_numbers_to_give_its_scale(fovea, wave):
    area = within_frame(pixels(fovea.post("plot:width=240,height=160", np.float32(wave))))
    grid_lines = (area == (0xE7, 0xE9, 0xEC)).all(axis=2).mean(axis=1) > 0.5
    assert grid_lines.sum() >= 2


def test_tiff_keeps_the_samples(fovea):
    wave = noise(50, dtype=np.uint8)
    np.testing.assert_array_equal(pixels(fovea.post("convert", wave, format="tiff")), [wave])
