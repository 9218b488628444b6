"""The Python client. The daemon's fixture has the package's name, so here that is `fv`."""

import asyncio
import base64
import inspect
import io
import keyword
import os
import pickle
import pydoc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fovea as fv
import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps, PngImagePlugin
from scipy import ndimage
from support.clients import PICTURE, pixels
from support.service import HOLD, wait_for_holds, wait_for_jobs

FLOATS = np.random.default_rng(0).normal(size=(12, 17)).astype(np.float32)


@pytest.fixture
def client(fovea):
    with fv.Client(fovea.url) as client:
        yield client


@pytest.mark.parametrize(
    "source",
    [
        lambda: "in.png",
        lambda: Path("in.png"),
        lambda: Path("in.png").read_bytes(),
        lambda: io.BytesIO(Path("in.png").read_bytes()),
        lambda: Image.open("in.png"),
        lambda: PICTURE,
        lambda: np.asfortranarray(PICTURE / 255),
        lambda: np.repeat(PICTURE, 2, 1)[:, ::2],
    ],
)
def test_every_kind_of_source_serves_more_than_once(client, source):
    photo = client.image(source())
    assert np.array_equal(photo.invert().array(depth=8), 255 - PICTURE)
    assert np.array_equal(photo.pillow(), PICTURE)


def test_arrays_come_back_exact_and_writable(client):
    result = client.image(FLOATS).array()
    assert result.dtype == np.float32 and np.array_equal(result, FLOATS)
    result += 1
    words = np.arange(60000, dtype=">u2").reshape(200, 300)
    assert np.array_equal(client.image(words).array(depth=16), words)
    spectrum = client.image(FLOATS[0]).fft().array()
    assert np.allclose(spectrum, np.fft.fft(FLOATS[0]), atol=1e-4)
    assert np.allclose(client.image(spectrum).ifft().array(), FLOATS[0], atol=1e-5)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGBA", "HSV", "YCbCr", "I;16"])
def test_pillows_modes(client, mode):
    picture = Image.fromarray(PICTURE).convert("L" if mode == "I;16" else mode).convert(mode)
    result = client.image(picture).pillow()
    assert np.array_equal(result, picture.convert(result.mode))
    assert result.mode == {"1": "L", "P": "RGB", "HSV": "RGB", "YCbCr": "RGB"}.get(mode, mode)


def test_a_pillow_image_keeps_its_transparency_orientation_and_profile(client):
    exif = Image.Exif()
    exif[0x0112] = 6
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(PICTURE).quantize(8).save(
        "p.png", transparency=2, exif=exif, icc_profile=profile
    )
    result = client.image(Image.open("p.png")).pillow()
    assert np.array_equal(result, ImageOps.exif_transpose(Image.open("p.png")).convert("RGBA"))
    assert result.info["icc_profile"] == profile


@pytest.mark.parametrize("mode", ["RGB", "P"])
@pytest.mark.parametrize(
    ("chunks", "stored", "shown"),
    [
        ({b"gAMA": [100000]}, (128, 128, 128), (188, 188, 188)),
        (
            {b"gAMA": [45471], b"cHRM": [31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000]},
            (60, 170, 90),
            (0, 172, 84),
        ),
    ],
    ids=["linear", "Adobe RGB"],
)
def test_a_pillow_image_keeps_the_colors_that_its_png_declared(client, mode, chunks, stored, shown):
    header = PngImagePlugin.PngInfo()
    for name, numbers in chunks.items():
        header.add(name, np.array(numbers, ">u4").tobytes())
    image = Image.new("RGB", (4, 4), stored)
    (image.quantize() if mode == "P" else image).save("declared.png", pnginfo=header)
    result = client.image(Image.open("declared.png").rotate(90)).array(depth=8, icc="srgb")
    assert np.allclose(result, shown, atol=1)


def test_16_bits_that_pillow_holds_in_32_keep_their_scale(client):
    Path("deep.pgm").write_bytes(b"P5 2 1 65535 " + np.array([200, 40000], ">u2").tobytes())
    assert client.image(Image.open("deep.pgm")).array(depth=16).tolist() == [[200, 40000]]


def test_a_file_that_is_open_as_text_is_its_content(client):
    assert client.image(io.StringIO("1\n2\n3\n")).cumsum().array().tolist() == [1, 3, 6]


def test_a_pipeline_serves_as_an_array_and_as_a_source(client):
    turned = client.image(FLOATS).transpose()
    assert np.array_equal(np.asarray(turned), FLOATS.T)
    assert np.array_equal(client.image(turned).transpose().array(), FLOATS)


