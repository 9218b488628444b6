"""With page=all, each page resumes where the one before it ended."""

import io

import numpy as np
import psutil
import pytest
import tifffile
from PIL import Image
from support.files import opened, saved, scene, tiff


def pages_of(reply):
    assert reply.status == 200, reply
    return [page.asarray() for page in tifffile.TiffFile(io.BytesIO(reply.body)).pages]


def visible(pixels):
    rgba = np.asarray(Image.fromarray(pixels).convert("RGBA"), float)
    return np.dstack([rgba[..., :3] * rgba[..., 3:] / 255, rgba[..., 3]])


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("GIF", {"disposal": [1, 2, 3, 1, 3, 2, 1]}),
        ("PNG", {"disposal": [0, 1, 2, 0, 2, 1, 0]}),
        ("PNG", {"disposal": [0, 1, 0, 1, 0, 0, 0], "blend": 1}),
        ("PNG", {"default_image": True}),
        ("WEBP", {"lossless": True, "minimize_size": True}),
        ("WEBP", {"minimize_size": True}),
    ],
)
def test_every_frame_is_composed_as_in_pillow(fovea, kind, options):
    frames = []
    for i in range(7):
        pixels = np.zeros((24, 40, 4), np.uint8)
        pixels[16:] = np.dstack([scene(40, 8) // 64 * 64, np.full((8, 40), 255)])
        pixels[2 + i : 9 + i, 4 * i : 4 * i + 8] = [255, 40 * i, 0, 255]
        frames.append(Image.fromarray(pixels))
    file = saved(frames[0], kind, save_all=True, append_images=frames[1:], **options)
    pages, theirs = pages_of(fovea.post("convert", file, page="all")), opened(file)
    assert len(pages) == 7
    for number, page in enumerate(pages):
        theirs.seek(number)
        np.testing.assert_array_equal(visible(page), visible(np.asarray(theirs.convert("RGBA"))))
        np.testing.assert_array_equal(page, fovea.array("convert", file, page=number, depth=8))


def many(kind, count):
    stack = np.random.default_rng(0).integers(0, 2, (count, 6, 8), np.uint8) * 255
    if kind == "OME":
        planes = {"Plane": {"DeltaT": list(range(count))}, "PhysicalSizeX": 1, "PhysicalSizeY": 1}
        return stack, tiff(stack, ome=True, metadata={"axes": "TYX"} | planes)
    if kind == "PNM":
        return stack, b"".join(b"P5 8 6 255 " + page.tobytes() for page in stack)
    first, *rest = map(Image.fromarray, stack)
    return stack, saved(first, kind, save_all=True, append_images=rest, lossless=True, method=0)


def cpu_seconds(daemon):
    process = psutil.Process(daemon.process.pid)
    return sum(sum(each.cpu_times()[:2]) for each in [process, *process.children(recursive=True)])


@pytest.mark.parametrize("kind", ["OME", "PNM", "GIF", "PNG", "WEBP"])
def test_the_cost_of_a_page_does_not_grow_with_their_number(fovea, kind):
    seconds = []
    for count, repeats in [(100, 10), (1000, 1)]:
        stack, file = many(kind, count)
        before = cpu_seconds(fovea)
        replies = [fovea.post("convert", file, page="all") for _ in range(repeats)]
        seconds.append(cpu_seconds(fovea) - before)
        np.testing.assert_array_equal(np.atleast_3d(pages_of(replies[0])[-1])[..., 0], stack[-1])
    assert seconds[1] < 2.5 * seconds[0] + 0.05
