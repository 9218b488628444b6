"""The stage and the panels beside it, on a desk and on a phone."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect
from support.service import encoded, noise

PICTURE = noise(height=24, width=32)

SEND_FILE = """(body, [type, bytes]) => {
  const files = new DataTransfer();
  files.items.add(new File([new Uint8Array(bytes)], "sent.png"));
  const options = { bubbles: true, cancelable: true, clipboardData: files, dataTransfer: files };
  body.dispatchEvent(new (type === "drop" ? DragEvent : ClipboardEvent)(type, options));
}"""


@pytest.fixture
def playground(visit, fovea):
    playground = visit(fovea, "#steps=invert")
    playground.open(encoded(PICTURE))
    return playground


@pytest.mark.parametrize("way", ["drop", "paste"])
def test_a_picture_is_dropped_or_pasted(visit, fovea, way):
    playground = visit(fovea)
    expect(playground["#add"]).to_be_enabled()
    playground["body"].evaluate(SEND_FILE, [way, list(encoded(PICTURE))])
    playground.wait_for_result()
    assert np.array_equal(playground.shown(), PICTURE)


def test_the_wipe_divides_before_from_after(playground):
    halves = np.hstack([PICTURE[:, :16], 255 - PICTURE[:, 16:]])
    assert np.array_equal(playground.shown("Compare"), halves)
    playground["#wipe"].press("End")
    assert np.array_equal(playground.painted(), PICTURE)
    playground["#wipe"].press("ArrowLeft")
    playground["#wipe .grip"].drag_to(playground["#canvas"], target_position={"x": 30, "y": 99})
    assert np.array_equal(playground.painted(), 255 - PICTURE)


def test_zooming_shows_square_pixels_and_their_values(playground):
    playground.shown()
    for _ in range(3):
        playground.button("Zoom in").click()
    expect(playground["#zoom"]).to_have_text("800%")
    assert np.array_equal(playground.painted(), (255 - PICTURE).repeat(8, 0).repeat(8, 1))
    box = playground["#canvas"].bounding_box()
    playground["#canvas"].hover(position={"x": box["width"] / 2 + 20, "y": box["height"] / 2 - 4})
    values = "18, 11 · RGB {} {} {}".format(*255 - PICTURE[11, 18])
    expect(playground["#pixel"]).to_have_text(values)

    playground.page.mouse.wheel(0, -1000)
    expect(playground["#zoom"]).not_to_have_text("800%")
    playground.page.mouse.move(box["x"] + box["width"] / 2 + 21, box["y"] + box["height"] / 2 - 4)
    expect(playground["#pixel"]).to_have_text(values)


def test_the_histogram_and_the_spectrum_are_the_results(visit, fovea):
    stripes = np.tile(np.uint8([50, 100, 150, 100]), (64, 16))
    playground = visit(fovea, "#steps=invert")
    playground.open(encoded(stripes))
    tops = re.findall(r"V([\d.]+)h1", playground["#histogram path"].get_attribute("d"))
    counts = np.bincount((255 - stripes).ravel(), minlength=256)
    np.testing.assert_allclose(100 - np.float64(tops), 100 * counts / counts.max(), atol=0.1)

    expect(playground["#spectrum-note"]).to_contain_text("64 × 64")
    spectrum = playground.canvas("#spectrum")[..., 0].copy()
    spectrum[30:35, 30:35] = 0  # the mean
    assert np.argwhere(spectrum == spectrum.max()).tolist() == [[32, 16], [32, 48]]


def test_the_times_are_the_daemons(playground):
    with playground.page.expect_response(re.compile("profile=1")) as reply:
        playground["#profile"].check()
    expect(playground["#times dt"]).to_have_text(["queue", "decode", "compute", "invert", "encode"])
    compute = re.search(r"compute;dur=([\d.]+)", reply.value.headers["server-timing"])[1]
    number, unit = playground["#times .compute + dd"].text_content().split()
    shown = float(number) * {"ms": 1, "s": 1000}[unit]
    assert shown == pytest.approx(float(compute), abs=0.051, rel=0.01)


def test_the_theme_follows_the_system_until_it_is_switched(visit, fovea):
    playground = visit(fovea, color_scheme="dark")

    def is_dark():
        color = playground["body"].evaluate("body => getComputedStyle(body).backgroundColor")
        return int(re.search(r"\d+", color)[0]) < 128

    assert is_dark()
    playground["#theme"].click()
    playground.page.reload()
    assert not is_dark()


def test_a_phone_keeps_the_picture_in_sight_of_its_sliders(visit, fovea):
    phone = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}
    playground = visit(fovea, "#steps=adjust/gaussian/unsharp", **phone)
    playground.open(encoded(PICTURE), "a very long name " * 8 + ".png")
    playground.card(2).get_by_role("slider", name="amount").tap()
    expect(playground["#text"]).to_have_value(re.compile("unsharp:amount="))
    expect(playground["#canvas"]).to_be_in_viewport(ratio=1)
    assert playground["html"].evaluate("html => html.scrollWidth") == 360