def test_a_parameter_without_its_name_is_explained(client):
    with pytest.raises(TypeError, match="gaussian takes its parameters by name"):
        client.image(FLOATS).gaussian(2)


def test_parameters_of_each_type(client):
    soft = client.image(FLOATS).gaussian(sigma=np.float32(1.5), border="wrap").array()
    assert np.allclose(soft, ndimage.gaussian_filter(FLOATS, 1.5, mode="wrap"), atol=1e-4)
    photo = client.image(PICTURE)
    assert photo.resize(width=500, height=None, enlarge=False).findings()["width"] == 56
    added = photo.step("convert/add", value=np.array([1, 2, 1e20 / 1e19])).array()
    assert np.allclose(added, PICTURE / 255 + [1, 2, 10])


@pytest.mark.parametrize("kernel", [[[1], [2], [4]], [[1, 2, 4, 8]], [[1, 2, 3], [4, 5, 6]]])
@pytest.mark.parametrize("kind", [list, np.array])
def test_a_matrix_of_values_keeps_its_shape(client, kernel, kind):
    found = client.image(FLOATS).convolve(values=kind(kernel)).array()
    assert np.allclose(found, ndimage.convolve(FLOATS, kernel, mode="reflect"), atol=1e-4)


@pytest.fixture
def clear(client):
    """A pipeline whose result is red and half clear."""
    return client.image(Image.new("RGBA", (3, 2), (255, 0, 0, 102)))


def test_an_array_that_had_alpha_has_it_when_it_comes_back(client, clear):
    array = clear.array()
    assert isinstance(array.max(), np.float32)
    stored = client.store(array)
    for source in (array, array[1:].copy() * 1, clear, clear.run(format="npy"), stored):
        assert np.allclose(client.image(source).flatten().array(), [1, 0.6, 0.6])
    for overlay in (array, clear):
        over_black = client.image(np.zeros((2, 3, 3))).composite(overlay=overlay)
        assert np.allclose(over_black.array(), [0.4, 0, 0])
    flat = client.outputs({"outputs": {"flat.npy": "flatten"}}, array)["flat.npy"]
    assert np.allclose(flat.array(), [1, 0.6, 0.6])


def test_an_array_that_had_no_alpha_gets_none(client, clear):
    stains = clear.array(has_alpha=False, depth=8)
    assert np.allclose(client.image(stains).invert().array(), [0, 1, 1, 0.6])
    assert np.allclose(client.image(clear.array()[..., 2:]).invert().array(), [1, 0.6])
    assert type(clear.array(depth=8)) is np.ndarray


def test_the_daemons_notices_reach_the_caller(client, caplog):
    ramp = client.image(np.float32([[200, 4000]]))
    fitted = ramp.run(format="png")
    assert np.allclose(fitted.array() * fitted.scale + fitted.offset, [200, 4000], atol=8)
    assert fitted.warning is None and not fitted.truncated and not caplog.text
    ramp.pillow()
    assert f"sample * {fitted.scale}" in caplog.text
    endless = client.image(Path("in.png").read_bytes()[:-12])
    assert endless.run().warning and endless.run().scale is None
    endless.array()
    assert endless.run().warning in caplog.text
    assert client.image(PICTURE).corners(limit=1).run().truncated
    assert client.image(np.uint16([[7, 4000]])).array(samples="raw").tolist() == [[7, 4000]]


def test_an_image_parameter_takes_any_source(client):
    photo = client.image("in.png")
    stored = client.store(PICTURE)
    for other in ("in.png", PICTURE, photo, photo.run(), stored, stored.id):
        assert not photo.subtract(other=other).array(depth=8).any()
    twice = photo.add(other=PICTURE).subtract(other=255 - PICTURE).array()
    assert np.allclose(twice, 3 * (PICTURE / 255) - 1, atol=1e-6)


def test_lists_are_signals_and_kernels(client):
    assert client.image([1, 2, 3.5]).multiply(value=2).findings()["values"] == [2, 4, 7]
    kernel = [[1, 0, 2], [0, -1, 0], [3, 0, 0]]
    result = client.image(FLOATS).convolve(kernel=kernel).array()
    assert np.allclose(result, ndimage.convolve(FLOATS, kernel), atol=1e-5)


def test_a_stored_image(client):
    stored = client.store("in.png")
    photo = client.image(stored)
    assert np.allclose(photo.add(other=255 - PICTURE).array(), 1)
    assert np.array_equal(photo.invert().submit().result().array(), 255 - PICTURE)
    client.delete(stored)
    with pytest.raises(fv.NotFound):
        photo.run()


