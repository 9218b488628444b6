import numpy as np
from ops.samples import noise
from skimage import measure, segmentation


def test_a_mask_loses_the_sets_at_its_edge(fovea):
    mask = noise(37, 53) > 0.7
    assert np.array_equal(
        fovea.array("clearborder", np.float32(mask)), segmentation.clear_border(mask)
    )


def test_labels_that_touch_are_told_apart_and_keep_their_numbers(fovea):
    labels = np.int32(measure.label(np.int32(noise(37, 53) * 4)))
    found = fovea.array("clearborder", labels)
    assert found.dtype == np.int32
    assert np.array_equal(found, segmentation.clear_border(labels))
