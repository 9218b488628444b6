import numpy as np
import pytest
from ops.samples import assert_close, noise, pixels, png, with_alpha
from scipy import ndimage as ndi

MASK = (noise(61, 83) > 0.55).astype(np.uint8)


@pytest.mark.parametrize(("connectivity", "structure"), [(8, np.ones((3, 3))), (4, None)])
def test_label_matches_scipy(fovea, connectivity, structure):
    expected, count = ndi.label(MASK, structure)
    result = fovea.array(f"label:connectivity={connectivity}", MASK)
    assert result.dtype == np.int32
    assert_close(result, expected, 0)
    assert fovea.findings(f"label:connectivity={connectivity}", MASK)["count"] == count


def test_any_color_counts_unless_it_is_clear(fovea):
    colors = np.zeros((1, 7, 3), np.uint8)
    colors[0, [0, 2, 4, 6], [0, 1, 2, 0]] = 1
    picture = with_alpha(colors, [255] * 6 + [0])
    assert fovea.array("label", picture).tolist() == [[1, 0, 2, 0, 3, 0, 0]]


def test_labels_are_drawn_each_in_its_own_color_on_black(fovea):
    labels, count = ndi.label(MASK[:30, :30])
    colors = pixels(fovea.post("label:connectivity=4", png(MASK[:30, :30]))).reshape(-1, 3)
    assert not colors[labels.ravel() == 0].any()
    assert len(np.unique(colors, axis=0)) == count + 1
    assert len(np.unique(np.column_stack([labels.ravel(), colors]), axis=0)) == count + 1


def test_later_steps_see_labels_as_their_numbers(fovea):
    labels, count = ndi.label(MASK)
    assert fovea.findings("label:connectivity=4/stats", MASK)["max"] == [count]
    assert_close(fovea.array("label:connectivity=4/threshold:level=9", MASK), labels > 9, 0)
