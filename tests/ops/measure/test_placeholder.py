"""ThumbHash and BlurHash against the packages thash and blurhash."""

import base64

import blurhash
import numpy as np
import pytest
import thash
from ops.samples import png, scene, with_alpha
from PIL import Image, ImageColor
from skimage import data
from support import profiles

PHOTO = data.chelsea()[::9, ::9]


def thumbhash_of(image):
    rgba = np.asarray(Image.fromarray(image).convert("RGBA"))
    found = thash.rgba_to_thumb_hash(rgba.shape[1], rgba.shape[0], rgba.ravel().tolist())
    return base64.b64encode(bytes(found)).decode()


def blurhash_of(image):
    rgb = np.asarray(Image.fromarray(image).convert("RGB"))
    return blurhash.encode(rgb.tolist(), *((4, 3) if rgb.shape[1] >= rgb.shape[0] else (3, 4)))


@pytest.mark.parametrize("image", [PHOTO, PHOTO.swapaxes(0, 1), PHOTO[:30, :30], PHOTO[:8]])
def test_the_hashes_are_those_of_public_implementations(fovea, image):
    found = fovea.findings("placeholder", png(image))
    assert (found["thumbhash"], found["blurhash"]) == (thumbhash_of(image), blurhash_of(image))


def test_a_thumbhash_keeps_alpha(fovea):
    image = np.asarray(with_alpha(PHOTO, np.uint8(255 * scene(*PHOTO.shape[:2]))))
    assert fovea.findings("placeholder", png(image))["thumbhash"] == thumbhash_of(image)


def test_a_large_image_is_hashed_at_100_pixels(fovea):
    small = data.chelsea()[:120:4, :400:4]
    found = fovea.findings("placeholder", png(small.repeat(3, 0).repeat(3, 1)))
    assert (found["thumbhash"], found["blurhash"]) == (thumbhash_of(small), blurhash_of(small))


def test_the_dominant_color_is_the_commonest_that_can_be_seen(fovea):
    image = np.zeros((20, 100, 4), np.uint8)
    image[:, :18] = (250, 10, 10, 255)
    image[:, 18:29], image[:, 29:40] = (10, 127, 200, 255), (10, 129, 200, 255)
    assert fovea.findings("placeholder", png(image))["color"] == "#0a80c8"


def test_a_placeholder_is_in_srgb(fovea):
    icc = profiles.matrix_profile(profiles.P3, profiles.power(1.8))
    file = png(np.full((8, 8, 3), (180, 110, 70), np.uint8), icc_profile=icc)
    ours = ImageColor.getrgb(fovea.findings("placeholder", file)["color"])
    np.testing.assert_allclose(ours, profiles.shown(file)[0, 0, :3], atol=1)
