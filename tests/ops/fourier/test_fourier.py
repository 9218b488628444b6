import numpy as np
import pytest
from ops.samples import BORDERS, assert_close, noise, pixels, scene
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage as ndi
from scipy import signal
from skimage import feature

SHAPES = [(32, 64), (37, 53, 3), (1, 1), (1, 17), (17, 1), (101,)]


def axes(array):
    return (0, 1)[: array.ndim]


def transform(image):
    return np.fft.fftn(image.astype(float), axes=axes(image))


def filtered(image, gains):
    gains = gains[..., None] if image.ndim == 3 else gains
    return np.fft.ifftn(transform(image) * gains, axes=axes(image)).real


def frequencies(image):
    return np.meshgrid(*map(np.fft.fftfreq, image.shape[:2]), indexing="ij")


def low_gains(image, cutoff, shape):
    ratio = np.sqrt(sum(f**2 for f in frequencies(image))) / cutoff
    gains = {
        "gaussian": np.exp(-(ratio**2) / 2),
        "butterworth": 1 / (1 + ratio**4),
        "ideal": 1.0 * (ratio <= 1),
    }
    return gains[shape]


@pytest.mark.parametrize("shape", SHAPES)
def test_fft_matches_numpy_and_ifft_undoes_it(fovea, shape):
    image = noise(*shape)
    spectrum = fovea.array("fft", image)
    assert spectrum.dtype == np.complex64
    assert_close(spectrum, transform(image), 2e-6 * image.size)
    assert_close(fovea.array("ifft", transform(image).astype(np.complex64)), image)
    assert_close(fovea.array("fft/ifft", image), image)


# Too long for shared memory: smooth and even, smooth and odd, with prime sides, and prime.
@pytest.mark.parametrize("shape", [(44100,), (16875,), (34 * 499,), (8209,), (2, 16875), (8209, 3)])
def test_long_lines_match_numpy(fovea, shape):
    samples = np.random.default_rng(0).standard_normal(shape, np.float32)
    spectrum = np.fft.fftn(samples.astype(float))
    squares = sum(f**2 for f in np.meshgrid(*map(np.fft.fftfreq, shape), indexing="ij"))
    smooth = np.fft.ifftn(spectrum * np.exp(-squares / (2 * 0.1**2))).real
    assert_close(fovea.array("fft", samples), spectrum, 1e-5 * samples.size**0.5)
    assert_close(fovea.array("fft/ifft", samples), samples, 1e-5)
    assert_close(fovea.array("lowpass:cutoff=0.1", samples), smooth, 1e-5)


@pytest.mark.parametrize("length", [2**20, 3**8 * 175])
def test_a_signal_that_folds_into_a_tall_matrix_matches_numpy(fovea, length):
    samples = np.random.default_rng(0).standard_normal(length, np.float32)
    spectrum = np.fft.fft(samples.astype(float))
    assert_close(fovea.array("fft", samples), spectrum, 1e-5 * length**0.5)
    assert_close(fovea.array("fft/ifft", samples), samples, 1e-5)


def test_a_spectrum_is_drawn_as_its_centered_log_magnitude(fovea):
    image = noise(37, 52)
    level = np.fft.fftshift(np.log1p(np.abs(transform(image))))
    assert_close(
        pixels(fovea.post("fft", image, format="png", depth=8)), 255 * level / level.max(), 0.51
    )


def test_spectra_and_pictures_are_not_mixed_up(fovea):
    assert "Put fft before it" in fovea.refusal(422, "ifft", noise(4, 4))["detail"]
    assert "Put ifft before it" in fovea.refusal(422, "fft/gaussian", noise(4, 4))["detail"]


