"""Files such as the recipes' users have, made so that the right answers are known."""

import numpy as np
import tifffile
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from scipy import ndimage as ndi
from scipy import signal

RED = (170, 40, 30)
OFFSET = 100
CELL_RADIUS = 11
SKEW = 2.3
NUCLEI = [(3.0, 2.4, 2.4), (3.3, 2.6, 5.6)]  # z, y and x in micrometers
NUCLEUS_RADIUS = 1.7


def write_product(folder):
    """A red box of 400 by 200 on a grainy, uneven backdrop with a speck, stored on its side."""
    y, x = np.mgrid[:600, :900]
    backdrop = 247 - 4 * np.hypot(x / 450 - 1, y / 300 - 1)
    backdrop = backdrop + np.random.default_rng(0).normal(0, 1.5, x.shape)
    photo = np.uint8(np.dstack([backdrop] * 3))
    photo[96:296, 400:800] = RED
    photo[550:554, 40:44] = 90
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(photo)).save(folder / "product.jpg", quality=92, exif=exif)
    Image.new("RGBA", (400, 100), (0, 0, 255, 255)).save(folder / "logo.png")


def write_stack(folder):
    """Pages with a pair of cells that touch, one cut by the edge, and 1, 2 and 3 more; then one
    with none. Returns the cells of each page, at 0.4 of the flat field over 0.05."""
    random = np.random.default_rng(0)
    y, x = np.mgrid[:128, :160]
    flat = 3000 * np.exp(-((x - 60) ** 2 + (y - 70) ** 2) / (2 * 110**2))
    bead = np.exp(-(np.mgrid[-10:11, -10:11] ** 2).sum(0) / (2 * 2.0**2))
    centers = [(40, 30), (61, 30), (158, 60), (30, 90), (75, 85), (120, 100)]
    disks = np.array([np.hypot(x - u, y - v) <= CELL_RADIUS for u, v in centers])
    truths = [0.05 + 0.4 * np.any(disks[:count], axis=0) for count in (4, 5, 6, 0)]
    pages = [random.poisson(ndi.convolve(truth, bead / bead.sum()) * flat) for truth in truths]
    scale = {"resolution": (4, 4), "metadata": {"unit": "um", "axes": "TYX"}}
    tifffile.imwrite(folder / "stack.tif", np.uint16(pages) + OFFSET, imagej=True, **scale)
    tifffile.imwrite(folder / "flat.tif", np.uint16(flat) + OFFSET)
    tifffile.imwrite(folder / "bead.tif", np.uint16(random.poisson(3000 * bead)) + OFFSET)
    return np.array(truths)


def write_nuclei(folder):
    """Two balls that touch, as a widefield microscope of NA 1.45 sees them at 461 nm."""
    voxel = np.reshape([0.3, 0.13, 0.13], (3, 1, 1, 1))
    places = np.indices((22, 40, 62)) * voxel
    offsets = [places - np.reshape(center, (3, 1, 1, 1)) for center in NUCLEI]
    truth = np.any([np.linalg.norm(each, axis=0) <= NUCLEUS_RADIUS for each in offsets], axis=0)

    across = np.hypot(*np.meshgrid(*[np.fft.fftfreq(256, 0.13)] * 2))
    along = np.sqrt(np.maximum((1.512 / 0.461) ** 2 - across**2, 0))
    defocus = np.arange(-21, 22)[:, None, None] * 0.3
    waves = np.fft.ifft2((across <= 1.45 / 0.461) * np.exp(2j * np.pi * along * defocus))
    psf = np.fft.fftshift(np.abs(waves) ** 2, (1, 2))[:, 67:190, 67:190]
    light = signal.fftconvolve(8000 * truth, psf / psf.sum(), "same") + 20
    counts = np.random.default_rng(0).poisson(light) + OFFSET
    tifffile.imwrite(folder / "dapi.tif", np.uint16(counts), metadata=None)


def write_scan(folder):
    """Part of a page at 600 dpi, with a gray halftone in rows 620 to 900. Returns the text."""
    page = Image.new("L", (1500, 1500))
    words = 2 * "the quick brown fox jumps over a lazy dog while seven wizards box "
    for line in (0, 1, 2, 3, 7, 8, 9, 10):
        text = words[6 * line :][:32]
        ImageDraw.Draw(page).text((120, 100 + 120 * line), text, 255, ImageFont.load_default(84))
    ink = np.asarray(page) > 127
    y, x = np.mgrid[:1500, :1500]
    dots = np.cos((x + y) * np.pi / 4) + np.cos((x - y) * np.pi / 4) > 0.6
    printed = ink | (dots & (y >= 620) & (y < 900) & (abs(x - 750) < 400))
    paper = Image.fromarray(np.uint8(np.where(printed, 40, 238)))
    turned = paper.rotate(SKEW, Image.BILINEAR, fillcolor=238).filter(ImageFilter.GaussianBlur(0.8))
    seen = turned * (1 - 0.5 * np.exp(-x / 400)) + np.random.default_rng(0).normal(0, 3, x.shape)
    Image.fromarray(np.uint8(seen.clip(0, 255))).save(folder / "scan.jpg", dpi=(600, 600))
    return ink
