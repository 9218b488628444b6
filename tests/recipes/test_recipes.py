"""The commands in the docs, run as they stand."""

import csv
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import tifffile
from PIL import Image
from recipes import scenes
from scipy import ndimage as ndi
from support import ROOT
from support.files import saved, scene

DOCS = ROOT / "docs"


def test_a_shops_pictures(run_commands, tmp_path):
    scenes.write_product(tmp_path)
    run_commands("recipes.md", "A shop's product images")
    zoom, tile, thumb, banner = (
        Image.open(tmp_path / name)
        for name in ("zoom.webp", "tile.webp", "thumb.jpg", "banner.jpg")
    )
    assert [p.format for p in (zoom, tile, thumb, banner)] == ["WEBP", "WEBP", "JPEG", "JPEG"]
    assert (tile.size, thumb.size, banner.size) == ((800, 800), (200, 200), (1200, 400))
    assert zoom.size == pytest.approx((400, 200), abs=10)
    red = 1.08 * np.array(scenes.RED)
    assert zoom.getpixel((360, 190)) == pytest.approx((red + np.array([0, 0, 255])) / 2, abs=5)
    assert banner.getpixel((600, 200)) == pytest.approx(red, abs=4)
    product = Image.fromarray(np.asarray(tile)[..., 1] < 128)
    assert product.getbbox() == pytest.approx((40, 220, 760, 580), abs=14)
    assert np.asarray(tile)[:190].min() >= 254


def nuclei_of(run_commands, folder):
    run_commands("recipes.md", "Nuclei in a z-stack")
    return list(csv.DictReader((folder / "nuclei.csv").read_text().splitlines()))


def test_nuclei_in_a_z_stack(run_commands, tmp_path):
    scenes.write_nuclei(tmp_path)
    rows = sorted(nuclei_of(run_commands, tmp_path), key=lambda row: float(row["centroid_um_x"]))
    centers = [[float(row[f"centroid_um_{axis}"]) for axis in "zyx"] for row in rows]
    np.testing.assert_allclose(centers, scenes.NUCLEI, atol=0.2)
    ball = 4 / 3 * np.pi * scenes.NUCLEUS_RADIUS**3
    assert [float(row["volume_um3"]) for row in rows] == pytest.approx([ball] * 2, rel=0.2)
    labels = tifffile.imread(tmp_path / "labels.tif")
    assert np.count_nonzero(labels) == np.count_nonzero(labels[:, 1:-1, 1:-1])  # off the edges
    with tifffile.TiffFile(tmp_path / "sharp.tif") as sharp:
        assert (sharp.series[0].axes, sharp.imagej_metadata["spacing"]) == ("ZYX", 0.3)
        counts = tifffile.imread(tmp_path / "dapi.tif") - 100.0
        assert sharp.asarray().sum() == pytest.approx(counts.sum(), rel=1e-3)


def test_cells_in_pages(run_commands, tmp_path):
    truths = scenes.write_stack(tmp_path)
    summary = json.loads(run_commands("recipes.md", "Cells in 2-D pages").splitlines()[-1])
    assert [(page["page"], page["count"]) for page in summary] == [(0, 3), (1, 4), (2, 5), (3, 0)]
    rows = list(csv.DictReader((tmp_path / "regions.csv").read_text().splitlines()))
    areas = [int(row["area"]) for row in rows]
    assert areas == pytest.approx([np.pi * scenes.CELL_RADIUS**2] * 12, rel=0.1)
    labels = tifffile.imread(tmp_path / "labels.tif")
    assert (labels.dtype, np.count_nonzero(labels)) == (np.int32, sum(areas))
    assert np.array_equal(tifffile.imread(tmp_path / "colored.tif").any(axis=-1), labels > 0)

    stack, flat = (tifffile.imread(tmp_path / f"{n}.tif") - 100.0 for n in ("stack", "flat"))
    with tifffile.TiffFile(tmp_path / "sharp.tif") as sharp:
        assert sharp.pages[2].get_resolution("micrometer") == pytest.approx((4, 4))
        assert np.std(sharp.asarray() - truths) < 0.85 * np.std(stack / flat - truths)


def test_scans_before_ocr(run_commands, tmp_path):
    ink = scenes.write_scan(tmp_path)
    angle = float(run_commands("recipes.md", "Scans before OCR").splitlines()[-1])
    assert angle == pytest.approx(-scenes.SKEW, abs=0.1)
    gray, ocr = (Image.open(tmp_path / name) for name in ("gray.png", "ocr.tif"))
    assert [round(page.info["dpi"][0]) for page in (gray, ocr)] == [600, 600]
    assert set(np.unique(ocr)) == {0, 255}
    text = np.r_[:580, 940:1500]
    wrong = (np.asarray(ocr) == 0) != ink
    outline = ndi.binary_dilation(ink, iterations=2) & ~ndi.binary_erosion(ink)
    assert np.count_nonzero((wrong & ~outline)[text]) < 0.005 * ink.sum()
    halftone = np.s_[700:820, 800:1000]
    scanned = np.asarray(Image.open(tmp_path / "scan.jpg"))
    assert np.std(np.asarray(gray)[halftone]) < 0.15 * np.std(scanned[halftone])


def test_the_pipelines_page(run_commands, tmp_path):
    shutil.copy(ROOT / "scripts" / "sample.jpg", tmp_path / "photo.jpg")
    scenes.write_stack(tmp_path)
    run_commands("pipelines.md")
    shutil.unpack_archive(tmp_path / "sizes.zip", tmp_path)
    assert Image.open(tmp_path / "large.webp").width == 1600
    assert Image.open(tmp_path / "edges.png").mode == "L"
    assert len(tifffile.imread(tmp_path / "smooth.tif")) == 4


def test_every_entry_of_the_npp_table_runs(fovea):
    text = (DOCS / "npp.md").read_text().split("\n## Gaps")[0]
    rows = [line for line in text.splitlines() if line.startswith("|")]
    entries = re.findall("`(.+?)`", "\n".join(rows))
    assert len(entries) > 100
    photo = saved(scene(64, 48), "PNG")
    replies = {entry: fovea.pipeline(entry.encode(), photo) for entry in entries}
    assert not {entry: reply for entry, reply in replies.items() if reply.status != 200}


def test_the_gallery_is_what_its_script_makes(fovea, tmp_path):
    script = ROOT / "scripts" / "make_gallery.py"
    subprocess.run([sys.executable, script, fovea.url, tmp_path], check=True)
    assert (tmp_path / "gallery.md").read_text() == (DOCS / "gallery.md").read_text()
    made, kept = ({p.name for p in (top / "gallery").iterdir()} for top in (tmp_path, DOCS))
    assert made == kept
