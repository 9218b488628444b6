"""The labels that deblur's verdict learns from, and a scene on which it once went wrong."""

from pathlib import Path

import numpy as np
import pytest
from deblur import cases, score
from scipy import ndimage
from skimage import data
from suite.pictures import decode
from support.blurs import deblurred, psnr


@pytest.mark.parametrize("shift", [(0, 0), (0.5, -0.25), (-6.3, 4), (7, 7.4)])
def test_the_truth_follows_a_result_as_far_as_the_score_forgives(shift):
    truth = ndimage.gaussian_filter(data.camera()[100:300, 150:350] / np.float32(255), 1)
    result = ndimage.shift(truth, shift, mode="mirror")
    inner = np.s_[12:-12, 12:-12]
    assert psnr(score.nudged(result, truth)[inner], result[inner]) > 50


def test_soft_shapes_that_pass_for_a_long_shake_stay_as_they_are(fovea):
    drawing = cases.Recipe(Path(), "drawing", 1093, "unseen").make().file
    assert psnr(deblurred(fovea, drawing)[0], decode(drawing) / 255) > 36
