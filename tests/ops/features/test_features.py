"""Corners, straight lines, and the skew of a page."""

import io

import numpy as np
import pytest
from ops.samples import assert_close, noise, opened, pixels, png, scene
from PIL import Image, ImageDraw, ImageFont
from skimage import draw, feature, transform

GRAY = scene(90, 130).astype(np.float32)
RESPONSES = {"harris": feature.corner_harris, "shitomasi": feature.corner_shi_tomasi}


@pytest.mark.parametrize("method", RESPONSES)
@pytest.mark.parametrize(("spacing", "limit"), [(1, 1000), (6, 1000), (3, 12), (60, 5)])
def test_corners_match_scikit_image(fovea, method, spacing, limit):
    response = RESPONSES[method](GRAY.astype(np.float64), sigma=1.5)
    peaks = feature.corner_peaks(response, spacing, threshold_rel=0.001, exclude_border=False)[
        :limit
    ]
    steps = f"corners:method={method},sigma=1.5,threshold=0.001,border=zero"
    found = fovea.findings(f"{steps},spacing={spacing},limit={limit}", GRAY)
    assert found["count"] == len(peaks)
    scores = {(corner["y"], corner["x"]): corner["score"] for corner in found["corners"]}
    assert scores == pytest.approx({(y, x): response[y, x] for y, x in peaks}, rel=1e-3)
    assert list(scores.values()) == sorted(scores.values(), reverse=True)


def test_a_chessboard_has_one_corner_at_each_crossing(fovea):
    board = np.uint8(255 * ((np.indices((80, 100)) // 20).sum(0) % 2))
    found = fovea.findings("corners", png(board))["corners"]
    places = sorted((corner["x"], corner["y"]) for corner in found)
    crossings = [(x - 0.5, y - 0.5) for x in range(20, 100, 20) for y in range(20, 80, 20)]
    assert_close(
        np.array(sorted(places, key=lambda p: (p[0] + 5) // 20 * 999 + p[1])), crossings, 0.5
    )


@pytest.mark.parametrize("method", RESPONSES)
def test_flat_pictures_and_plain_edges_have_no_corners(fovea, method):
    for picture in (np.full((30, 40), 0.3), np.tile(noise(40), (30, 1))):
        assert fovea.findings(f"corners:method={method}", np.float32(picture))["corners"] == []


def ruled(*ends):
    picture = np.uint8(noise(120, 160) > 0.99)
    for x0, y0, x1, y1 in ends:
        picture[draw.line(y0, x0, y1, x1)] = 1
    return picture


@pytest.mark.parametrize("step", [1, 0.25])
def test_lines_match_scikit_image(fovea, step):
    picture = ruled((0, 10, 159, 52), (30, 0, 75, 119), (150, 0, 20, 119), (101, 0, 101, 119))
    votes, angles, distances = transform.hough_line(picture, np.radians(np.arange(-90, 90, step)))
    peaks = transform.hough_line_peaks(votes, angles, distances, min_angle=round(10 / step))
    found = fovea.findings(f"lines:step={step}", picture)["lines"]
    assert [line["votes"] for line in found] == sorted(peaks[0], reverse=True)
    for line in found:
        row, column = line["distance"] - int(distances[0]), round((line["angle"] + 90) / step)
        assert votes[row, column] == line["votes"]
        assert np.abs(np.degrees(peaks[1]) - line["angle"]).min() <= 0.5


@pytest.mark.parametrize(
    "ends", [(0, 40, 159, 40), (0, 41, 159, 39), (70, 0, 70, 119), (0, 90, 90, 0)]
)
def test_a_line_is_found_once_and_with_its_ends(fovea, ends):
    (line,) = fovea.findings("lines:step=0.25", ruled(ends))["lines"]
    assert_close(np.array(sorted([line["from"], line["to"]])), np.reshape(ends, (2, 2)), 1.5)


def test_lines_heed_votes_and_limit(fovea):
    picture = ruled((0, 20, 159, 20), (0, 60, 119, 60), (0, 100, 99, 100))
    for arguments, count in {"votes=90": 3, "votes=110": 2, "limit=1": 1, "votes=161": 0}.items():
        assert fovea.findings(f"lines:{arguments}", picture)["count"] == count
    assert fovea.findings("lines", 0 * picture)["lines"] == []


def page(width=600, height=420, size=13):
    sheet = Image.new("L", (width, height), 255)
    random, font = np.random.default_rng(0), ImageFont.load_default(size)
    for y in range(3 * size, height - 4 * size, size * 3 // 2):
        text = "".join(random.choice(list("etaoinshrdlugpy   "), int(1.8 * width / size)))
        ImageDraw.Draw(sheet).text((3 * size, y), text, 0, font)
    return sheet


def turned(sheet, angle):
    return np.asarray(sheet.rotate(angle, Image.BICUBIC, fillcolor=255))


@pytest.mark.parametrize("angle", [-14, -3.3, -0.4, 0.7, 8.25, 38])
def test_deskew_finds_the_angle_of_a_page(fovea, angle):
    found = fovea.findings(f"deskew:limit={15 if angle < 15 else 45}", turned(page(), angle))
    assert found["angle"] == pytest.approx(-angle, abs=0.06)
    assert found["confidence"] > 0.8


def test_deskew_takes_poor_negative_sideways_framed_and_large_scans(fovea):
    scan = turned(page(), 2.2)
    poor = scan * np.linspace(0.3, 0.9, 600) + 40 * noise(420, 600)
    large = turned(page(2600, 500, 30), 2.2)
    for picture in (np.uint8(poor.clip(0, 255)), ~scan, np.rot90(scan), np.pad(scan, 9), large):
        assert fovea.findings("deskew", picture)["angle"] == pytest.approx(-2.2, abs=0.06)


def test_one_line_on_grainy_paper_is_enough(fovea):
    sheet = page(900, 700)
    sheet.paste(255, (0, 57, 900, 700))
    scan = 0.8 * turned(sheet, -1.5) + np.random.default_rng(0).normal(20, 5, (700, 900))
    assert fovea.findings("deskew", np.uint8(scan))["angle"] == pytest.approx(1.5, abs=0.1)


def test_deskew_turns_as_rotate_does_and_keeps_the_dpi(fovea):
    scan = png(turned(page(), 4), dpi=(600, 600))
    result, angle = opened(fovea.post("deskew", scan)), fovea.findings("deskew", scan)["angle"]
    assert result.info["dpi"] == pytest.approx((600, 600), abs=0.1)
    expected = transform.rotate(np.asarray(Image.open(io.BytesIO(scan))), angle, cval=1) * 255
    assert_close(np.asarray(result), expected, 0.6)


@pytest.mark.parametrize("angle", [0, 3])
def test_a_background_gives_its_colors_whatever_the_angle(fovea, angle):
    result = pixels(fovea.post("deskew:background=1:0:0", png(turned(page(), angle))))
    assert result[0, 0].tolist() == ([255, 0, 0] if angle else [255, 255, 255])


def test_deskew_leaves_alone_what_is_straight_or_has_no_lines(fovea):
    blank = np.full((50, 60), 255, np.uint8)
    for picture in (np.asarray(page()), blank, noise(300, 400, dtype=np.uint8)):
        assert fovea.findings("deskew:limit=45", picture)["angle"] == 0
        assert_close(pixels(fovea.post("deskew", png(picture))), picture, 0)
