"""The step text, against Pillow's own rendering of the same font."""

import subprocess
from urllib.parse import quote

import numpy as np
import pytest
from ops.samples import assert_close, pixels, png
from PIL import Image, ImageDraw, ImageFont

PAGE = png(np.full((200, 400), 255, np.uint8))
PLACE = {"size": 40, "font": "DejaVu Sans", "gravity": "northwest", "margin": 0}


def written(daemon, text, page=PAGE, before=(), **parameters):
    step = {"op": "text", "text": text} | PLACE | parameters
    return pixels(daemon.pipeline([*before, step], page))


def ink_of(image):
    rows, columns = np.nonzero(image < 128)
    return image[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1] < 128


def by_pillow(text):
    """Letter by letter from left to right, at four times the size so that hinting is no matter."""
    path = subprocess.check_output(["fc-match", "-f", "%{file}", "DejaVu Sans"], text=True)
    font = ImageFont.truetype(path, 160, layout_engine=ImageFont.Layout.BASIC)
    page = Image.new("L", (1600, 400), 255)
    ImageDraw.Draw(page).text((40, 40), text, 0, font)
    return np.asarray(page.reduce(4))


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("Größe 1/2", "Größe 1/2"),
        ("<b>&amp;</b>", "<b>&amp;</b>"),
        ("שלום", "םולש"),
        ("بيت", "\ufe96\ufef4\ufe91"),  # joined, and from the right
    ],
)
def test_the_letters_are_those_of_the_font_in_the_order_of_their_script(fovea, text, seen):
    ours, theirs = ink_of(written(fovea, text)), ink_of(by_pillow(seen))
    np.testing.assert_allclose(ours.shape, theirs.shape, atol=2)
    theirs = np.asarray(Image.fromarray(theirs).resize(ours.shape[::-1]))
    assert (ours & theirs).sum() / (ours | theirs).sum() > 0.65


def test_a_url_can_hold_any_string(fovea):
    text, rest = ' a/../"b",c=%41+?# ', ",".join(f"{key}={value}" for key, value in PLACE.items())
    expected = written(fovea, text, background="silver")
    assert not np.array_equal(expected, written(fovea, text.strip(), background="silver"))
    quoted = quote('"' + text.replace('"', '""') + '"')
    steps = f"text:text={quoted},{rest},background=silver/convert"
    assert_close(pixels(fovea.post(steps, PAGE)), expected, 0)
    assert_close(
        pixels(fovea.post("text", PAGE, text=text, background="silver", **PLACE)), expected, 0
    )


def test_the_box_lies_at_its_margin_and_has_its_colors(fovea):
    colors = {"color": "0xff0000", "background": "0x0000ff80"}
    image = written(fovea, "H", gravity="southeast", margin=7, **colors)
    rows, columns = np.nonzero((image != 255).any(axis=2))
    assert (rows.max(), columns.max()) == (192, 392)
    assert image[192, 392].tolist() == [127, 127, 255]
    assert (image == (255, 0, 0)).all(axis=2).sum() > 150


def test_lines_wrap_and_stay_within_the_margins(fovea):
    line = ink_of(written(fovea, "Hop Hop"))
    assert ink_of(written(fovea, "Hop Hop", width=130)).shape[0] > 2 * line.shape[0]
    for text in ("word " * 400, "w" * 2000, "a\n" * 1000):
        image = written(fovea, text, margin=20)
        assert (image < 128).any()
        assert (image != 255).sum() == (image[20:-20, 20:-20] != 255).sum()


def test_a_size_that_only_the_pixels_tell_gives_the_same(fovea):
    framed = png(np.pad(np.full((200, 400), 255, np.uint8), 50))
    assert_close(written(fovea, "word " * 9, framed, ["trim"]), written(fovea, "word " * 9), 0)


def test_a_daemon_without_helpers_gives_the_same(fovea, start_daemon):
    assert_close(written(start_daemon("--sandbox=no"), "Sale"), written(fovea, "Sale"), 0)


def test_what_cannot_be_written_is_refused(fovea):
    for status, text, cause in [
        (400, "a" * 2001, "the most is 2000"),
        (400, "caf%E9", "not UTF-8"),
        (422, quote("a\U0010fffd"), "No font"),
    ]:
        problem = fovea.refusal(status, f"text:text={text}", PAGE)
        assert problem["parameter"] == "text"
        assert cause in problem["detail"]
