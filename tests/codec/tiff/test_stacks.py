"""Stacks in and out, as tifffile and NumPy write and read them."""

import io
import re

import numpy as np
import pytest
import tifffile
from support.client import npy_bytes
from support.files import damaged_copies, tiff

LENGTHS = {"t": 3, "z": 5, "c": 2, "y": 6, "x": 7}
SCALE = {"unit": "um", "spacing": 0.3}


def stack(axes, dtype=np.uint16):
    shape = [LENGTHS[axis] for axis in axes.lower()]
    return np.random.default_rng(1).integers(0, 250, shape).astype(dtype)


def imagej(array, axes, **options):
    metadata = {"axes": axes, "finterval": 2.5, **SCALE}
    return tiff(array, imagej=True, resolution=(8, 4), metadata=metadata, **options)


def ome(array, axes, **options):
    sizes = {"PhysicalSizeX": 125, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.25}
    metadata = {"axes": axes, "PhysicalSizeZ": 0.3, "TimeIncrement": 2.5, **sizes}
    return tiff(array, ome=True, photometric="minisblack", metadata=metadata, **options)


def opened(reply):
    assert reply.status == 200, reply
    return tifffile.TiffFile(io.BytesIO(reply.body))


def detail(fovea, status, file, steps="convert", parts=None, **query):
    return fovea.refusal(status, steps, file, parts, **query)["detail"]


@pytest.mark.parametrize("axes", ["ZYX", "CYX", "TYX", "ZCYX", "TZCYX"])
@pytest.mark.parametrize(
    "options", [{}, {"byteorder": ">"}, {"compression": "zlib"}, {"truncate": True}], ids=str
)
def test_a_hyperstack_comes_back_with_its_axes_and_scale(fovea, axes, options):
    array = stack(axes)
    file = opened(fovea.post("convert", imagej(array, axes, **options)))
    assert file.series[0].axes == axes
    np.testing.assert_array_equal(file.asarray(), array, strict=True)
    assert file.imagej_metadata.items() >= (SCALE | {"finterval": 2.5}).items()
    assert file.pages[0].resolution == pytest.approx((8, 4))
    offsets = [page.dataoffsets[0] for page in file.pages]
    assert set(np.diff(offsets)) == {array[..., 0, 0].itemsize * 6 * 7}  # as ImageJ reads them


@pytest.mark.parametrize("axes", ["ZYX", "CZYX", "TZCYX", "CTZYX", "ZCTYX"])
@pytest.mark.parametrize("compression", ["fast", "small"])
def test_ome_comes_back_as_ome(fovea, axes, compression):
    array = stack(axes)
    file = opened(fovea.post("convert", ome(array, axes), compression=compression))
    assert (file.is_ome, file.series[0].axes) == (True, axes)
    np.testing.assert_array_equal(file.asarray(), array, strict=True)
    pixels = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
    assert [pixels[f"PhysicalSize{axis}"] for axis in "ZYX"] == pytest.approx([0.3, 0.25, 0.125])
    assert (pixels["PhysicalSizeXUnit"], pixels["TimeIncrement"]) == ("µm", 2.5)
    as_array = fovea.array("convert", ome(array, axes), samples="raw")
    np.testing.assert_array_equal(as_array, array)


def test_ome_keeps_its_channels_names_and_a_quantity_its_numbers(fovea):
    names = ['DAPI <"a" & b>', "α-tubulin"]
    array = stack("tzcyx")
    file = tiff(array, ome=True, metadata={"axes": "TZCYX", "Channel": {"Name": names}})
    sums = opened(fovea.post("project:method=sum", file, samples="raw"))
    channels = tifffile.xml2dict(sums.ome_metadata)["OME"]["Image"]["Pixels"]["Channel"]
    assert [channel["Name"] for channel in channels] == names
    np.testing.assert_array_equal(sums.asarray(), array.sum(1).astype(np.float32), strict=True)
    assert "DAPI" not in opened(fovea.post("channel:index=1", file)).ome_metadata


def with_description(pages, text):
    return tiff(pages, description=text, metadata=None, photometric="minisblack")


