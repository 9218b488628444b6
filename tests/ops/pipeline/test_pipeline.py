"""How steps are written, and how one hands its image to the next."""

import numpy as np
import pytest
from ops.samples import assert_close, by_channel, noise, pixels, png, with_alpha
from scipy import ndimage as ndi

RGB = noise(17, 23, 3)


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ("gausian", "Did you mean gaussian?"),
        ("Median", "Did you mean median?"),
        ("grey", "Did you mean gray?"),
        ("blur:sigma=2", "Did you mean gaussian?"),
        ("sharpen", "Did you mean unsharp?"),
        ("sigma=2", "name:key=value"),
        ("gaussian:simga=2", "Did you mean sigma?"),
        ("gaussian:2", "gaussian:sigma=2"),
        ("gaussian:sigma", "needs a value"),
        ("gaussian:sigma=", "from 0 to 500"),
        ("gaussian:sigma=1,5", "decimals as 1.5"),
        ("gaussian:sigma=1:border=wrap", "comma between parameters"),
        ("gaussian:sigma=1,sigma=2", "twice"),
        ("gaussian:border=warp", "Did you mean wrap?"),
        ("median:radius=1.5", "whole number from 0 to 50"),
        ("invert:amount=1", "It takes none"),
        ("gamma", "needs value"),
        ("resize", "width, height, short or scale"),
        ("resize:width=5,scale=2", "not both"),
        ("compare", "-F reference=@"),
        ("add:other=second", 'part "second"'),
        ("invert/" * 33, "max-steps"),
    ],
)
def test_a_mistake_is_explained(fovea, steps, words):
    assert words in fovea.refusal(400, steps, RGB)["detail"]


@pytest.mark.parametrize(
    "steps",
    ["crop:x=2, y=1/invert", "crop: x = 2,y=1 / invert", "crop:x=2,y=1/invert\r\n"],
)
def test_spaces_around_names_and_values_are_ignored(fovea, steps):
    image = noise(5, 7)
    assert_close(fovea.array(steps, image), 1 - image[1:, 2:])


def test_an_error_names_its_step_and_parameter(fovea):
    problem = fovea.refusal(400, "gray/box:radius=-1/invert", RGB)
    assert (problem["step"], problem["parameter"]) == ("box", "radius")
    problem = fovea.refusal(422, "resize:width=5/crop:x=9/invert", RGB)
    assert (problem["step"], problem["parameter"]) == ("crop", "x")


def test_one_step_takes_parameters_from_the_query(fovea):
    assert_close(fovea.array("gaussian", RGB, sigma=2), by_channel(ndi.gaussian_filter, RGB, 2))
    assert fovea.refusal(400, "gaussian/invert", RGB, sigma=2)["parameter"] == "sigma"


def test_nothing_is_rounded_or_clamped_between_steps(fovea):
    picture = noise(17, 23, 3, dtype=np.uint8)
    steps = "multiply:value=7/box:radius=0/divide:value=700/median:radius=0/multiply:value=100"
    assert_close(pixels(fovea.post(steps, png(picture))), picture, 0)


@pytest.mark.parametrize("profile", [0, 1])
def test_a_long_run_of_pointwise_steps_is_right(fovea, profile):
    there_and_back = "colorspace:to=lab/colorspace:from=lab,to=hsv/colorspace:from=hsv/"
    result = fovea.array(there_and_back * 10 + "invert", RGB, profile=profile)
    assert_close(result, 1 - RGB, 1e-3)


def test_many_images_and_channels_fit_in_a_run_of_pointwise_steps(fovea):
    parts = {f"p{i}": noise(5, 6, 16, seed=i) for i in range(12)}
    steps = "/".join(f"add:other={name}/gamma:value=1" for name in parts)
    assert_close(fovea.array(steps, 0 * parts["p0"], parts), sum(parts.values()), 1e-4)


def test_the_part_named_image_is_the_input_as_it_came(fovea):
    expected = by_channel(ndi.gaussian_filter, 1 - RGB, 2) - RGB
    assert_close(fovea.array("invert/gaussian:sigma=2/subtract:other=image", RGB), expected)


def test_steps_that_mix_neighbors_weight_them_by_alpha(fovea):
    alpha = noise(17, 23, seed=1)
    spread = ndi.gaussian_filter(alpha, 1)
    colors = by_channel(ndi.gaussian_filter, RGB * alpha[..., None], 1) / spread[..., None]
    result = fovea.array("gaussian/invert", with_alpha(RGB, alpha))
    assert_close(result, with_alpha(1 - colors, spread))


@pytest.mark.parametrize(
    "steps",
    [
        "gaussian:sigma=3",
        "box:radius=2",
        "median",
        "unsharp:amount=3",
        "convolve:values=1:2:1:2:4:2:1:2:1,normalize=true",
        "convolve:values=0:-1:0:-1:5:-1:0:-1:0",
        "lowpass",
        "guided",
        "tv",
        "erode",
        "dilate:radius=2",
        "resize:width=13",
        "resize:scale=2.5",
    ],
)
def test_a_white_square_on_clear_black_stays_white(fovea, steps):
    picture = np.zeros((32, 32, 4), np.uint8)
    picture[8:24, 8:24] = 255
    result = pixels(fovea.post(steps, png(picture)))
    assert np.unique(result[result[..., 3] > 0][:, :3]).tolist() == [255]


@pytest.mark.parametrize(
    "steps",
    ["sobel", "laplacian", "dog", "unsharp", "highpass", "convolve:values=1:-1", "gradient"],
)
def test_derivatives_keep_the_alpha(fovea, steps):
    alpha = noise(17, 23, seed=1)
    assert_close(fovea.array(steps, with_alpha(RGB, alpha))[..., 3], alpha, 0)


def test_a_format_without_alpha_is_flattened_on_white(fovea):
    picture = png(np.full((16, 16, 4), (0, 0, 0, 64), np.uint8))
    assert_close(pixels(fovea.post("box", picture, format="jpeg")), np.full((16, 16, 3), 191), 1)


def test_too_many_channels_for_a_picture_are_refused(fovea):
    assert "format=npy" in fovea.refusal(422, "invert", noise(3, 3, 5), format="png")["detail"]
