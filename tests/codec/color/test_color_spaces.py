"""How files declare their colors, and icc=srgb. Little CMS and worked values are the reference."""

import io
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms
from support import profiles
from support.files import opened, saved, scene, tiff
from support.png import assemble, chunk, chunks, decode
from support.profiles import (
    ADOBE,
    ADOBE_RGB,
    DISPLAY_P3,
    DOT_GAIN,
    GRAY_1_8,
    LINEAR,
    MONITOR,
    P3,
    PROPHOTO_RGB,
    REC_709,
    SCANNER,
    SRGB_CURVE,
    chrm,
    cicp,
    gama,
    iccp,
    matrix_profile,
    power,
    sampled,
    shown,
    srgb_decoded,
    srgb_encoded,
    to_xyz,
)

FORMATS = ["png", "jpeg", "tiff", "webp"]
NOISE = np.random.default_rng(0).integers(256, size=(48, 48, 3), dtype=np.uint8)
SRGB_CHUNK = chunk(b"sRGB", b"\0")
GREEN = (60, 160, 90)


def flat(color, extra=b""):
    return assemble(np.full((16, 16, np.size(color)), color, np.uint8), extra=extra)


def converted(fovea, file, steps="convert", **query):
    reply = fovea.post(steps, file, quality=100, **query)
    assert reply.status == 200, reply
    return reply.body


def profile_of(file):
    image = opened(file)
    image.load()
    return image.info.get("icc_profile")


@pytest.mark.parametrize("output", [*FORMATS, "gif"])
@pytest.mark.parametrize("icc", ["keep", "srgb"])
@pytest.mark.parametrize(
    ("extra", "color", "expected"),
    [
        (gama(1), (128, 128, 128), 188),
        (gama(1), 128, 188),
        (gama(2.2) + chrm(ADOBE), (60, 170, 90), (0, 172, 84)),
        (cicp(12, 13), (60, 120, 40), (30, 122, 21)),
        (iccp(GRAY_1_8), 128, 146),
        (iccp(PROPHOTO_RGB), 100, 119),
    ],
    ids=["gAMA", "gray gAMA", "cHRM", "cICP", "gray profile", "RGB profile on gray"],
)
def test_a_pngs_colors_show_the_same_in_any_format(fovea, extra, color, expected, icc, output):
    result = converted(fovea, flat(color, extra), format=output, icc=icc)
    assert np.abs(shown(result) - expected).max() <= (3 if output == "jpeg" else 1)
    assert icc == "keep" or not profile_of(result)


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        (cicp(12, 13) + iccp(PROPHOTO_RGB), (0, 163, 82)),
        (cicp(1, 13) + iccp(PROPHOTO_RGB), GREEN),
        (cicp(2, 2) + iccp(PROPHOTO_RGB), (0, 190, 94)),
        (iccp(PROPHOTO_RGB) + SRGB_CHUNK + gama(1), (0, 190, 94)),
        (iccp(b"damaged" * 30) + gama(1), (133, 208, 160)),
        (SRGB_CHUNK + gama(1) + chrm(ADOBE), GREEN),
        (gama(2.2), GREEN),
        (chrm(ADOBE), GREEN),
        (gama(1) + chrm([(0.3, 0.3)] * 4), GREEN),
        (chunk(b"gAMA", bytes(4)), GREEN),
        (iccp(GRAY_1_8), GREEN),
        (iccp(PROPHOTO_RGB[:200]), GREEN),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_the_first_usable_declaration_counts(fovea, extra, expected):
    assert np.abs(shown(converted(fovea, flat(GREEN, extra), icc="srgb")) - expected).max() <= 1


@pytest.mark.parametrize(
    "name", ["DISPLAY_P3", "ADOBE_RGB", "PROPHOTO_RGB", "LINEAR", "MONITOR", "SCANNER"]
)
def test_icc_srgb_converts_as_little_cms_does(fovea, name):
    file = saved(NOISE, "PNG", icc_profile=getattr(profiles, name))
    result = converted(fovea, file, icc="srgb")
    gaps = np.abs(decode(result) - shown(file))
    # A color at the edge of sRGB's gamut magnifies what lies between a table's entries.
    assert np.percentile(gaps, 99 if name == "SCANNER" else 100) <= 1
    assert gaps.mean() < 0.2
    assert not profile_of(result)