def test_ome_pages_may_be_in_any_order(fovea):
    array = stack("zcyx")
    order = np.random.default_rng(0).permutation(10)
    entries = [
        f'<TiffData IFD="{i}" FirstZ="{n // 2}" FirstC="{n % 2}"/>' for i, n in enumerate(order)
    ]
    xml = tifffile.TiffFile(io.BytesIO(ome(array, "ZCYX"))).ome_metadata
    pages = array.reshape(10, 6, 7)[order]
    shuffled = with_description(pages, re.sub("<TiffData[^>]*>", "".join(entries), xml))
    np.testing.assert_array_equal(fovea.array("convert", shuffled, samples="raw"), array)
    lacking = with_description(pages, re.sub("<TiffData[^>]*>", "".join(entries[1:]), xml))
    assert "no page" in detail(fovea, 422, lacking)


@pytest.mark.parametrize("axes", ["zyx", "xyz", "cyx", "zyxc", "czyx", "ztyx", "yxczt", "tzcyx"])
@pytest.mark.parametrize("order", "CF")
def test_an_array_keeps_its_order_of_axes(fovea, axes, order):
    array = np.asarray(stack(axes, np.float64), order=order)
    reply = fovea.post("convert", array, axes=axes, format="npy")
    np.testing.assert_array_equal(np.load(io.BytesIO(reply.body)), array)
    assert f'"axes":"{axes}"' in reply.headers["Fovea-Report"]

    file = opened(fovea.post("convert", array, axes=axes, voxel="2:0.5:0.25"))
    wanted = [axis for axis in "tzcyx" if axis in axes]
    assert file.series[0].axes == "".join(wanted).upper()
    np.testing.assert_array_equal(file.asarray(), array.transpose([axes.index(a) for a in wanted]))
    assert (file.imagej_metadata["spacing"], file.pages[0].resolution) == (2, (4, 2))


@pytest.mark.parametrize(
    ("shape", "axes", "options"),
    [
        ((5, 6, 7), "zyx", {"metadata": None}),
        ((5, 6, 7), "zyx", {"truncate": True}),
        ((2, 5, 6, 7), "czyx", {"compression": "zlib", "tile": (16, 16)}),
        ((3, 6, 7), "zyx", {"photometric": "rgb", "planarconfig": "separate"}),
        ((5, 6, 7, 3), "zyx", {"photometric": "rgb"}),
        ((5, 6, 7), "zyx", {"imagej": True}),  # which tifffile calls channels
        ((5, 6, 7), "zyx", {"photometric": "palette", "colormap": np.zeros((3, 256), np.uint16)}),
    ],
    ids=str,
)
def test_axes_name_the_pages_of_any_tiff(fovea, shape, axes, options):
    array = np.random.default_rng(0).integers(0, 255, shape, np.uint8)
    result = fovea.array("convert", tiff(array, **options), axes=axes, samples="raw")
    np.testing.assert_array_equal(result, array)


def test_colors_stay_colors(fovea):
    array = np.random.default_rng(0).integers(0, 255, (5, 6, 7, 3), np.uint8)
    file = opened(fovea.post("convert", imagej(array, "ZYXS")))
    assert file.series[0].axes == "ZYXS"
    np.testing.assert_array_equal(file.asarray(), array)


def test_pages_are_still_pages(fovea):
    array = stack("ZCYX")
    file = imagej(array, "ZCYX")
    np.testing.assert_array_equal(fovea.array("convert", file, page=3, samples="raw"), array[1, 1])
    assert [report["page"] for report in fovea.findings("stats", file, page="all")] == [*range(10)]


def test_each_time_point_is_measured_on_its_own(fovea):
    array = stack("TZCYX")
    file = imagej(array, "TZCYX")
    reports = fovea.findings("stats", file, samples="raw")
    assert [(report["time"], report["planes"]) for report in reports] == [(t, 5) for t in range(3)]
    assert [report["sum"] for report in reports] == array.sum((1, 3, 4)).tolist()
    table = fovea.post("stats", file, format="csv").body.decode().splitlines()
    assert [line.split(",")[0] for line in table] == ["time", *"001122"]
    one = fovea.array("convert", file, axes="tzcyx", page=2, samples="raw")
    np.testing.assert_array_equal(one, array[2])
    flat = opened(fovea.post("project", file))
    assert flat.series[0].axes == "TCYX"
    np.testing.assert_array_equal(flat.asarray(), array.max(1))


@pytest.mark.parametrize("axes", ["tzyx", "zyx", "yx"])
def test_a_second_image_may_lack_axes(fovea, axes):
    array, other = stack("tzyx", np.float32), stack(axes, np.float32)[..., ::-1]
    result = fovea.array("subtract", array, {"other": other}, axes="tzyx")
    np.testing.assert_array_equal(result, array - other)