def test_a_job_is_found_again_by_its_id(client):
    job = client.job(client.image(FLOATS).multiply(value=2).submit(format="npy").id)
    assert np.array_equal(job.result().array(), 2 * FLOATS)
    assert job.status()["state"] == "done"
    with pytest.raises(fv.BadInput):
        client.image(b"no picture").submit().result()


def test_a_result_has_findings_and_times_and_keeps_its_format(client):
    result = client.image(PICTURE).gray().threshold().run()
    assert 0 < result.findings["level"] < 1 and result.backend in ("cpu", "cuda")
    assert {"decode", "compute", "encode"} <= result.timing.keys()
    with pytest.raises(ValueError, match="format='jpeg'"):
        result.save("out.jpg")
    result.save("out.png")
    assert np.array_equal(pixels("out.png"), result.array())


def test_errors_are_typed(client):
    with pytest.raises(fv.BadRequest, match="sigma") as caught:
        client.image(PICTURE).gray().gaussian(sigma=-1).run()
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.status, error.step, error.parameter) == (400, "gaussian", "sigma")
    with pytest.raises(fv.BadRequest, match="Did you mean psf"):
        client.image(PICTURE).deconvolve(pfs=FLOATS).run()
    with pytest.raises(FileNotFoundError, match=r"absent\.png"):
        client.image("absent.png").run()
    with pytest.raises(FileNotFoundError, match=r"no/out\.png"):
        client.image("in.png").save("no/out.png")
    with pytest.raises(TypeError, match="not int"):
        client.image(5).run()


def test_every_operation_is_a_documented_method(client, fovea):
    photo = client.image(PICTURE)
    for op in fovea.get("/v1/ops").json()["ops"]:
        name = op["name"] + "_" * keyword.iskeyword(op["name"])
        method = getattr(photo, name)
        assert name in dir(photo) and isinstance(method(), fv.Pipeline)
        names = [key.removesuffix("_") for key in inspect.signature(method).parameters]
        assert names == [param["name"] for param in op["params"]]
    assert "border : 'reflect', 'nearest', 'wrap', 'zero'" in pydoc.render_doc(photo.gaussian)


def test_a_parameter_that_came_with_an_upgrade_is_found(client):
    del client.operations()["subtract"]
    assert not client.image(FLOATS).subtract(other=FLOATS).array().any()


def test_pipelines_and_results_show_in_a_notebook(client):
    negative = client.image(PICTURE).invert()
    for shown in (negative, negative.run()):
        file = base64.b64decode(shown._repr_mimebundle_()["image/png"])
        assert np.array_equal(pixels(io.BytesIO(file)), 255 - PICTURE)
    assert '"mean"' in negative.stats()._repr_mimebundle_()["text/plain"]


def test_several_outputs(client):
    pipeline = {"outputs": {"negative.png": "invert", "sum.npy": "add", "stats.json": "stats"}}
    for source in (PICTURE, client.store(PICTURE)):
        results = client.outputs(pipeline, source, other="in.png")
        assert np.array_equal(results["negative.png"].pillow(), 255 - PICTURE)
        assert np.allclose(results["sum.npy"].array(), PICTURE / 127.5)
        assert results["stats.json"].findings["width"] == 56


def test_graphs(client):
    edges = [(1, 2, 0.5), (2, 3, 2), (1, 3, 4)]
    Path("edges.txt").write_text("1 2 0.5\n2 3 2\n1 3 4\n")
    for graph in (edges, np.array(edges), "edges.txt"):
        assert client.graph("sssp", graph, source=2)["values"] == [None, 0, 2]
    table = client.graph("bfs", edges, source=3, directed=False, format="npy").array()
    assert table.tolist() == [[1, 1], [2, 1], [3, 0]]


def test_threads_share_a_client(client):
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda k: client.image(FLOATS).multiply(value=k).array(), range(40))
        assert all(np.array_equal(result, k * FLOATS) for k, result in enumerate(results))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_has_connections_of_its_own(start_relay):
    relay = start_relay()
    photo = fv.Client(relay.url).image(PICTURE)
    photo.run()
    if (child := os.fork()) == 0:
        try:
            photo.run()
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    photo.run()
    first, childs, last = (port for _, port in relay.posts)
    assert first == last != childs


def test_asyncio(fovea):
    async def main():
        async with fv.AsyncClient(fovea.url) as client:
            floats = client.image(FLOATS)
            scaled = await asyncio.gather(*(floats.multiply(value=k).array() for k in range(9)))
            assert np.array_equal(scaled, [k * FLOATS for k in range(9)])
            job = await floats.add(other=floats).submit(format="npy")
            assert np.array_equal((await job.result()).array(), 2 * FLOATS)
            with pytest.raises(fv.BadRequest):
                await floats.gausian().run()

    asyncio.run(main())