@pytest.mark.parametrize("icc", [GRAY_1_8, DOT_GAIN], ids=["gamma", "dot gain"])
def test_icc_srgb_converts_gray_and_leaves_alpha(fovea, icc):
    file = saved(Image.fromarray(NOISE[..., :2].copy(), "LA"), "PNG", icc_profile=icc)
    result = decode(converted(fovea, file, icc="srgb"))
    assert np.abs(result[..., 0] - shown(file)[..., 0]).max() <= 1
    assert (result[..., 1] == NOISE[..., 1]).all()


def test_8_bits_round_as_the_exact_colors_do(fovea):
    samples = np.vstack(
        [NOISE.reshape(-1, 256, 3), np.dstack([np.arange(256, dtype=np.uint8)] * 3)]
    )
    result = decode(converted(fovea, assemble(samples, extra=cicp(12, 13)), icc="srgb"))
    light = srgb_decoded(samples / 255) @ np.linalg.solve(to_xyz(REC_709), to_xyz(P3)).T
    assert np.abs(result - srgb_encoded(light.clip(0, 1)) * 255).max() < 0.55


def test_16_bits_are_converted_in_full(fovea):
    samples = np.random.default_rng(1).integers(65536, size=(32, 32, 3), dtype=np.uint16)
    file = assemble(samples, extra=cicp(12, 13))
    light = srgb_decoded(samples / 65535) @ np.linalg.solve(to_xyz(REC_709), to_xyz(P3)).T
    expected = srgb_encoded(light.clip(0, 1)) * 65535
    assert np.abs(decode(converted(fovea, file, icc="srgb")) - expected).max() < 1
    assert np.abs(fovea.array("convert", file, icc="srgb") * 65535 - expected).max() < 1
    counts = fovea.array("convert", file, icc="srgb", samples="raw")
    assert np.abs(counts - expected).max() < 1


@pytest.mark.parametrize(
    "icc",
    [
        ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(),
        matrix_profile(REC_709, sampled(srgb_decoded)),
        matrix_profile(REC_709, sampled(srgb_decoded, 42)),
        matrix_profile(((0.3127, 0.3291), *REC_709[1:]), SRGB_CURVE),
    ],
    ids=["Little CMS", "1024 entries", "42 entries", "another white"],
)
def test_the_many_profiles_of_srgb_change_no_sample(fovea, icc):
    file = saved(NOISE, "PNG", icc_profile=icc)
    assert (fovea.array("convert", file, icc="srgb") == fovea.array("convert", file)).all()
    assert profile_of(converted(fovea, file)) == icc
    assert profile_of(converted(fovea, file, "resize:width=16")) is None


def test_a_thumbnail_is_converted_from_the_iccs_srgb_of_tables(fovea):
    icc = SCANNER[:84] + bytes.fromhex("34562abf994ccd066d2c5721d0d68c5d") + SCANNER[100:]
    named, other = (saved(NOISE, "PNG", icc_profile=profile) for profile in (icc, SCANNER))
    steps = "crop:width=16,height=16"
    assert converted(fovea, named, steps) == converted(fovea, other, steps, icc="srgb")
    assert profile_of(converted(fovea, other, steps)) == SCANNER


@pytest.mark.parametrize("steps", ["convert", "gray"])
def test_arrays_and_findings_keep_the_stored_values(fovea, steps):
    tagged, plain = (saved(NOISE, "PNG", icc_profile=icc) for icc in (PROPHOTO_RGB, None))
    assert (fovea.array(steps, tagged) == fovea.array(steps, plain)).all()
    assert fovea.findings(f"{steps}/stats", tagged) == fovea.findings(f"{steps}/stats", plain)
    as_text = [converted(fovea, file, f"{steps}/channel", format="csv") for file in (tagged, plain)]
    assert as_text[0] == as_text[1]