def test_a_stored_stack_is_read_by_each_requests_axes(fovea):
    array = np.arange(4 * 5 * 20, dtype=np.float32).reshape(4, 5, 20)
    stored = fovea.request("POST", "/v1/images", npy_bytes(array)).json()["id"]
    for axes, along in [("zyx", 0), ("yzx", 1), ("zyx", 0)]:
        reply = fovea.get(f"/v1/images/{stored}/project?axes={axes}&format=npy")
        np.testing.assert_array_equal(np.load(io.BytesIO(reply.body)), array.max(along))


def test_nothing_is_dropped_in_silence(fovea):
    volume, series = stack("zyx"), stack("tyx")
    assert "axes=zyx" in detail(fovea, 422, tiff(volume, photometric="minisblack"))
    assert "project" in detail(fovea, 422, volume, axes="zyx", format="png")
    assert "3 time points" in detail(fovea, 422, series, axes="tyx", format="png")
    assert "canny works on one plane" in detail(fovea, 422, volume, "canny", axes="zyx")
    assert "4 planes" in detail(fovea, 422, volume, "add", {"other": volume[1:]}, axes="zyx")
    assert "2 time points" in detail(fovea, 422, series, "add", {"other": series[1:]}, axes="tyx")

    both, unlike = io.BytesIO(), io.BytesIO()
    with tifffile.TiffWriter(both, ome=True) as first, tifffile.TiffWriter(unlike) as second:
        for width in (7, 6):
            first.write(volume, metadata={"axes": "ZYX"})
            second.write(volume[0, :, :width], metadata=None)
    assert "series=0 to series=1" in detail(fovea, 422, both.getvalue())
    assert "2 images" in detail(fovea, 422, both.getvalue(), series=2)
    assert "OME" in detail(fovea, 422, unlike.getvalue(), series=0, page=1)
    elsewhere = both.getvalue().replace(b'PlaneCount="5"', b'PlaneCount="9"')
    assert "18 planes" in detail(fovea, 422, elsewhere, series=1)
    assert "Page 1" in detail(fovea, 422, unlike.getvalue(), axes="zyx")
    claims_more = with_description(volume, "ImageJ=1.11a\nimages=10\nslices=5\nchannels=2\n")
    assert "10 planes" in detail(fovea, 422, claims_more)
    for options in ({}, {"truncate": True}):
        assert "truncated" in detail(fovea, 422, imagej(volume, "ZYX", **options)[:-150])


def test_axes_and_voxels_that_do_not_fit_are_refused(fovea):
    volume = stack("zyx")
    for file in (volume, imagej(volume, "ZYX")):
        assert "(5, 6, 7)" in detail(fovea, 422, file, axes="zcyx")
    assert "(6, 7)" in detail(fovea, 422, tiff(volume[0]), axes="zyx")
    assert "axes=zyx" in detail(fovea, 422, np.zeros((20, 4, 4)), axes="cyx")
    assert "no planes" in detail(fovea, 422, volume[:0], axes="zyx")
    assert "slice" in detail(fovea, 400, volume, axes="zyx", page=1)
    for axes in ("zzyx", "zy", "qyx", "tzcyxx", ""):
        assert "axes must be" in detail(fovea, 400, volume, axes=axes)
    for voxel in ("1", "0:1:1", "1:1:1:1", "1:nan:1", "1:1:", "0,3:1:1"):
        assert "voxel must be" in detail(fovea, 400, volume, axes="zyx", voxel=voxel)


@pytest.mark.parametrize("write", [imagej, ome])
def test_a_damaged_stack_is_read_or_refused(fovea, write):
    for copy in damaged_copies(write(stack("tzcyx"), "TZCYX")):
        assert fovea.post("convert", copy).status in {200, 413, 415, 422}


@pytest.mark.parametrize(
    ("axes", "shape"),
    [
        ("ZYX", (3, 6, 7)),
        ("ZYX", (4, 6, 7)),
        ("CYX", (4, 6, 7)),
        ("TZYX", (2, 3, 6, 7)),
        ("CZYX", (2, 4, 6, 7)),
        ("ZCYX", (5, 4, 6, 7)),
    ],
)
def test_an_axis_that_tifffile_took_for_colors_keeps_its_name(fovea, axes, shape):
    array = np.random.default_rng(2).random(shape, "f4")
    file = tiff(array, photometric="rgb", planarconfig="separate", metadata={"axes": axes})
    expected = array.max(axes.index("Z")) if "Z" in axes else array
    np.testing.assert_array_equal(fovea.array("project", file), expected)