def test_a_canceled_task_or_a_timeout_stops_the_daemons_work(holding):
    async def main():
        async with fv.AsyncClient(holding.url) as client:
            task = asyncio.create_task(client.image(PICTURE).step(HOLD).run())
            await asyncio.to_thread(wait_for_holds, holding, 1)
            task.cancel()

    asyncio.run(main())
    wait_for_jobs(holding, 0)
    with pytest.raises(fv.TimedOut):
        fv.Client(holding.url, timeout=0.2).image(PICTURE).step(HOLD).run()
    wait_for_jobs(holding, 0)
    job = fv.Client(holding.url).image(PICTURE).step(HOLD).submit()
    with pytest.raises(fv.TimedOut):
        job.result(timeout=0.1)
    job.cancel()
    with pytest.raises(fv.Error, match="cancel"):
        job.result()


def test_a_graph_of_names(client):
    paths = client.graph("sssp", [("ann", 'b, "o"', 0.5), ('b, "o"', "é d", 2)], source="ann")
    assert dict(zip(paths["ids"], paths["values"], strict=True)) == {
        "ann": 0,
        'b, "o"': 0.5,
        "é d": 2.5,
    }


def test_a_batch_takes_a_list_or_a_stacked_array(client):
    stack = np.stack([FLOATS, 2 * FLOATS, -FLOATS])
    doubled = client.batch(stack).add(other=FLOATS).array(layout="chw", dtype="float16")
    assert np.array_equal(doubled, np.float16(stack + FLOATS)[:, None])
    results = client.batch(["in.png", Image.open("in.png"), PICTURE]).invert().run(format="png")
    assert all(np.array_equal(result.array(), 255 - PICTURE) for result in results)
    assert [each["width"] for each in client.batch([FLOATS, FLOATS.T]).findings()] == [17, 12]

    async def awaited():
        async with fv.AsyncClient(client.url) as other:
            return await other.batch(stack).multiply(value=2).array()

    assert np.array_equal(asyncio.run(awaited()), 2 * stack)


def test_a_long_batch_is_split_and_its_items_keep_their_numbers(client, monkeypatch):
    monkeypatch.setattr("fovea._batch._MOST_ITEMS", 2)
    Path("bad.png").write_bytes(b"\0no image")
    batch, failed = client.batch(["in.png", "in.png", "in.png", "bad.png", "in.png"]), []
    with pytest.raises(fv.BadInput, match=r"In item 3, 'bad\.png'") as raised:
        batch.array()
    assert raised.value.item == batch.run(errors="skip")[3].item == 3
    assert np.array_equal(batch.array(failed, depth=8), [PICTURE] * 4)
    assert failed == [3]


@pytest.mark.parametrize("most_items", [1, 2, 1024])
def test_an_array_does_not_depend_on_how_its_batch_is_split(client, monkeypatch, most_items):
    monkeypatch.setattr("fovea._batch._MOST_ITEMS", most_items)
    failed = []
    stack = client.batch([FLOATS, 2 * FLOATS, b"\0", b"\0", FLOATS.T]).array(failed)
    assert np.array_equal(stack, [FLOATS, 2 * FLOATS])
    assert failed == [2, 3, 4]
    with pytest.raises(fv.BadInput, match="In item 0"):
        client.batch([b"\0"] * 3).array(failed)
    with pytest.raises(fv.BadInput, match="no one array") as raised:
        client.batch([FLOATS, FLOATS, FLOATS.T]).array()
    assert raised.value.item == 2
    with pytest.raises(fv.BadInput, match="another scale"):
        client.batch([9 * FLOATS, 9 * FLOATS, 99 * FLOATS]).array(depth=8)


def test_a_stack_keeps_its_axes_and_voxel_size(client):
    array = np.random.default_rng(0).random((5, 6, 3), np.float32)
    assert np.array_equal(client.image(array).project().array(axes="yzx"), array.max(1))
    stack = fv.stack(array, "zyx", voxel=(0.5, 0.2, 0.2))
    deeper = client.image(stack).resize(planes=10, filter="point")
    result = deeper.array()
    assert (result.axes, result.voxel) == ("zyx", "0.25:0.2:0.2")
    for source in (result, result * 1, result[:, :, :], deeper, deeper.run(format="npy")):
        assert np.array_equal(client.image(source).project().array(), array.max(0))
    assert [view.axes for view in (result.T, result[::2], result[0])] == [None] * 3
    assert np.array_equal(client.image(client.store(stack)).array(), array)
    assert np.array_equal(client.image(stack).subtract(other=array).array(), 0 * array)
    with pytest.raises(ValueError, match="several pages"):
        deeper.run().array()
