"""Lossy WebP from the GPU's encoder, on the shim where there is no GPU, and from libwebp."""

import io
import json
import os
import zipfile

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageSequence
from skimage import data
from skimage.metrics import structural_similarity
from support import profiles
from support.daemon import BUILD
from support.files import opened, saved, scene


def text_page():
    page = Image.new("RGB", (208, 112), "#fafaf6")
    for line, words in enumerate(["Sphinx of black quartz, judge", "my vow: 0123456789 (!?)"] * 3):
        ImageDraw.Draw(page).text((5, 18 * line), words, fill="#203050", font_size=14)
    return np.asarray(page)


def flat_art():
    art = Image.new("RGB", (640, 480), "#f0e0b0")
    pen = ImageDraw.Draw(art)
    pen.ellipse((60, 50, 400, 390), "#d03020")
    pen.polygon([(300, 450), (450, 30), (620, 400)], "#2060a0")
    return np.asarray(art.reduce(4))


KINDS = {
    "photo": lambda: np.asarray(Image.fromarray(data.coffee()).reduce(3)),
    "screenshot": text_page,
    "flat art": flat_art,
}


def webp_of(fovea, pixels, **query):
    reply = fovea.post("convert", saved(pixels, "PNG"), format="webp", **query)
    assert reply.status == 200, reply
    return reply.body


def decibels(file, pixels):
    ssim = structural_similarity(np.asarray(opened(file)), pixels, channel_axis=2)
    return -10 * np.log10(1 - ssim)


@pytest.mark.parametrize("daemon", ["fovea", "on_gpu"])
@pytest.mark.parametrize("kind", KINDS)
def test_files_are_as_small_and_as_good_as_libwebps(request, daemon, kind):
    pixels, ratios = KINDS[kind](), []
    theirs = {q: saved(pixels, "WEBP", quality=q, method=4) for q in (5, 20, 40, 60, 75, 85, 92)}
    curve = sorted((decibels(file, pixels), np.log(len(file))) for file in theirs.values())
    for quality in 40, 85:
        ours = webp_of(request.getfixturevalue(daemon), pixels, quality=quality)
        assert len(ours) == pytest.approx(len(theirs[quality]), rel=0.15)
        ratios.append(np.log(len(ours)) - np.interp(decibels(ours, pixels), *np.transpose(curve)))
    assert np.exp(np.mean(ratios)) < 1.03


@pytest.mark.parametrize("color", [(0, 0, 0), (255, 255, 255), (255, 0, 0), (10, 200, 250)])
def test_a_flat_color_is_kept(on_gpu, color):
    pixels = np.full((20, 20, 3), color, np.uint8)
    assert np.abs(np.asarray(opened(webp_of(on_gpu, pixels)), int) - color).max() <= 2


Y, X = np.indices((40, 51))
ALPHAS = {
    "a disk": (90 * (17 - np.hypot(Y - 20, X - 25))).clip(0, 255),
    "a shadow": 250 * np.exp(-(np.hypot(Y - 20, X - 25) ** 2) / 500),
    "a ramp across": 5 * X + Y % 2 * 3,
    "a ramp down": 4 * Y + X * X % 97,
    "tiles": np.tile(np.random.default_rng(0).integers(256, size=(10, 17)), (4, 3)),
    "noise": np.random.default_rng(0).integers(256, size=X.shape),
    "clear": 0 * X,
    "one pixel": np.array([[7]]),
    "a column": Y[:, :1] // 9,
    "a row": X[:1] // 9,
}


@pytest.mark.parametrize("name", ALPHAS)
def test_alpha_loses_nothing(on_gpu, name):
    alpha = ALPHAS[name].astype(np.uint8)
    file = webp_of(on_gpu, np.dstack([np.full_like(alpha, 100), alpha]))
    assert np.array_equal(np.asarray(opened(file))[..., 3], alpha)


def test_a_cut_out_has_as_small_an_alpha_as_from_libwebp(on_gpu):
    def alpha_size(file):
        return int.from_bytes(file.partition(b"ALPH")[2][:4], "little")

    alpha = np.asarray(Image.fromarray(~data.horse()).convert("L").reduce(3))
    pixels = np.dstack([np.full((*alpha.shape, 3), 100, np.uint8), alpha])
    assert 0 < alpha_size(webp_of(on_gpu, pixels)) < 1.05 * alpha_size(saved(pixels, "WEBP"))


