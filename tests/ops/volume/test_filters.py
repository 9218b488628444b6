"""Steps on volumes, against SciPy and NumPy."""

import io

import numpy as np
import pytest
import tifffile
from scipy import ndimage, signal
from skimage import exposure, filters, transform
from support.files import scene

BORDERS = {"reflect": "reflect", "nearest": "nearest", "wrap": "wrap", "zero": "constant"}
VOLUME = np.random.default_rng(0).normal(size=(7, 11, 37)).astype(np.float32)
BYTES = np.random.default_rng(0).integers(0, 256, (20, 9, 34), np.uint8)


def run(fovea, steps, volume=VOLUME, parts=None, **query):
    return fovea.array(steps, volume, parts, **{"axes": "zyx", **query})


def assert_close(ours, theirs, tolerance=1e-5):
    assert ours.shape == theirs.shape
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).max())


def ellipsoid(radius, radius_z):
    z, y, x = np.ogrid[-radius_z : radius_z + 1, -radius : radius + 1, -radius : radius + 1]
    across, deep = max(radius, 1), max(radius_z, 1)
    return (x**2 + y**2) * deep**2 + z**2 * across**2 <= (across * deep) ** 2


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(
    ("step", "reference", "size"),
    [
        ("gaussian:sigma=1.5", ndimage.gaussian_filter, 1.5),
        ("gaussian:sigma=2,sigma_z=0.6", ndimage.gaussian_filter, (0.6, 2, 2)),
        ("box:radius=2,radius_z=1", ndimage.uniform_filter, (3, 5, 5)),
        ("median:radius=1", ndimage.median_filter, 3),
        ("erode:radius=2", ndimage.minimum_filter, 5),
        ("dilate:radius=1,radius_z=3", ndimage.maximum_filter, (7, 3, 3)),
    ],
)
def test_filters(fovea, step, reference, size, border):
    theirs = reference(VOLUME, size, mode=BORDERS[border])
    assert_close(run(fovea, f"{step},border={border}"), theirs)


@pytest.mark.parametrize(
    ("step", "reference"),
    [
        ("gaussian:sigma_z=0", lambda v: ndimage.gaussian_filter(v, (0, 1, 1))),
        ("gaussian:sigma=9", lambda v: ndimage.gaussian_filter(v, 9)),
        ("box:radius=18", lambda v: ndimage.uniform_filter(v, 37)),
        ("median:radius=2", lambda v: ndimage.median_filter(v, 5)),
        ("median:radius=2,radius_z=1", lambda v: ndimage.median_filter(v, (3, 5, 5))),
        ("percentile:percent=20,radius_z=2", lambda v: ndimage.percentile_filter(v, 20, (5, 3, 3))),
        ("open", lambda v: ndimage.grey_opening(v, 3)),
        ("dilate:radius=51,radius_z=1", lambda v: ndimage.maximum_filter(v, (3, 103, 103))),
        ("tophat:shape=disk", lambda v: ndimage.white_tophat(v, footprint=ellipsoid(1, 1))),
        ("dog:ratio=2,sigma=1", lambda v: filters.difference_of_gaussians(v, 1, 2, mode="reflect")),
    ],
)
def test_filters_of_bytes(fovea, step, reference):
    assert_close(run(fovea, step, BYTES), reference(BYTES / 255), 2e-5)


@pytest.mark.parametrize(("radius", "radius_z"), [(2, 2), (5, 5), (5, 2), (3, 0), (0, 2)])
def test_a_disk_is_a_ball(fovea, radius, radius_z):
    shape = f"shape=disk,radius={radius},radius_z={radius_z}"
    footprint = ellipsoid(radius, radius_z)
    for step, reference in [("erode", ndimage.minimum_filter), ("dilate", ndimage.maximum_filter)]:
        theirs = reference(VOLUME, footprint=footprint)
        np.testing.assert_array_equal(run(fovea, f"{step}:{shape}"), theirs)


@pytest.mark.parametrize("shape", [(3, 3, 3), (2, 4, 5), (3, 5), (7, 8, 9)])
@pytest.mark.parametrize("border", ["reflect", "zero"])
def test_convolve(fovea, shape, border):
    kernel = np.random.default_rng(1).normal(size=shape)
    theirs = ndimage.convolve(VOLUME, kernel.reshape(-1, *shape[-2:]), mode=BORDERS[border])
    assert_close(run(fovea, f"convolve:border={border}", parts={"kernel": kernel}), theirs)


# Each radix of the transform, with each middle stage, along each axis.
@pytest.mark.parametrize(
    "length", [48, 80, 96, 112, 128, 144, 160, 192, 224, 240, 256, 320, 576, 1152]
)
def test_convolve_by_transforms_of_each_length(fovea, length):
    rng = np.random.default_rng(length)
    kernel = np.zeros((7, 7, 7))
    kernel[tuple(rng.integers(0, 7, (3, 6)))] = rng.normal(size=6)
    shapes = [(2, 3, 2 * length - 7), (2, length - 6, 3), (length - 6, 2, 3)]
    for shape in shapes if length in {144, 320, 1152} else shapes[:2]:
        volume = rng.normal(size=shape).astype(np.float32)
        theirs = ndimage.convolve(volume, kernel, mode="nearest")
        assert_close(run(fovea, "convolve:border=nearest", volume, {"kernel": kernel}), theirs)


