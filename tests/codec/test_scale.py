"""The size of a pixel, and the value of a sample, as other programs read them from a reply."""

import io
import json
import struct
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from support import png
from support.files import opened, scene, tiff

STACK = scene(16, 12, 2).transpose(2, 0, 1).astype(np.uint16)
METERS = {"Å": 1e-10, "nm": 1e-9, "µm": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1, "km": 1e3}


def ome(stack=STACK, **sizes):
    return tiff(stack, ome=True, metadata={"axes": "ZYX"} | sizes)


def imagej(unit, resolution, **more):
    metadata = {"axes": "ZYX", "unit": unit} | more
    return tiff(STACK, imagej=True, resolution=resolution, metadata=metadata)


def as_tiff(reply):
    assert reply.status == 200, reply
    return tifffile.TiffFile(io.BytesIO(reply.body))


def meters(file):
    """By ImageJ's unit, once the tags alone are seen to agree."""
    unit = METERS[file.imagej_metadata["unit"]]
    page = file.pages[-1]
    size = [unit / dots for dots in page.resolution]
    assert [0.01 / dots for dots in page.get_resolution("centimeter")] == pytest.approx(
        size, rel=1e-6, abs=0
    )
    return [*size, file.imagej_metadata.get("spacing", 0) * unit]


@pytest.mark.parametrize("unit", METERS)
@pytest.mark.parametrize("kind", ["OME", "ImageJ"])
def test_a_scale_of_any_size_reaches_a_tiff(fovea, kind, unit):
    if kind == "OME":
        sizes = {f"PhysicalSize{axis}": size for axis, size in zip("XYZ", [0.5, 2, 3], strict=True)}
        file = ome(**sizes, **{f"{name}Unit": unit for name in sizes})
    else:
        file = imagej({"µm": "\\u00B5m", "Å": "\\u00C5"}.get(unit, unit), (2, 0.5), spacing=3)
    once = fovea.post("resize:scale=0.5", file, page="all")
    twice = fovea.post("convert", once.body, page="all")
    for reply in (once, twice):
        expected = np.array([1, 4, 3]) * METERS[unit]
        assert meters(as_tiff(reply)) == pytest.approx(expected, rel=1e-6, abs=0)
        assert as_tiff(reply).asarray().shape == (2, 6, 8)


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5])
def test_tifffile_reads_the_pixels_of_a_calibrated_reply(fovea, channels):
    pixels = scene(9, 7, channels)
    options = {"description": "ImageJ=1.11a\nunit=um\n", "metadata": None}
    layout = {"planarconfig": "contig"} if channels > 1 else {}
    reply = fovea.post("convert", tiff(pixels, **options, **layout), format="tiff")
    np.testing.assert_array_equal(as_tiff(reply).asarray(), pixels)


@pytest.mark.parametrize("compression", ["fast", "small"])
@pytest.mark.parametrize(
    "shapes", [[(40, 50)] * 2, [(2, 3)] * 3, [(40, 50, 3)] * 4, [(8, 9), (8, 9), (20, 7)]]
)
def test_tifffile_reads_the_pages_of_a_calibrated_stack(fovea, shapes, compression):
    random = np.random.default_rng(0)
    pages = [random.integers(0, 256, shape, np.uint8) for shape in shapes]
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        for page in pages:
            writer.write(page, description="ImageJ=1.11a\nunit=um\n", metadata=None)
    reply = as_tiff(fovea.post("convert", file.getvalue(), page="all", compression=compression))
    alike = [page for page in pages if page.shape == shapes[0]]
    np.testing.assert_array_equal(reply.asarray(), alike)
    np.testing.assert_array_equal(reply.pages[-1].asarray(), pages[-1])
    assert reply.pages[0].get_resolution("micrometer") == pytest.approx((1, 1))


def test_ome_as_other_programs_write_it(fovea):
    xml = (
        b'<?xml version="1.0" encoding="UTF-8"?><!-- <Pixels PhysicalSizeX="9"/> -->\n'
        b"<o:OME xmlns:o='urn:o'><o:Image Name='a &gt; b'><o:Pixels PhysicalSizeY = '2.5E-1'\n"
        b"PhysicalSizeX='0.5' PhysicalSizeXUnit='%s'/></o:Image></o:OME>"
    )
    for micro in (b"&#181;m", "µm".encode(), b"\xb5m"):
        file = tiff(STACK[0], description=xml % micro, metadata=None)
        size = meters(as_tiff(fovea.post("convert", file, format="tiff")))
        assert size == pytest.approx([5e-7, 2.5e-7, 0], rel=1e-6, abs=0)


def test_each_series_of_an_ome_file_has_its_own_scale(fovea):
    file = io.BytesIO()
    with tifffile.TiffWriter(file, ome=True) as writer:
        for size in (1, 1, 4):
            writer.write(STACK, metadata={"axes": "ZYX", "PhysicalSizeX": size, "PhysicalSizeY": 1})
    pages = as_tiff(fovea.post("convert", file.getvalue(), page="all")).pages
    dots = [page.get_resolution("micrometer")[0] for page in pages]
    assert dots == pytest.approx([1, 1, 1, 1, 0.25, 0.25])


