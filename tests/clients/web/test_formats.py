"""The daemon draws SVG as Chromium does, and Chromium plays its animations."""

import base64

import numpy as np
import pytest
from PIL import Image
from support.files import opened, saved

CANVAS = """const pixels = (image, width, height) => {
  const canvas = new OffscreenCanvas(width, height).getContext("2d");
  canvas.drawImage(image, 0, 0, width, height);
  return [...canvas.getImageData(0, 0, width, height).data];
};"""
DRAW = f"""async ([file, width, height]) => {{ {CANVAS}
  const image = new Image();
  image.src = `data:image/svg+xml;base64,${{file}}`;
  await image.decode();
  return pixels(image, width, height);
}}"""
PLAY = f"""async ([file, type, count]) => {{ {CANVAS}
  const decoder = new ImageDecoder({{data: new Uint8Array(file), type}}), frames = [];
  for (let frameIndex = 0; frameIndex < count; frameIndex++) {{
    const {{image}} = await decoder.decode({{frameIndex}});
    frames.push([image.duration, pixels(image, image.displayWidth, image.displayHeight)]);
  }}
  return [decoder.tracks.selectedTrack.repetitionCount, frames];
}}"""
DRAWING = b"""<svg xmlns="http://www.w3.org/2000/svg" viewBox="-5 0 40 20">
<style>.dashed { stroke: teal; stroke-dasharray: 2 1; fill: none }</style>
<linearGradient id="g">
<stop stop-color="gold"/><stop offset="1" stop-color="crimson"/></linearGradient>
<rect x="-5" width="40" height="20" fill="ivory"/><circle cx="4" cy="9" r="7" fill="url(#g)"/>
<path class="dashed" d="M12 18Q20 0 33 18"/>
<text x="13" y="8" font-size="7" font-family="DejaVu Sans">Sale</text></svg>"""


@pytest.fixture(scope="module")
def page(browser, fovea):
    page = browser.new_page()
    page.goto(f"{fovea.url}/v1/device")  # ImageDecoder needs an origin that is secure
    yield page
    page.close()


def test_svg(fovea, browser):
    ours = np.asarray(opened(fovea.post("resize:width=200", DRAWING).body))
    with browser.new_page() as blank:
        theirs = blank.evaluate(DRAW, [base64.b64encode(DRAWING).decode(), 200, 100])
    gaps = np.abs(np.reshape(theirs, ours.shape) - ours)
    assert gaps.mean() < 1
    assert np.mean(gaps > 128) < 0.002


@pytest.mark.parametrize("kind", ["gif", "webp"])
def test_an_animation(fovea, page, kind):
    frames = np.full((5, 6, 10, 4), 255, np.uint8)
    frames[[2, 3]] = 0
    for at, frame in enumerate(frames):
        frame[at, 2 * at] = 200, 0, 0, 255
    first, *rest = map(Image.fromarray, frames)
    times = [20, 50, 300, 40, 60]
    file = saved(first, "PNG", save_all=True, append_images=rest, duration=times, loop=3)
    reply = fovea.post("convert", file, format=kind, quality=100).body
    repeats, shown = page.evaluate(PLAY, [list(reply), f"image/{kind}", len(frames)])
    assert repeats == 2
    assert [microseconds / 1000 for microseconds, _ in shown] == times
    assert np.array_equal(np.reshape([pixels for _, pixels in shown], frames.shape), frames)
