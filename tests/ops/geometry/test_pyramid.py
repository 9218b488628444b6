import numpy as np
import pytest
from ops.samples import assert_close, noise
from skimage import transform

PYRAMIDS = {"gaussian": transform.pyramid_gaussian, "laplacian": transform.pyramid_laplacian}


@pytest.mark.parametrize("kind", PYRAMIDS)
@pytest.mark.parametrize("shape", [(64, 48), (37, 53), (3, 21), (50,)])
def test_every_level_matches_scikit_image(fovea, kind, shape):
    picture = noise(*shape)
    for level, expected in enumerate(PYRAMIDS[kind](picture)):
        assert_close(fovea.array(f"pyramid:level={level},kind={kind}", picture), expected)


def test_a_mosaic_has_the_levels_side_by_side(fovea):
    picture = noise(37, 53, 3)
    first, *rest = transform.pyramid_gaussian(picture, 4, channel_axis=2)
    column = np.vstack([np.pad(a, ((0, 0), (0, 27 - a.shape[1]), (0, 0))) for a in rest])
    assert_close(fovea.array("pyramid:level=4,mosaic=true", picture), np.hstack([first, column]))
