"""Deconvolution of volumes, against NumPy and against the truth of made-up specimens."""

import io
import json

import numpy as np
import pytest
from scipy import ndimage, signal, special
from support.files import tiff

OPTICS = "na=1.2,wavelength=520,index=1.333"
VOXEL = (0.25, 0.1, 0.1)


def bell(shape, sigmas, center=None):
    center = [n // 2 for n in shape] if center is None else center
    offsets = np.ogrid[tuple(slice(-c, n - c) for n, c in zip(shape, center, strict=True))]
    psf = np.exp(
        -sum((offset / sigma) ** 2 for offset, sigma in zip(offsets, sigmas, strict=True)) / 2
    )
    return psf / psf.sum()


PSF = bell((7, 7, 7), (1.5, 1, 1))


def specimen(shape, seed=0):
    rng = np.random.default_rng(seed)
    points = (rng.random(shape) < 0.004) * rng.uniform(2e4, 6e4, shape)
    return 20 + ndimage.gaussian_filter(points, 0.8)


def imaged(psf=PSF, shape=(14, 24, 28), noisy=False):
    """The truth and its image, both cut from a larger specimen."""
    whole = specimen([n + p - 1 for n, p in zip(shape, psf.shape, strict=True)])
    seen = signal.fftconvolve(whole, psf, "valid")
    truth = whole[tuple(slice(p // 2, p // 2 + n) for n, p in zip(shape, psf.shape, strict=True))]
    return truth, (np.random.default_rng(0).poisson(seen) if noisy else seen).astype(np.float32)


def deconvolved(fovea, arguments, seen, psf=PSF, **query):
    parts = None if psf is None else {"psf": psf}
    return fovea.array(f"deconvolve:{arguments}", seen, parts, **{"axes": "zyx", **query})


def error(ours, truth):
    return np.sqrt(np.mean((ours - truth) ** 2))


def lucy(seen, psf, rounds):
    """With Bertero and Boccacci's weights, from a flat start."""
    shares = signal.fftconvolve(np.ones_like(seen, float), psf[::-1, ::-1, ::-1])
    light = signal.fftconvolve(seen, psf[::-1, ::-1, ::-1]) / np.maximum(shares, 1e-4)
    for _ in range(rounds - 1):
        shortfall = seen / signal.fftconvolve(light, psf, "valid") - 1
        light *= 1 + signal.fftconvolve(shortfall, psf[::-1, ::-1, ::-1]) / np.maximum(shares, 0.05)
    starts = [p - 1 - p // 2 for p in psf.shape]
    return light[tuple(slice(s, s + n) for s, n in zip(starts, seen.shape, strict=True))]


def test_lucy_is_lucy(fovea):
    psf = bell((7, 6, 8), (1.5, 1, 1.2))
    psf[5, 1, 6] += 0.01  # so that a mirrored one would show
    psf /= psf.sum()
    _, seen = imaged(psf)
    ours = deconvolved(fovea, "method=lucy,iterations=6", seen, psf * 7)
    np.testing.assert_allclose(ours, lucy(seen.astype(float), psf, 6), rtol=2e-3)


@pytest.mark.parametrize("method", ["lucy,accelerate=true", "tv,accelerate=true", "wiener"])
def test_the_faces_come_out_as_well_as_the_middle(fovea, method):
    truth, seen = imaged(noisy=True)
    ours = deconvolved(fovea, f"method={method},iterations=12", seen)
    assert error(ours, truth) < 0.6 * error(seen, truth)
    faces = np.ones(seen.shape, bool)
    faces[2:-2, 2:-2, 2:-2] = False
    assert error(ours[faces], truth[faces]) < 0.75 * error(seen[faces], truth[faces])
    assert ours.sum() == pytest.approx(truth.sum(), rel=0.03)


def test_acceleration_saves_rounds(fovea):
    truth, seen = imaged()
    fast = deconvolved(fovea, "iterations=12", seen)
    assert error(fast, truth) < error(lucy(seen.astype(float), PSF, 20), truth)


def test_total_variation_flattens_noise(fovea):
    seen = np.random.default_rng(0).poisson(50, (12, 20, 20)).astype(np.float32)
    plain = lucy(seen.astype(float), PSF, 12)
    smooth = deconvolved(fovea, "method=tv,weight=0.01,iterations=12", seen)
    assert smooth.std() < 0.7 * plain.std()
    assert smooth.mean() == pytest.approx(seen.mean(), rel=0.01)


def test_a_bead_is_centered_and_loses_its_background(fovea):
    truth, seen = imaged()
    bead = 100 + 2e5 * bell((15, 21, 21), (1.5, 1, 1), (5, 13, 8))
    bead = np.random.default_rng(0).poisson(bead).astype(np.uint16)
    ours = deconvolved(fovea, "method=lucy,iterations=6", seen, bead)
    assert error(ours, lucy(seen.astype(float), PSF, 6)) < 0.15 * error(seen, truth)


def born_and_wolf(wavelength, shape):
    """The light near a focus, as the plain integral over the pupil, at three points a pixel."""
    z = (np.arange(shape[0]) - shape[0] // 2) * VOXEL[0]
    across = (np.arange(3 * shape[1]) - 3 * shape[1] // 2) * VOXEL[1] / 3
    radii, rho = np.linspace(0, across[-1] * 1.5, 600), np.linspace(0.001, 0.999, 500)
    k, na, index = 2 * np.pi / wavelength, 1.2, 1.333
    waves = rho * np.exp(1j * k * z[:, None] * np.sqrt(index**2 - (na * rho) ** 2))
    profiles = np.abs(waves @ special.j0(k * na * rho[:, None] * radii)) ** 2
    return np.stack([np.interp(np.hypot(across, across[:, None]), radii, p) for p in profiles])


def binned(fine):
    side = fine.shape[1] // 3
    return fine.reshape(-1, side, 3, side, 3).mean((2, 4))


def psf_of_model(fovea, model, channels=1):
    """One round on a point gives the mirrored PSF, over the share of its light that is seen."""
    point = np.zeros((channels, 17, 25, 25), np.float32)
    point[:, 8, 12, 12] = 1
    voxel = ":".join(map(str, VOXEL))
    ours = deconvolved(fovea, f"{model},iterations=1", point, None, axes="czyx", voxel=voxel)
    near = ours.reshape(point.shape)[:, 5:12, 8:17, 8:17]
    return near / near.max((1, 2, 3), keepdims=True)


def test_widefield_optics_for_each_channel(fovea):
    ours = psf_of_model(fovea, "model=widefield,na=1.2,index=1.333,wavelength=460:670", 2)
    for channel, wavelength in zip(ours, (0.46, 0.67), strict=True):
        theirs = binned(born_and_wolf(wavelength, (7, 9)))
        np.testing.assert_allclose(channel, theirs / theirs.max(), atol=0.05)


def test_confocal_optics(fovea):
    ours = psf_of_model(fovea, f"model=confocal,{OPTICS},excitation=488")[0]
    offsets = np.arange(-9, 10) * VOXEL[1] / 3
    pinhole = np.hypot(offsets, offsets[:, None]) <= 0.61 * 0.52 / 1.2
    passed = ndimage.convolve(born_and_wolf(0.52, (7, 15)), pinhole[None] * 1.0)
    theirs = binned(passed * born_and_wolf(0.488, (7, 15)))[:, 3:-3, 3:-3]
    np.testing.assert_allclose(ours, theirs / theirs.max(), atol=0.05)


def test_a_mismatch_of_indices_stretches_the_focus_to_one_side(fovea):
    oil = "model=widefield,na=1.3,wavelength=520,index=1.515"
    matched = psf_of_model(fovea, f"{oil},sample_depth=10")[0, :, 4, 4]
    aberrated = psf_of_model(fovea, f"{oil},sample_depth=10,sample_index=1.333")[0, :, 4, 4]
    np.testing.assert_allclose(matched, matched[::-1], atol=1e-3)
    assert aberrated.argmax() == 3
    assert aberrated.sum() > 1.2 * matched.sum()
    assert abs(aberrated[0] - aberrated[-1]) > 0.05


def test_counts_stay_counts(fovea):
    _, seen = imaged(noisy=True)
    counts = seen.astype(np.uint16)
    steps = f"model=widefield,{OPTICS},iterations=3"
    ours = deconvolved(fovea, steps, counts, None, samples="raw", voxel="0.25:0.1:0.1")
    assert ours.sum() == pytest.approx(counts.sum(), rel=1e-4)
    assert ours.max() > 0.5 * counts.max()


def test_optics_serve_one_plane_too(fovea):
    psf = binned(born_and_wolf(0.52, (1, 21)))
    truth, seen = imaged(psf / psf.sum(), (1, 48, 48))
    steps = f"deconvolve:model=widefield,{OPTICS},method=lucy"
    ours = fovea.array(steps, seen[0], voxel="0.1:0.1")
    assert error(ours, truth[0]) < 0.6 * error(seen, truth)


@pytest.mark.parametrize("method", ["lucy,accelerate=true", "wiener"])
def test_blocks_leave_no_seam(fovea, method):
    """A side that is too long for one transform is cut as one that is too large for the memory."""
    _, seen = imaged(shape=(2, 2100, 4))
    steps = f"deconvolve:method={method},iterations=3" + ",weight=1e-3" * (method == "wiener")
    reply = fovea.post(steps, seen, {"psf": PSF}, axes="zyx", format="npy")
    assert json.loads(reply.headers["Fovea-Report"])["blocks"] == 2
    whole = fovea.array(steps, seen[:, 950:1150], {"psf": PSF}, axes="zyx")[:, 50:150]
    joined = np.load(io.BytesIO(reply.body))[:, 1000:1100]
    assert np.abs(joined - whole).max() < 0.02 * whole.max()


def test_a_small_budget_cuts_along_every_axis(start_daemon):
    _, seen = imaged(shape=(76, 76, 76))
    daemon = start_daemon("--backend", "cpu", "--threads", "2", "--memory", "20MiB")
    steps = "deconvolve:method=lucy,iterations=3"
    reply = daemon.post(steps, seen, {"psf": PSF}, axes="zyx", format="npy")
    assert json.loads(reply.headers["Fovea-Report"])["blocks"] == 8
    np.testing.assert_allclose(np.load(io.BytesIO(reply.body)), lucy(seen, PSF, 3), rtol=0.01)


def test_wiener_chooses_a_weight_for_each_channel(fovea):
    channels = np.stack([imaged()[1], imaged(noisy=True)[1]])
    steps = "deconvolve:method=wiener,iterations=1"
    clean, noisy = fovea.findings(steps, channels, {"psf": PSF}, axes="czyx")["weight"]
    assert clean < noisy


def calibrated(array, spacing):
    metadata = {"axes": "ZYX", "unit": "um", "spacing": spacing}
    return tiff(array.astype(np.float32), imagej=True, resolution=(10, 10), metadata=metadata)


@pytest.mark.parametrize(
    ("arguments", "psf", "status", "words"),
    [
        ("", calibrated(PSF, 0.5), 422, "voxel size of 0.5:0.1:0.1"),
        ("", PSF[3], 422, "has 1 plane"),
        ("", PSF[3:], 422, "first plane"),
        ("", PSF * 0, 422, "black"),
        ("", PSF * np.nan, 422, "NaN"),
        ("", np.random.default_rng(0).poisson(99, (9, 15, 15)), 422, "PSF"),
        ("", None, 400, "bead"),
        ("method=sparse", PSF, 422, "lucy"),
        ("model=disk", None, 422, "widefield"),
        ("model=widefield,na=1.4,wavelength=520,index=1.333", None, 400, "impossible"),
        ("model=widefield,na=1.4,index=1.5", None, 400, "needs wavelength"),
        ("model=widefield,na=1.4,index=1.5,wavelength=0.52", None, 400, "wavelength"),
        ("model=widefield,na=1.4,index=1.5,wavelength=450:520", None, 422, "2 channels"),
        (f"model=widefield,{OPTICS},pinhole=1", None, 400, "confocal"),
        (OPTICS, None, 400, "model=widefield"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(fovea, arguments, psf, status, words):
    steps = f"deconvolve:{arguments}" if arguments else "deconvolve"
    parts = None if psf is None else {"psf": psf}
    assert words in fovea.refusal(status, steps, calibrated(imaged()[1], 0.25), parts)["detail"]


def test_optics_need_a_voxel_in_micrometers(fovea):
    steps = f"deconvolve:model=widefield,{OPTICS}"
    for query in ({}, {"voxel": "0.1:0.1"}, {"voxel": "250:100:100"}):
        assert fovea.refusal(422, steps, PSF, axes="zyx", **query)["parameter"] == "voxel"


def test_blocks_agree_with_one_under_a_widefield_psf(start_daemon):
    """Its light reaches far, so it shows an overlap that is too narrow."""
    fovea = start_daemon("--backend", "cpu", "--threads", "2")
    specks = np.random.default_rng(0).random((4, 2100, 4)) ** 30
    seen = np.float32(20 + 3000 * ndimage.gaussian_filter(specks, (1, 3, 1)))
    steps = "deconvolve:model=widefield,na=1.4,index=1.515,wavelength=520"
    query = {"axes": "zyx", "voxel": "1:0.2:0.2"}
    joined = fovea.array(steps, seen, **query)[:, 950:1150]
    whole = fovea.array(steps, seen[:, 600:1500], **query)[:, 350:550]
    joined *= whole.mean() / joined.mean()  # each has its own input's sum
    assert np.abs(joined - whole).max() < 1e-4 * whole.max()