def test_opaque_alpha_takes_no_room(on_gpu):
    colors = scene(40, 30)
    opaque = np.dstack([colors, np.full((30, 40), 255, np.uint8)])
    assert webp_of(on_gpu, opaque) == webp_of(on_gpu, colors)


def test_hidden_colors_leave_no_trace(on_gpu):
    alpha = ALPHAS["a disk"].astype(np.uint8)[..., None]
    one, other = (np.where(alpha > 0, scene(51, 40), scene(51, 40, seed=n)) for n in (1, 2))
    assert webp_of(on_gpu, np.dstack([one, alpha])) == webp_of(on_gpu, np.dstack([other, alpha]))


def test_a_profile_goes_with_alpha_and_counts_for_max_bytes(on_gpu):
    pixels = np.dstack([scene(51, 40), ALPHAS["a shadow"].astype(np.uint8)])
    file = saved(pixels, "PNG", icc_profile=profiles.DISPLAY_P3)
    expected = on_gpu.post("convert", file, format="webp", quality=80).body
    reply = on_gpu.post("convert", file, format="webp", max_bytes=len(expected))
    assert json.loads(reply.headers["Fovea-Report"])["quality"] == 80
    assert reply.body == expected
    assert opened(expected).info["icc_profile"] == profiles.DISPLAY_P3
    assert np.array_equal(np.asarray(opened(expected))[..., 3], pixels[..., 3])


def test_max_bytes_makes_a_lossless_file_lossy_without_helpers(start_daemon):
    module = {"FOVEA_CUDA_MODULE": BUILD / "fovea-cuda-shim.so"}
    daemon = start_daemon("--backend", "cuda", "--sandbox", "no", env=module)
    pixels = scene(51, 40)
    most = len(webp_of(daemon, pixels, quality=100)) // 2
    file = webp_of(daemon, pixels, quality=100, max_bytes=most)
    assert len(file) <= most
    assert np.abs(np.asarray(opened(file), int) - pixels).mean() < 8


def test_an_animation_takes_whole_frames_from_the_gpu_and_parts_from_libwebp(on_gpu):
    first, second = (np.dstack([scene(51, 40, seed=n), 250 - 50 * n + X]) for n in (2, 3))
    third = second.copy()
    third[10:20, 10:30] = 200
    frames = [Image.fromarray(frame.astype(np.uint8)) for frame in (first, second, third)]
    file = saved(frames[0], "PNG", save_all=True, append_images=frames[1:], duration=50)
    reply = on_gpu.post("convert", file, format="webp", max_bytes=10**5).body
    assert webp_of(on_gpu, frames[1]).partition(b"ALPH")[2] in reply
    assert len(reply.split(b"ANMF")[3]) < len(reply.split(b"ANMF")[2]) / 3
    for sent, played in zip(frames, ImageSequence.Iterator(opened(reply)), strict=True):
        gaps = np.abs(np.asarray(played, int) - np.asarray(sent))
        assert gaps[..., :3].mean() < 5 and not gaps[..., 3].any()


def test_files_that_share_launches_are_as_they_are_alone(on_gpu):
    images = [scene(51, 40), scene(20, 70, 1), scene(33, 17, 4), scene(1, 1)]
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for number, pixels in enumerate(images):
            files.writestr(f"{number}.png", saved(pixels, "PNG"))
    reply = on_gpu.request("POST", "/v1/batch/convert?format=webp", archive.getvalue())
    together = [part.body for part in reply.parts().values()]
    assert together == [webp_of(on_gpu, pixels) for pixels in images]


def test_the_largest_frame_fits_its_first_partition(fovea, start_daemon, monkeypatch):
    if (
        fovea.get("/v1/device").json()["backend"] != "cuda"
        or os.getenv("FOVEA_TEST_BACKEND") == "shim"
    ):
        pytest.skip("needs a real GPU")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", None)
    daemon = start_daemon("--max-pixels", 2**28, "--memory", "8GiB", "--gpu-memory", "12GiB")
    pixels = scene(2048, 2048, 1)
    reply = daemon.post("resize:width=16383", saved(pixels, "PNG"), format="webp")
    assert reply.status == 200, reply
    back = opened(reply.body).getchannel("G").resize((2048, 2048), Image.Resampling.LANCZOS)
    assert np.abs(np.asarray(back, int) - pixels).mean() < 3
