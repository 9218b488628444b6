"""The requests in the README and the reference pages, run as they stand."""

import json

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw
from recipes import scenes
from scipy.io import wavfile
from support import BUILD, ROOT
from support.blurs import streak
from support.clients import pixels

PHOTO = Image.open(ROOT / "scripts/sample.jpg").resize((120, 80))


@pytest.fixture(autouse=True)
def clone(tmp_path, monkeypatch):
    """As much of one as the pages name, and a photo under each of their names for one."""
    monkeypatch.chdir(tmp_path)
    for name, folder in {
        "scripts": ROOT / "scripts",
        "docs": ROOT / "docs",
        "build": BUILD,
    }.items():
        (tmp_path / name).symlink_to(folder)
    for name in ("in.jpg", "in.png", "photo.jpg", "photo.png", "car.jpg", "coins.png", "scan.tif"):
        PHOTO.save(name)
    scenes.write_stack(tmp_path)
    tifffile.imwrite("cells.tif", tifffile.imread("stack.tif")[0])


def test_the_readme(run_commands, tmp_path):
    run_commands("../README.md")
    assert pixels("smooth.png").shape[1] == 400
    assert pixels("sharp.png").shape == pixels("docs/deblur/before.jpg").shape
    assert pixels("sharp.jpg").shape[1] == 800
    assert json.loads((tmp_path / "regions.json").read_text())["count"] > 0


def test_the_api(run_commands):
    np.save("weights.npy", streak(3))
    printed = run_commands("api.md")
    assert '"done"' in printed and "/resize:width=200?" in printed
    assert pixels("out.jpg").shape[1] == 800
    assert pixels("soft.jpg").shape == pixels("out.png").shape == (80, 120, 3)


def test_deblurring(run_commands):
    tifffile.imwrite("psf.tif", tifffile.imread("bead.tif"))
    run_commands("deblur.md")
    assert Image.open("after.jpg").format == "JPEG"
    assert pixels("out.tif").shape == pixels("cells.tif").shape
    assert pixels("out.png").shape == (80, 120, 3)


def test_formats(run_commands):
    time = np.arange(2000)
    wave = np.sin(time / 50)
    np.savetxt("scope.csv", np.c_[time, wave], delimiter=",", header="time,volts", comments="")
    np.save("sound.npy", wave)
    hum, tone = np.sin(2 * np.pi * np.outer([50, 500], np.arange(16000) / 8000)) / 4
    wavfile.write("talk.wav", 8000, np.float32(hum + tone))
    wavfile.write("motor.wav", 8000, np.float32(tone))
    _, peaks = run_commands("signals.md").split("[1,3,6]\n")
    assert peaks.splitlines()[1].endswith(",500")
    assert wavfile.read("no-hum.wav")[1][4000:-4000] == pytest.approx(tone[4000:-4000], abs=0.01)
    assert np.loadtxt("smooth.csv")[100:-100] == pytest.approx(wave[100:-100], abs=0.01)
    assert Image.open("chart.png").format == "PNG"


def test_graphs(run_commands, tmp_path):
    (tmp_path / "edges.txt").write_text("1 2\n3 4\n")
    Image.new("L", (420, 320), 200).save("maze.png")
    shown = (ROOT / "docs/graphs.md").read_text().split("```\n\n```\n")[1].split("```")[0]
    assert run_commands("graphs.md").startswith(shown)
    assert np.load("components.npy").shape == (4, 2)
    assert pixels("segments.png").shape == (80, 120, 3)


def test_shapes(run_commands):
    marks = Image.new("L", PHOTO.size)
    for x in (20, 90):
        ImageDraw.Draw(marks).line((x, 10, x, 60), fill=255)
    marks.save("strokes.png")
    marks.save("scratches.png")
    np.save("depth_with_nan.npy", np.where(marks, np.nan, 3))
    run_commands("shapes.md")
    assert np.allclose(np.load("filled.npy"), 3, atol=1e-3)
    clear = np.asarray(marks) == 0
    assert np.array_equal(pixels("mended.png")[clear], np.asarray(PHOTO)[clear])
    assert len(Image.open("regions.png").getcolors()) == 2


def test_the_playgrounds_page(run_commands, tmp_path):
    run_commands("playground.md")
    assert json.loads((tmp_path / "openapi.json").read_text())["openapi"].startswith("3.1")


def test_batches_and_shops(run_commands, tmp_path):
    (tmp_path / "photos").mkdir()
    for name in ("a.jpg", "b.png", "logo.png", "photos/a.jpg", "photos/b.png"):
        PHOTO.save(name)
    run_commands("batches.md")
    run_commands("shop.md")
    assert np.load("all.npy").shape == (2, 64, 64, 3)
    assert np.load("input.npy").shape == (2, 3, 224, 224)
    assert Image.open("tile.webp").size == (800, 800)


def test_values_colors_and_file_formats(run_commands):
    PHOTO.save("cells.png")
    PHOTO.save("avatar.gif", save_all=True, append_images=[PHOTO.rotate(9)])
    for page in ("values.md", "color.md", "formats.md"):
        run_commands(page)
    assert Image.open("straight.tif").mode == "1"
    assert Image.open("small.webp").n_frames == 2


def test_volumes(run_commands):
    stack = np.random.default_rng(0).integers(100, 900, (4, 2, 12, 12), np.uint16)
    sizes = {"PhysicalSizeX": 0.1, "PhysicalSizeY": 0.1, "PhysicalSizeZ": 0.3}
    tifffile.imwrite("cells.ome.tif", stack, metadata={"axes": "ZCYX", **sizes})
    tifffile.imwrite("planes.tif", stack[:, 0], photometric="minisblack", metadata=None)
    run_commands("volumes.md")
    assert tifffile.imread("sharp.ome.tif").shape == stack.shape
    assert pixels("look.png").shape == (12, 12)