@pytest.mark.parametrize("size", SHAPES)
@pytest.mark.parametrize("shape", ["gaussian", "butterworth", "ideal"])
def test_pass_filters_match_numpy(fovea, size, shape):
    image = noise(*size)
    low, high = low_gains(image, 0.125, shape), low_gains(image, 0.3, shape)
    for step, gains in [
        ("lowpass:cutoff=0.125", low),
        ("highpass:cutoff=0.125", 1 - low),
        ("bandpass:low=0.125,high=0.3", (1 - low) * high),
    ][: 2 if image.ndim == 1 and shape != "ideal" else 3]:
        assert_close(fovea.array(f"{step},shape={shape}", image), filtered(image, gains))


@pytest.mark.parametrize(("low", "high"), [(0.009, 0.011), (0.002, 0.02)])
def test_a_signals_bandpass_is_scipys_forward_and_backward(fovea, low, high):
    wave = noise(8000)
    sections = signal.butter(2, [low, high], "bandpass", fs=1, output="sos")
    expected = signal.sosfiltfilt(sections, wave)[2000:-2000]
    got = fovea.array(f"bandpass:low={low},high={high},shape=butterworth", wave)[2000:-2000]
    assert np.std(got - expected) < 0.005 * np.std(expected)


@pytest.mark.parametrize("step", ["bandpass", "fir"])
def test_a_narrow_band_keeps_its_tone_and_no_other(fovea, step):
    kept, *others = np.sin(2 * np.pi * np.outer([0.01, 0.006, 0.015], np.arange(8000)))
    got = fovea.array(f"{step}:low=0.009,high=0.011", np.float32(kept + sum(others)))
    assert_close(got[2000:-2000], kept[2000:-2000], 0.01)


@pytest.mark.parametrize(("border", "mode"), BORDERS.items())
def test_a_gaussian_lowpass_is_a_gaussian_blur_with_any_border(fovea, border, mode):
    image = noise(37, 53)
    expected = ndi.gaussian_filter(image, 1 / (2 * np.pi * 0.05), mode=mode, truncate=8)
    assert_close(fovea.array(f"lowpass:cutoff=0.05,border={border}", image), expected)


def test_fftmask_is_laid_out_as_fft_is_drawn(fovea):
    image, mask = noise(37, 52, 3), noise(37, 52)
    expected = filtered(image, np.fft.ifftshift(mask))
    assert_close(fovea.array("fftmask", image, {"mask": mask}), expected)


def test_psd_matches_numpy(fovea):
    image = noise(37, 52) - 0.5
    power = np.abs(transform(image)) ** 2 / image.size
    assert_close(fovea.array("psd", image), power)
    assert_close(fovea.array("psd:center=true", image), np.fft.fftshift(power))


def stripes(shape, u, v):
    y, x = np.indices(shape)
    return (0.2 * np.cos(2 * np.pi * (u * x + v * y))).astype(np.float32)


@pytest.mark.parametrize("steps", ["notch:width=0.01", "notch:peaks=0.213:-0.117,width=0.02"])
def test_notch_removes_stripes(fovea, steps):
    clean = scene(200, 260)
    pattern = stripes(clean.shape, 0.213, -0.117)
    residue = fovea.array(steps, clean + pattern) - clean
    assert np.std(residue[20:-20, 20:-20]) < 0.1 * np.std(pattern)


def test_notch_removes_halftone_and_keeps_the_brightness(fovea):
    clean = 0.6 * ndi.gaussian_filter(scene(200, 260), 3)
    screen = 0.5 + 1.25 * (stripes(clean.shape, 0.11, 0.11) + stripes(clean.shape, 0.11, -0.11))
    printed = ndi.gaussian_filter(np.float32(clean > screen), 0.7)
    result = fovea.array("notch:width=0.04", printed)
    assert np.std(result - clean) < 0.25 * np.std(printed - clean)
    assert result.mean() == pytest.approx(printed.mean(), abs=1e-5)


