"""The kernels give the plain encoder's bytes, which libwebp decodes to its reconstruction."""

import subprocess

import numpy as np
import pytest
from support import BUILD, PATIENCE
from support.files import scene

random = np.random.default_rng(0)


def noise(*shape):
    return random.integers(256, size=shape, dtype=np.uint8)


def cut_out(pixels):
    """With a soft edge, and whole macroblocks that are hidden."""
    y, x = np.indices(pixels.shape[:2])
    return np.dstack([pixels, (60 * (20 - np.hypot(y - 20, x - 22))).clip(0, 255).astype(np.uint8)])


IMAGES = {
    "one pixel": (noise(1, 1, 3), 85),
    "a row": (scene(100, 20)[:1], 85),
    "a column": (scene(20, 100)[:, :1], 85),
    "one macroblock and a bit": (noise(17, 17, 3), 50),
    "flat": (np.full((40, 70, 3), (250, 30, 90), np.uint8), 85),
    "scene": (scene(150, 100), 85),
    "scene at its worst": (scene(150, 100), 1),
    "gray": (scene(70, 50)[..., :1], 60),
    "alpha": (cut_out(scene(70, 60)), 85),
    "gray and alpha": (cut_out(scene(70, 60)[..., 1]), 85),
    "nothing to see": (np.dstack([noise(20, 40, 3), np.zeros((20, 40), np.uint8)]), 85),
    "the highest levels": ((noise(48, 48, 3) > 127) * np.uint8(255), 99),
    "the highest Y2": (np.kron(np.indices((3, 4, 1)).sum(0) % 2 * 255, np.ones((16, 16, 3))), 99),
}


@pytest.mark.parametrize("name", IMAGES)
def test_the_kernels_agree_with_the_plain_encoder_and_libwebp(module, name):
    pixels, quality = IMAGES[name]
    height, width, channels = pixels.shape
    done = subprocess.run(
        [BUILD / "check-webp", module, *map(str, (width, height, channels, quality))],
        input=pixels.astype(np.uint8).tobytes(),
        capture_output=True,
        timeout=5 * PATIENCE,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout[3:6] == b"\x9d\x01\x2a"