@pytest.mark.parametrize("depth", [16, 32])
def test_deep_samples_keep_their_values_and_get_a_gray_profile(fovea, depth):
    file = tiff(np.full((8, 8, 3), 25700, np.uint16), iccprofile=PROPHOTO_RGB)
    result = converted(fovea, file, "gray", format="tiff", depth=depth)
    page = tifffile.TiffFile(io.BytesIO(result)).pages[0]
    assert page.asarray() == pytest.approx(25700 if depth == 16 else 100 / 255)
    gray = saved(np.full((1, 1), 100, np.uint8), "PNG", icc_profile=page.iccprofile)
    assert (shown(gray) == 119).all()


@pytest.mark.parametrize("steps", ["convert", "flip/box:radius=1/flip"])
def test_deep_linear_light_is_not_cut_to_8_bits(fovea, steps):
    ramp = np.tile(np.arange(0, 1024, 4, dtype=np.uint16), (4, 1))
    file = assemble(np.dstack([ramp] * 3), extra=iccp(LINEAR))
    result = shown(converted(fovea, file, steps, depth=8))
    assert np.abs(result[..., 1] - srgb_encoded(ramp / 65535) * 255).max() < 1


@pytest.mark.parametrize("output", ["jpeg", "webp"])
def test_linear_shadows_do_not_magnify_a_lossy_formats_errors(fovea, output):
    dark = scene(64, 64) // 24
    reply = fovea.post("convert", assemble(dark, extra=gama(1)), format=output)
    expected = (srgb_encoded(dark / 255) * 255).round().astype(np.uint8)
    plain = fovea.post("convert", assemble(expected), format=output)
    assert np.abs(shown(reply.body) - shown(plain.body)).mean() < 0.1


@pytest.mark.parametrize("transfer", [16, 18], ids=["PQ", "HLG"])
def test_hdr_is_kept_in_png_and_tone_mapped_elsewhere(fovea, transfer):
    light = chunk(b"cLLI", struct.pack(">II", 1000 * 10_000, 0))
    file = flat([148 if transfer == 16 else 191] * 3, cicp(9, transfer) + light)
    result = converted(fovea, file, "flip")
    assert {kind: chunk(kind, body) for kind, body in chunks(result)}[b"cICP"] == cicp(9, transfer)
    assert light in result
    assert (decode(result) == decode(file)).all()
    # Reference white gets half of the light, and the highlights the rest.
    assert np.abs(shown(converted(fovea, file, format="webp")) - 187).max() <= 1


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_a_profile_too_large_to_write_is_applied(fovea, kind):
    huge = matrix_profile(ADOBE, power(2.2), junk=bytes(9_000_000))
    picture = scene(24, 16)
    result = converted(fovea, saved(picture, kind, icc_profile=huge))
    assert np.abs(shown(result) - shown(saved(picture, kind, icc_profile=ADOBE_RGB))).max() <= 2


def test_a_profile_too_large_to_unpack_is_named(fovea):
    reply = fovea.post("convert", flat(GREEN, iccp(DISPLAY_P3 + bytes(17 << 20))))
    assert "ICC profile" in reply.headers["Fovea-Report"]


def test_damaged_profiles_do_no_harm(fovea):
    random = np.random.default_rng(0)
    for icc in [DISPLAY_P3, MONITOR, DOT_GAIN, SCANNER] * 20:
        damaged = np.frombuffer(icc, np.uint8).copy()
        damaged[random.integers(128, min(len(icc), 500), size=4)] = random.integers(256, size=4)
        file = flat(128 if icc is DOT_GAIN else GREEN, iccp(damaged.tobytes()))
        result = converted(fovea, file, "pad:size=1,background=0.5", icc="srgb")
        assert decode(result).shape[:2] == (18, 18)


def test_a_profile_that_fovea_makes_has_no_time_in_it(fovea):
    made = profile_of(converted(fovea, flat(GREEN, gama(1.8)), format="jpeg"))
    assert struct.unpack_from(">6H", made, 24) == (2000, 1, 1, 0, 0, 0)