def test_tifffile_may_have_its_channels_last(fovea):
    array = stack("zyxc", "f4")
    file = tiff(array, metadata={"axes": "ZYXC"})
    np.testing.assert_array_equal(fovea.array("project", file), array.max(0))


@pytest.mark.parametrize("planes", [3, 4])
def test_a_part_whose_planes_tifffile_took_for_colors_is_a_volume(fovea, planes):
    array = stack("zyx", "f4")[:planes]
    file = tiff(array, photometric="rgb", planarconfig="separate")
    np.testing.assert_array_equal(fovea.array("add", array, {"other": file}, axes="zyx"), 2 * array)


def test_axes_that_a_page_cannot_have_are_refused_with_a_way_out(fovea):
    times = tiff(stack("tyx"), photometric="rgb", planarconfig="separate", metadata={"axes": "TYX"})
    assert "minisblack" in detail(fovea, 422, times)
    assert "volumetric" in detail(fovea, 422, tiff(stack("zyx"), volumetric=True), axes="zyx")


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_series_picks_one_image_of_an_ome_file(fovea, compression):
    random = np.random.default_rng(0)
    shapes = {"ZYX": (5, 6, 7), "YX": (9, 8), "ZYXS": (2, 4, 6, 3), "TZCYX": (3, 2, 2, 5, 6)}
    images = [random.integers(0, 255, shape, np.uint8) for shape in shapes.values()]
    file = io.BytesIO()
    with tifffile.TiffWriter(file, ome=True) as writer:
        for size, (axes, image) in enumerate(zip(shapes, images, strict=True), 1):
            metadata = {"axes": axes, "PhysicalSizeX": size, "PhysicalSizeY": size}
            if "C" in axes:
                metadata["Channel"] = {"Name": ["DAPI", "GFP"]}
            colors = "rgb" if "S" in axes else "minisblack"
            writer.write(image, photometric=colors, metadata=metadata, compression=compression)
    for series, image in enumerate(images):
        reply = fovea.post("convert", file.getvalue(), series=series, format="tiff")
        assert reply.status == 200, reply
        result = tifffile.TiffFile(io.BytesIO(reply.body))
        np.testing.assert_array_equal(result.asarray(), image)
        assert result.pages[0].get_resolution("micrometer")[0] == pytest.approx(1 / (series + 1))
    assert 'Name="GFP"' in result.ome_metadata
    last = fovea.array("convert", file.getvalue(), series=3, page=2, depth=8)
    np.testing.assert_array_equal(last.squeeze(), images[3][2])


def ome_of(images, axes):
    file = io.BytesIO()
    with tifffile.TiffWriter(file, ome=True) as writer:
        for image in images:
            writer.write(image, photometric="minisblack", metadata={"axes": axes})
    return file.getvalue()


def test_axes_join_an_ome_files_planes_but_not_its_stacks(fovea):
    volume = stack("zyx")
    query = {"axes": "zyx", "depth": 16, "samples": "raw"}
    np.testing.assert_array_equal(fovea.array("convert", ome_of(volume, "YX"), **query), volume)
    both = ome_of([volume, volume], "ZYX")
    assert fovea.refusal(422, "convert", both, **query)["parameter"] == "series"
    one_of_a_set = both.replace(b'PlaneCount="5"', b'PlaneCount="9"')
    assert len(fovea.array("convert", one_of_a_set, **query)) == 10


def test_an_ome_file_of_one_plane_has_a_series_too(fovea):
    plane = np.float32([[1, 2], [3, 4]])
    np.testing.assert_array_equal(fovea.array("convert", ome_of([plane], "YX"), series=0), plane)
    assert "1 image." in detail(fovea, 422, ome_of([plane], "YX"), series=1)


@pytest.mark.parametrize("compression", [None, "zlib", "lzma"])
def test_a_stack_of_int32_may_have_channels(fovea, compression):
    counts = np.random.default_rng(0).integers(-5, 1000, (3, 2, 6, 7), np.int32)
    file = tiff(counts, ome=True, metadata={"axes": "ZCYX"}, compression=compression)
    np.testing.assert_array_equal(fovea.array("flip", file), counts[..., ::-1])