@pytest.mark.parametrize(("size", "has_phys"), [(1e-10, False), (1e-7, True), (30, False)])
def test_a_scale_passes_through_png(fovea, size, has_phys):
    file = ome(PhysicalSizeX=size * 1e6, PhysicalSizeY=size * 1e6)
    reply = fovea.post("convert", file, page=0).body
    chunks = dict(png.chunks(reply))
    assert chunks[b"sCAL"][0] == 1
    assert list(map(float, chunks[b"sCAL"][1:].split(b"\0"))) == pytest.approx(
        [size] * 2, rel=1e-6, abs=0
    )
    assert (b"pHYs" in chunks) == has_phys
    back = meters(as_tiff(fovea.post("convert", reply, format="tiff")))
    assert back == pytest.approx([size, size, 0], rel=1e-6, abs=0)


@pytest.mark.parametrize("millimeters", [1e-6, 10, 1e6])
def test_jpeg_states_no_scale_that_it_would_get_wrong(fovea, millimeters):
    file = ome(PhysicalSizeX=millimeters * 1e3, PhysicalSizeY=millimeters * 1e3)
    assert "dpi" not in opened(fovea.post("convert", file, page=0, format="jpeg").body).info


def from_pcal(file):
    name, rest = dict(png.chunks(file))[b"pCAL"].split(b"\0", 1)
    low, high, equation, count = struct.unpack_from(">2i2B", rest)
    assert (name, low, high, equation, count) == (b"value", 0, 2 ** file[24] - 1, 0, 2)
    _, offset, span = rest[10:].split(b"\0")
    return float(span) / high, float(offset)


def from_text(file):
    return float(opened(file).info["scale"]), float(opened(file).info["offset"])


def from_xmp(file):
    about = ElementTree.fromstring(opened(file).info["xmp"]).find(".//{*}Description")
    return [float(about.get(f"{{urn:fovea:xmp:1/}}{name}")) for name in ("scale", "offset")]


def from_imagej(file):
    metadata = tifffile.TiffFile(io.BytesIO(file)).imagej_metadata
    assert metadata["cf"] == 0
    return metadata["c1"], metadata["c0"]


def from_gdal(file):
    items = ElementTree.fromstring(tifffile.TiffFile(io.BytesIO(file)).pages[0].tags[42112].value)
    return [float(items.find(f"Item[@role='{role}']").text) for role in ("scale", "offset")]


@pytest.mark.parametrize(
    ("output", "depth", "read"),
    [
        ("png", 8, from_pcal),
        ("png", 16, from_pcal),
        ("png", 16, from_text),
        ("jpeg", 8, from_xmp),
        ("webp", 8, from_xmp),
        ("tiff", 16, from_imagej),
        ("tiff", 8, from_gdal),
    ],
)
def test_a_fitted_quantity_is_recovered_from_the_file_alone(fovea, output, depth, read):
    values = np.linspace(-700, 4000, 80 * 8, dtype=np.float32).reshape(8, 80)
    reply = fovea.post("convert", tiff(values), format=output, depth=depth, quality=100)
    scale, offset = read(reply.body)
    stored = np.atleast_3d(opened(reply.body))[..., 0]
    np.testing.assert_allclose(stored * scale + offset, values, atol=1.6 * 4700 / (2**depth - 1))
    report = json.loads(reply.headers["Fovea-Report"])
    assert (scale, offset) == pytest.approx((report["scale"], report["offset"]))


def oblong_disk():
    """A disk of 10 micrometers' radius with a mark on its right, in pixels of 0.25 by 1."""
    y, x = np.meshgrid(np.arange(41) - 20, (np.arange(161) - 80) / 4, indexing="ij")
    return np.uint8((np.hypot(x, y) < 10) | (np.hypot(x - 15, y) < 2)) * 255


@pytest.mark.parametrize("angle", [30, 90])
def test_a_turn_keeps_the_subjects_shape_in_oblong_pixels(fovea, angle):
    steps = f"rotate:angle={angle},expand=false,background=0/threshold:level=0.5/label/regions"
    regions = fovea.findings(steps, oblong_disk(), voxel="1:0.25")["regions"]
    mark, disk = sorted(regions, key=lambda region: region["area"])
    assert [disk["axis_major_length"], disk["axis_minor_length"]] == pytest.approx([20, 20], 0.03)
    expected = 15 * np.array([np.cos(np.radians(angle)), -np.sin(np.radians(angle))])
    assert np.subtract(mark["centroid_um"], disk["centroid_um"]) == pytest.approx(expected, abs=0.3)


def test_deskew_finds_the_true_angle_of_a_fax(fovea):
    y, x = np.meshgrid(np.arange(200) * 2.0, np.arange(400.0), indexing="ij")
    lines = np.sin((y * np.cos(0.1) - x * np.sin(0.1)) / 4) > 0.5
    file = tiff(np.uint8(~lines) * 255, resolution=(200, 100), resolutionunit="inch")
    assert fovea.findings("deskew", file)["angle"] == pytest.approx(np.degrees(0.1), abs=0.15)
    assert abs(fovea.findings("deskew:border=nearest/deskew", file)["angle"]) < 0.15


@pytest.mark.parametrize("step", ["psd", "spectrogram", "plot"])
def test_frequencies_and_charts_have_no_scale(fovea, step):
    reply = fovea.post(step, oblong_disk(), voxel="1:0.25", format="png")
    assert not {b"sCAL", b"pHYs"} & dict(png.chunks(reply.body)).keys()


def test_remap_drops_a_scale_that_it_cannot_follow(fovea):
    halving = 2 * np.float32(np.dstack(np.meshgrid(np.arange(80), np.arange(20))))
    steps = "remap/threshold/label/regions"
    assert fovea.findings(steps, oblong_disk(), {"map": halving}, voxel="1:0.25")["unit"] == "pixel"
