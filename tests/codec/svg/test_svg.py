"""SVG, against shapes whose pixels can be worked out. tests/clients/web has Chromium's."""

import base64
import socket

import numpy as np
import pytest
from support.files import opened, saved


def svg(content, root='width="30" height="10"'):
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xi="http://www.w3.org/2001/XInclude"'
    return f"<svg {spaces} {root}>{content}</svg>".encode()


def drawn(fovea, file, steps="convert"):
    reply = fovea.post(steps, file)
    assert reply.status == 200, reply
    return np.asarray(opened(reply.body))


RED_HALF = '<rect width="15" height="10" fill="#f00"/>'
UNFILLED = '<rect width="9" height="9" fill="none"/>'
RED = np.full((4, 4, 3), (255, 0, 0), np.uint8)


@pytest.mark.parametrize(
    ("root", "size"),
    [
        ('width="30" height="10"', (30, 10)),
        ('width="1in" height="2.54cm" viewBox="0 0 5 1"', (96, 96)),
        ('viewBox="-4,-4, 24 12"', (24, 12)),
        ('width="100%" height="100%" viewBox="0 0 24 12"', (24, 12)),
        ('height="36pt" viewBox="0 0 24 12"', (96, 48)),
        ("", (300, 150)),
    ],
)
def test_its_own_size(fovea, root, size):
    assert drawn(fovea, svg("", root)).shape == (*size[::-1], 4)


@pytest.mark.parametrize(
    ("steps", "height", "width", "edge"),
    [
        ("convert", 10, 30, 15),
        ("resize:width=1000", 333, 1000, 500),
        ("resize:width=600,enlarge=false", 200, 600, 300),
        ("resize:width=8", 3, 8, 4),
        ("resize:width=50,height=70", 70, 50, 25),
        ("resize:width=100,height=100,fit=cover", 100, 100, 50),
    ],
)
def test_it_is_drawn_at_the_size_asked_for(fovea, steps, height, width, edge):
    expected = np.zeros((height, width, 4), np.uint8)
    expected[:, :edge] = 255, 0, 0, 255
    assert np.array_equal(drawn(fovea, svg(RED_HALF), steps), expected)


def test_each_output_of_a_pipeline_is_sharp(fovea):
    outputs = {"small.png": "resize:width=30", "large.png": "resize:width=300"}
    parts = fovea.pipeline({"outputs": outputs}, svg(RED_HALF)).parts()
    small, large = (np.asarray(opened(part.body)) for part in parts.values())
    assert small.shape == (10, 30, 4)
    assert large[50, 148:152, 3].tolist() == [255, 255, 0, 0]


@pytest.mark.parametrize(
    ("steps", "height", "width"),
    [
        ("composite:scale=0.5", 50, 75),
        ("resize:width=600/composite:scale=0.5", 100, 150),
        ("composite", 10, 15),
    ],
)
def test_a_scaled_logo_is_sharp(fovea, steps, height, width):
    black = saved(np.zeros((200, 300, 3), np.uint8), "PNG")
    pixels = np.asarray(opened(fovea.post(steps, black, {"overlay": svg(RED_HALF)}).body))
    expected = np.zeros_like(pixels)
    expected[:height, :width, 0] = 255
    assert np.array_equal(pixels, expected)


def test_a_logo_keeps_its_size_for_a_step_that_does_not_scale_it(fovea):
    black = saved(np.zeros((200, 300, 3), np.uint8), "PNG")
    reply = fovea.post("composite:scale=0.5/composite:y=150", black, {"overlay": svg(RED_HALF)})
    assert (np.asarray(opened(reply.body))[100:, :, 0] == 255).sum() == 10 * 15


def test_opacity_and_filters(fovea):
    content = '<filter id="f"><feColorMatrix type="saturate" values="0"/></filter>'
    content += '<rect width="9" height="9" fill="#f80" opacity="0.6"/>'
    content += '<rect x="20" width="9" height="9" fill="#f80" filter="url(#f)"/>'
    pixels = drawn(fovea, svg(content)).astype(int)
    assert np.abs(pixels[4, 4] - [255, 136, 0, 153]).max() <= 1
    assert np.ptp(pixels[4, 24, :3]) <= 1 < pixels[4, 24, 0]


@pytest.mark.parametrize("font", ["sans-serif", "serif", "monospace", "No Such Font"])
def test_text_is_drawn_in_glyphs(fovea, font):
    def ink(letter):
        text = (
            f'<text y="40" font-size="40" font-family="{font}" font-weight="bold">{letter}</text>'
        )
        return drawn(fovea, svg(text, 'width="60" height="50"'))[..., 3].sum() / 255

    assert 10 < ink(".") < ink("I") / 2 < ink("Ж") / 3  # boxes for missing glyphs would be alike


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_an_embedded_image_is_drawn(fovea, kind):
    url = f"data:image/{kind.lower()};base64,{base64.b64encode(saved(RED, kind)).decode()}"
    pixels = drawn(fovea, svg(f'<image width="10" height="10" href="{url}"/>'))
    assert np.abs(pixels[5, 5].astype(int) - [255, 0, 0, 255]).max() <= 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_as_editors_save_it(fovea, encoding):
    name = encoding.removesuffix("-sig")
    start = f'<?xml version="1.0" encoding="{name}"?>\r\n<!-- © {"A license. " * 100} -->\r\n'
    assert drawn(fovea, (start + svg(RED_HALF).decode()).encode(encoding))[5, 5, 0] == 255


@pytest.mark.parametrize("sandbox", ["yes", "no"])
def test_nothing_is_loaded_from_outside(start_daemon, tmp_path, sandbox):
    fovea = start_daemon(f"--sandbox={sandbox}")
    (tmp_path / "red.png").write_bytes(saved(RED, "PNG"))
    (tmp_path / "red.svg").write_bytes(svg(RED_HALF, 'id="r"'))
    (tmp_path / "red.css").write_text("rect { fill: red !important }")
    with socket.create_server(("127.0.0.1", 0)) as server:
        for base in (tmp_path, tmp_path.as_uri(), f"http://127.0.0.1:{server.getsockname()[1]}"):
            entity = f'<!DOCTYPE svg [<!ENTITY e SYSTEM "{base}/red.svg">]>'.encode()
            for file in (
                svg(f'<image width="9" height="9" href="{base}/red.png"/>'),
                svg(f'<use href="{base}/red.svg#r"/>'),
                svg(f'<xi:include href="{base}/red.svg"/>'),
                svg(f'<style>@import "{base}/red.css";</style>{UNFILLED}'),
                entity + svg("&e;"),
            ):
                reply = fovea.post("convert", file)
                assert reply.status == 422 or not np.asarray(opened(reply.body)).any(), file
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_refusals(fovea):
    assert "damaged" in fovea.refusal(422, "convert", svg("<g>"))["detail"]
    assert "damaged" in fovea.refusal(422, "convert", b"<svg width=3>")["detail"]
    huge = svg("", 'width="1e9" height="1e300"')
    assert "max-pixels" in fovea.refusal(413, "convert", huge)["detail"]
