import numpy as np
import pytest
from ops.samples import BORDERS, assert_close, by_channel, noise, pixels, png
from scipy import ndimage as ndi

REFERENCES = {
    "erode": ndi.grey_erosion,
    "dilate": ndi.grey_dilation,
    "open": ndi.grey_opening,
    "close": ndi.grey_closing,
    "tophat": ndi.white_tophat,
    "blackhat": ndi.black_tophat,
    "gradient": ndi.morphological_gradient,
}


def footprint(shape, radius):
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    return (x**2 + y**2 <= radius**2) | (shape == "square")


@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.parametrize("shape", ["square", "disk"])
def test_morphology_matches_scipy(fovea, name, shape):
    picture = noise(37, 53, 3, dtype=np.uint8)
    expected = by_channel(REFERENCES[name], picture, footprint=footprint(shape, 3))
    assert_close(pixels(fovea.post(f"{name}:radius=3,shape={shape}", png(picture))), expected, 0)


@pytest.mark.parametrize(("border", "mode"), BORDERS.items())
@pytest.mark.parametrize("shape", ["square", "disk"])
@pytest.mark.parametrize("radius", [0, 1, 2, 4, 7, 16])
def test_every_radius_heeds_the_border(fovea, radius, shape, border, mode):
    image = noise(41, 53) - 0.99
    expected = ndi.grey_dilation(image, footprint=footprint(shape, radius), mode=mode)
    result = fovea.array(f"dilate:radius={radius},shape={shape},border={border}", image)
    assert_close(result, expected, 0)


@pytest.mark.parametrize("shape", ["square", "disk"])
@pytest.mark.parametrize("radius", [64, 250])
def test_a_dot_dilates_to_the_shape(fovea, shape, radius):
    expected = np.pad(footprint(shape, radius), 2)[radius - 3 :, radius - 3 :]
    dot = np.zeros(expected.shape, np.uint8)
    dot[5, 5] = 255
    assert_close(fovea.array(f"dilate:radius={radius},shape={shape}", dot), expected, 0)