@pytest.mark.parametrize("axes", ["czyx", "zcyx", "zyxc"])
def test_channels_are_filtered_apart(fovea, axes):
    channels = [VOLUME, VOLUME[::-1] * 2]
    volume = np.stack(channels, axes.index("c"))
    steps = "gaussian/median/dilate:shape=disk/multiply:value=1:3"
    theirs = [ndimage.median_filter(ndimage.gaussian_filter(c, 1), 3) for c in channels]
    theirs = [ndimage.maximum_filter(c, footprint=ellipsoid(1, 1)) for c in theirs]
    theirs = np.stack([theirs[0], 3 * theirs[1]], axes.index("c"))
    assert_close(run(fovea, steps, volume, axes=axes), theirs)
    found = fovea.findings("stats", volume, axes=axes)
    assert found["stddev"] == pytest.approx([c.std() for c in channels])


def test_many_planes(fovea):
    volume = BYTES.reshape(180, 2, 17)
    assert_close(run(fovea, "box", volume), ndimage.uniform_filter(volume / 255, 3))


def test_one_threshold_serves_all_planes(fovea):
    volume = BYTES // np.arange(1, 21, dtype=np.uint8)[:, None, None]
    mask = run(fovea, "threshold", volume)
    np.testing.assert_array_equal(mask, volume > filters.threshold_otsu(volume))


@pytest.mark.parametrize("axis", "zyx")
def test_project_and_slice(fovea, axis):
    along = "zyx".index(axis)
    for method in ("max", "min", "mean", "sum"):
        theirs = getattr(BYTES, method)(along)
        assert_close(
            run(fovea, f"project:method={method},axis={axis}", BYTES, samples="raw"), theirs
        )
    np.testing.assert_array_equal(run(fovea, f"slice:index=2,axis={axis}"), VOLUME.take(2, along))
    assert (
        "last is" in fovea.refusal(422, f"slice:index=37,axis={axis}", VOLUME, axes="zyx")["detail"]
    )


def test_fft(fovea):
    volume = np.random.default_rng(0).normal(size=(19, 6, 10)).astype(np.float32)
    spectrum = run(fovea, "fft", volume)
    assert_close(spectrum, np.fft.fftn(volume))
    assert_close(run(fovea, "ifft", spectrum), volume)
    z, y, x = (signal.get_window("hann", length) for length in volume.shape)
    assert_close(run(fovea, "window", volume), volume * z[:, None, None] * y[:, None] * x)
    drawn = tifffile.imread(io.BytesIO(fovea.post("fft", volume + 1, axes="zyx", depth=8).body))
    assert np.unravel_index(drawn.argmax(), drawn.shape) == (9, 3, 5)


def test_resize_and_crop_keep_the_scale(fovea):
    volume = BYTES[:, :8]
    halved = run(fovea, "resize:scale=0.5,filter=nearest", volume)
    assert_close(halved, transform.downscale_local_mean(volume / 255, 2))
    deeper = run(fovea, "resize:planes=14,filter=linear")
    assert_close(deeper, transform.resize(VOLUME, (14, 11, 37), mode="edge"))
    labels = BYTES.astype(np.int32) + 2**25
    picked = run(fovea, "resize:planes=40,width=68", labels)
    np.testing.assert_array_equal(picked, labels.repeat(2, 0).repeat(2, 1).repeat(2, 2))
    np.testing.assert_array_equal(run(fovea, "crop:x=3,height=4,z=2,planes=3"), VOLUME[2:5, :4, 3:])
    assert "planes can be at most 5" in str(
        fovea.refusal(422, "crop:z=2,planes=6", VOLUME, axes="zyx")
    )

    for steps, spacing, resolution in [
        ("resize:planes=40", 0.25, (5, 4)),
        ("slice:axis=x", 0, (4, 2)),
    ]:
        reply = fovea.post(steps, BYTES, axes="zyx", voxel="0.5:0.25:0.2")
        file = tifffile.TiffFile(io.BytesIO(reply.body))
        assert file.imagej_metadata["spacing"] == spacing
        assert file.pages[0].resolution == pytest.approx(resolution)


@pytest.mark.parametrize(
    "steps",
    [
        "flip",
        "transpose",
        "rotate:angle=20",
        "pad:size=2",
        "colormap",
        "resize:width=20,height=20,fit=pad",
        "demosaic",
    ],
)
def test_steps_that_treat_each_plane_alike(fovea, steps):
    volume = BYTES[:3]
    assert_close(
        run(fovea, steps, volume), np.stack([fovea.array(steps, plane) for plane in volume])
    )


def test_equalize_has_one_curve(fovea):
    assert_close(run(fovea, "equalize", BYTES // 2), exposure.equalize_hist(BYTES // 2))


def test_every_step_takes_a_volume_or_refuses_it_by_name(fovea):
    volume = np.stack([scene(32, 24, 3, seed) for seed in range(3)])
    for op in fovea.get("/v1/ops").json()["ops"]:
        reply = fovea.post(op["examples"][0], volume, axes="zyxc", format="json")
        if reply.status == 200:
            assert op["name"] in {"project", "slice"} or "planes" in reply.json(), op["name"]
        elif reply.status != 415:  # a build without `text`
            assert reply.status == 422, reply
            assert "plane" in reply.json()["detail"], reply
