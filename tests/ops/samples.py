"""Inputs for the operations' tests, and ways to compare what comes back."""

import io

import numpy as np
from PIL import Image
from scipy import ndimage as ndi
from support.client import WithAlpha

# Our names, and SciPy's.
BORDERS = {"reflect": "reflect", "nearest": "nearest", "wrap": "wrap", "zero": "constant"}


def noise(*shape, seed=0, dtype=np.float32):
    values = np.random.default_rng([seed, *shape]).random(shape)
    if np.issubdtype(dtype, np.integer):
        values = np.rint(values * np.iinfo(dtype).max)
    return values.astype(dtype)


def scene(height, width, seed=0):
    """Gray detail at every scale, as in a photo."""
    layers = [ndi.gaussian_filter(noise(height, width, seed=seed + s), s) * s for s in (1, 3, 9)]
    total = sum(layers)
    return (total - total.min()) / np.ptp(total)


def spiral(side):
    """A way of ones, a pixel wide, from the top left corner to the middle."""
    y, x = np.indices((side, side))
    ring = np.minimum(np.minimum(x, y), side - 1 - np.maximum(x, y))
    return np.float32((ring % 2 == 0) != ((x == ring) & (y == ring + 1)))


def with_alpha(colors, alpha):
    channels = np.dstack([colors, np.broadcast_to(alpha, colors.shape[:2])])
    return channels.astype(colors.dtype).view(WithAlpha)


def luma(rgb):
    return rgb[..., :3] @ np.array([0.2125, 0.7154, 0.0721])


def by_channel(function, image, *args, **kwargs):
    planes = np.moveaxis(image.astype(np.float64), -1, 0)
    return np.dstack([function(plane, *args, **kwargs) for plane in planes])


def listed(values):
    return ":".join(f"{value:.10g}" for value in np.ravel(values))


def png(array, **options):
    file = io.BytesIO()
    Image.fromarray(array).save(file, "PNG", **options)
    return file.getvalue()


def opened(reply):
    assert reply.status == 200, reply
    return Image.open(io.BytesIO(reply.body))


def pixels(reply):
    return np.asarray(opened(reply))


def assert_close(actual, expected, tolerance=1e-5):
    assert actual.shape == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)
