"""Chromium shows the daemon's reply as it shows the file that was sent."""

import base64
import struct

import numpy as np
import pytest
from support import profiles
from support.files import opened, saved, scene
from support.heif import with_codes
from support.png import assemble, chunk
from support.profiles import ADOBE, REC_709, REC_2020, chrm, cicp, gama, iccp

DRAW = """async (files) => Promise.all(files.map(async (file) => {
  const image = new Image();
  image.src = `data:image/png;base64,${file}`;
  await image.decode();
  const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
  canvas.drawImage(image, 0, 0);
  return [...canvas.getImageData(0, 0, image.width, image.height).data];
}))"""

random = np.random.default_rng(0)
RAMP = np.linspace(24, 232, 64).reshape(8, 8, 1)
COLORS = (RAMP + random.integers(-20, 21, size=(8, 8, 3))).astype(np.uint8)
PQ_PROFILE = profiles.matrix_profile(
    REC_2020, profiles.power(2.2), cicp=b"cicp\0\0\0\0" + bytes([9, 16, 0, 1])
)
AVIF = saved(COLORS, "AVIF", subsampling="4:4:4")
AVIF_CODES = [(12, 13), (1, 1), (6, 6), (9, 14), (2, 2), (9, 16), (9, 18)]
CHUNKS = {
    "gAMA": gama(1),
    "gAMA near sRGB's": gama(2.25),
    "gAMA and sRGB's cHRM": gama(2.2) + chrm(REC_709),
    "gAMA and cHRM": gama(2.2) + chrm(ADOBE),
    "cHRM alone": chrm(ADOBE),
    "sRGB over gAMA": chunk(b"sRGB", b"\0") + gama(1),
    "iCCP over sRGB": iccp(profiles.PROPHOTO_RGB) + chunk(b"sRGB", b"\0"),
    "cICP over iCCP": cicp(12, 13) + iccp(profiles.PROPHOTO_RGB),
    "narrow cICP": cicp(12, 13, full_range=0),
    **{f"primaries {code}": cicp(code, 13) for code in (4, 5, 6, 8, 9, 10, 11, 22)},
    **{f"transfer {code}": cicp(1, code) for code in (1, 4, 5, 7, 8, 9, 17)},
    "PQ": cicp(9, 16),
    "dim PQ": cicp(9, 16) + chunk(b"cLLI", struct.pack(">II", 600 * 10_000, 0)),
    "bright PQ": cicp(9, 16) + chunk(b"cLLI", struct.pack(">II", 4000 * 10_000, 0)),
    "HLG": cicp(9, 18),
    "monitor": iccp(profiles.MONITOR),
    "scanner": iccp(profiles.SCANNER),
}
FILES = {name: assemble(COLORS, extra=extra) for name, extra in CHUNKS.items()} | {
    "late gAMA": assemble(COLORS)[:-12] + gama(1) + chunk(b"IEND"),
    "gray gAMA": assemble(COLORS[..., :1], extra=gama(1)),
    "gray JPEG": saved(COLORS[..., 0], "JPEG", icc_profile=profiles.GRAY_1_8),
    "gray with an RGB profile": saved(COLORS[..., 0], "JPEG", icc_profile=profiles.PROPHOTO_RGB),
    "RGB with a gray profile": saved(COLORS, "PNG", icc_profile=profiles.GRAY_1_8),
    "P3 WebP": saved(COLORS, "WEBP", lossless=True, icc_profile=profiles.DISPLAY_P3),
    "P3 AVIF": saved(COLORS, "AVIF", subsampling="4:4:4", icc_profile=profiles.DISPLAY_P3),
    **{f"AVIF of codes {codes}": with_codes(AVIF, *codes) for codes in AVIF_CODES},
    "PQ by its profile": saved(COLORS, "JPEG", subsampling=0, icc_profile=PQ_PROFILE),
}


@pytest.fixture(scope="module")
def show(browser):
    page = browser.new_page()
    yield lambda *files: np.array(
        page.evaluate(DRAW, [base64.b64encode(f).decode() for f in files])
    )
    page.close()


@pytest.mark.parametrize("name", FILES)
def test_chromium_shows_the_same_before_and_after(fovea, show, name):
    queries = [{"format": "png"}, {"format": "webp"}, {"format": "avif"}, {"icc": "srgb"}]
    replies = [fovea.post("convert", FILES[name], quality=100, **query).body for query in queries]
    before, *after = show(FILES[name], *replies)
    gaps = np.abs(after - before)
    # Chromium interpolates tables and its tone curve otherwise, which tells at the gamut's edge.
    assert gaps.max() <= (3 if name in ("scanner", "bright PQ") else 2)
    assert gaps.mean() < 0.3


@pytest.mark.parametrize("quality", [5, 85, 99])
def test_chromium_decodes_the_gpus_webp_as_libwebp_does(on_gpu, show, quality):
    file = on_gpu.post("convert", saved(scene(67, 45), "PNG"), format="webp", quality=quality).body
    assert np.array_equal(show(file)[0], np.ravel(opened(file).convert("RGBA")))


def test_chromium_decodes_the_gpus_alpha(on_gpu, show):
    pixels = np.dstack([scene(67, 45), (4 * np.hypot(*np.indices((45, 67)))).clip(0, 255)])
    file = on_gpu.post("convert", saved(pixels.astype(np.uint8), "PNG"), format="webp").body
    assert np.array_equal(show(file)[0, 3::4], pixels[..., 3].astype(np.uint8).ravel())