def test_notch_can_spare_lines_of_text_beside_a_halftone(fovea):
    page = scene(240, 260) / 8 + 0.4 * (np.arange(240)[:, None] % 20 < 6)
    pattern = stripes(page.shape, 0.19, 0.21)
    printed = np.float32(page + pattern)
    residue = fovea.array("notch:width=0.02,spare=10", printed) - page
    assert np.std(residue[20:-20, 20:-20]) < 0.1 * np.std(pattern)


@pytest.mark.parametrize("size", [12, 24])
def test_notch_tells_a_page_of_text_by_itself(fovea, size):
    sheet, words = Image.new("L", (400, 400), 235), "the quick brown fox jumps over a lazy dog " * 4
    for line, y in enumerate(range(10, 370, size * 4 // 3)):
        ImageDraw.Draw(sheet).text((10, y), words[line * 3 :], 20, ImageFont.load_default(size))
    page = np.float32(sheet) / 255
    assert_close(fovea.array("notch:width=0.02", page), page)
    assert np.std(fovea.array("notch:width=0.02,spare=0", page) - page) > 0.03
    pattern = stripes(page.shape, 0.19, 0.21)
    assert np.std(fovea.array("notch", np.float32(page + pattern)) - page) < 0.2 * np.std(pattern)


def test_notch_takes_a_recordings_hum_and_leaves_its_bass(fovea):
    hum, bass = np.sin(2 * np.pi * np.outer([50, 110], np.arange(16000) / 16000))
    sound = np.float32(hum + bass)
    assert_close(fovea.array("notch:unit=hz,peaks=50", sound, rate=16000), bass, 1e-3)
    assert "hum" in fovea.refusal(422, "notch", sound, rate=16000)["detail"]


def test_notch_leaves_a_picture_with_no_pattern_alone(fovea):
    clean = scene(200, 260)
    assert_close(fovea.array("notch", clean), clean)


@pytest.mark.parametrize("steps", ["notch", "notch:peaks=0.05"])
def test_notch_removes_hum_from_a_signal(fovea, steps):
    clean, hum = scene(1, 4000)[0], stripes((1, 4000), 0.05, 0)[0]
    assert np.std(fovea.array(steps, clean + hum) - clean) < 0.2 * np.std(hum)


@pytest.mark.parametrize(("dx", "dy"), [(0, 0), (3.3, -1.75), (-20.5, 11.1)])
@pytest.mark.parametrize("blur", [0, 2])
def test_register_finds_a_shift_between_pixels(fovea, dx, dy, blur):
    whole = ndi.gaussian_filter(scene(220, 260), blur)
    moved = np.fft.ifft2(ndi.fourier_shift(transform(whole), (dy, dx))).real.astype(np.float32)
    frame = np.s_[35:-35, 35:-36]
    found = fovea.findings("register", 0.7 * moved[frame] + 0.1, {"reference": whole[frame]})
    assert (found["dx"], found["dy"]) == pytest.approx((dx, dy), abs=0.05)


def test_register_aligns_signals(fovea):
    wave = scene(1, 1000)[0]
    found = fovea.findings("register", wave[:-40], {"reference": wave[40:]})
    assert (found["dx"], found["dy"]) == pytest.approx((40, 0), abs=0.05)


def test_match_agrees_with_skimage(fovea):
    image = scene(70, 90)
    template = 0.5 * image[21:37, 50:69] + 0.2
    found = fovea.post("match", image, {"template": template}).json()
    assert (found["x"], found["y"], found["score"]) == pytest.approx((50, 21, 1), abs=1e-4)
    expected = feature.match_template(image.astype(float), template.astype(float))
    assert_close(fovea.array("match", image, {"template": template}), expected, 1e-4)


def test_match_is_not_misled_by_flat_areas(fovea):
    image = np.ones((120, 150), np.float32)
    image[80:100, 30:50] = noise(20, 20)
    template = image[76:96, 33:55] + 0.3 * noise(20, 22)
    found = fovea.findings("match", image, {"template": template})
    assert (found["x"], found["y"]) == (33, 76)
