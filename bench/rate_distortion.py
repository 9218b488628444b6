#!/usr/bin/env python3
"""Compare the size of Fovea's WebP and JPEG files with other encoders' at equal SSIM. Prints
Markdown, and can plot the photos' curves.

mozjpeg is the one in pyvips's binary wheel, with the options that its cjpeg has by default.
"""

import argparse
import http.client
import io
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pyvips
from PIL import Image
from sandbox import daemon, saved, timed
from skimage import data
from suite import pictures
from suite.options import CORES
from suite.pictures import Array

QUALITIES = [10, 30, 50, 65, 80, 85, 89, 95]
COMPARED = [50, 80, 85]
BASELINES = {"WebP": "libwebp, method 4", "JPEG": "libjpeg-turbo, optimized"}
MOZJPEG_OPTIONS = [
    "optimize_coding",
    "interlace",
    "trellis_quant",
    "overshoot_deringing",
    "optimize_scans",
]

Encoder = Callable[[Array, int], bytes]
Curves = dict[str, dict[str, Array]]  # by "FORMAT: encoder" and kind: [image, quality, (bpp, dB)]


def images_by_kind(folder: Path | None, count: int) -> dict[str, list[Array]]:
    def load(path: Path) -> Array:
        return np.asarray(Image.open(path).convert("RGB"))

    paths = sorted(p for p in folder.glob("*") if p.suffix in pictures.SUFFIXES) if folder else []
    photos = [load(path) for path in paths[:count]] or [data.astronaut(), data.coffee()]
    logo = Image.alpha_composite(
        Image.new("RGBA", (500, 500), "white"), Image.fromarray(data.logo())
    )
    # Cut off its own grid of blocks, which a WebP encoder would find again.
    playground = load(Path(__file__).parents[1] / "docs" / "playground.webp")[3:, 5:].copy()
    return {
        "Photos": photos,
        "Screenshots": [pictures.screenshot((1280, 720)), playground],
        "Flat art": [pictures.regions((1280, 720)), np.asarray(logo.convert("RGB"))],
    }


def ssim(one: Array, other: Array) -> float:
    """scikit-image's, over the three channels, by OpenCV for speed."""
    x, y = one.astype(np.float32) - 128, other.astype(np.float32) - 128
    mx, my, squares, product = (
        cv2.blur(v, (7, 7))[3:-3, 3:-3] for v in (x, y, x * x + y * y, x * y)
    )
    variances, covariance = 49 / 48 * (squares - mx * mx - my * my), 49 / 48 * (product - mx * my)
    mx, my, c1, c2 = mx + 128, my + 128, 2.55**2, 7.65**2
    both = (
        (2 * mx * my + c1) * (2 * covariance + c2) / ((mx * mx + my * my + c1) * (variances + c2))
    )
    return float(both.mean(dtype=np.float64))


def measure(encoder: Encoder, images: list[Array]) -> Array:
    def point(image: Array, quality: int) -> tuple[float, float]:
        file = encoder(image, quality)
        similarity = ssim(image, np.asarray(Image.open(io.BytesIO(file)).convert("RGB")))
        return 8 * len(file) / image[..., 0].size, -10 * np.log10(1 - similarity)

    with ThreadPoolExecutor(CORES) as pool:
        points = [[pool.submit(point, image, q) for q in QUALITIES] for image in images]
    return np.array([[found.result() for found in row] for row in points])


def with_pillow(kind: str, options: dict[str, int], image: Array, quality: int) -> bytes:
    return saved(image, kind, quality=quality, **options)


def with_mozjpeg(image: Array, quality: int) -> bytes:
    options = dict.fromkeys(MOZJPEG_OPTIONS, True) | {"quant_table": 3, "keep": "none"}
    return bytes(pyvips.Image.new_from_array(image).jpegsave_buffer(Q=quality, **options))


def with_fovea(address: str, query: str, image: Array, quality: int) -> bytes:
    connection = http.client.HTTPConnection(address, timeout=600)
    return timed(connection, f"convert?{query}&quality={quality}", saved(image, "PPM"))[1]


def encoders(address: str) -> dict[str, Encoder]:
    return {
        f"WebP: {BASELINES['WebP']}": partial(with_pillow, "WEBP", {"method": 4}),
        "WebP: Fovea": partial(with_fovea, address, "format=webp"),
        f"JPEG: {BASELINES['JPEG']}": partial(with_pillow, "JPEG", {"optimize": True}),
        "JPEG: Fovea": partial(with_fovea, address, "format=jpeg"),
        "JPEG: Fovea, compression=small": partial(
            with_fovea, address, "format=jpeg&compression=small"
        ),
        "JPEG: mozjpeg": with_mozjpeg,
    }


def size_ratios(ours: Array, theirs: Array, quality: int) -> Array:
    """For each image, over the size at which the other encoder has the same SSIM."""
    rates, decibels = ours[:, QUALITIES.index(quality)].T
    equal = [
        np.interp(at, c[:, 1], np.log(c[:, 0])) for at, c in zip(decibels, theirs, strict=True)
    ]
    return np.asarray(rates / np.exp(equal))


def print_rows(curves: Curves, name: str) -> None:
    form, _, encoder = name.partition(": ")
    for kind, points in curves[name].items() if encoder != BASELINES[form] else ():
        baseline = curves[f"{form}: {BASELINES[form]}"][kind]
        ratios = np.array([size_ratios(points, baseline, quality) for quality in COMPARED])
        cells = [*np.exp(np.log(ratios).mean(1)), ratios.max()]
        print(f"| {name} | {kind} | {' | '.join(f'{cell:.3f}' for cell in cells)} |", flush=True)


def plot(curves: Curves, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4), layout="constrained")
    for axes, form in zip(figure.subplots(1, 2, sharey=True), BASELINES, strict=True):
        for name in (name for name in curves if name.startswith(form)):
            points = curves[name]["Photos"]
            rates, decibels = np.exp(np.log(points[..., 0]).mean(0)), points[..., 1].mean(0)
            style = "o-" if "Fovea" in name else "x--"
            axes.plot(rates, decibels, style, markersize=4, label=name.partition(": ")[2])
        axes.set(title=form, xlabel="Bits a pixel", xlim=(0, 3))
        axes.set_ylabel("SSIM, as -10 log(1 - SSIM) in dB")
        axes.label_outer()
        axes.grid(alpha=0.3)
        axes.legend(loc="lower right")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("fovead", help="the daemon's program, which takes its settings from the environment")
    add("--photos", type=Path, metavar="DIR", help="default: scikit-image's")
    add("--count", type=int, default=24, help="of the photos to take")
    add("--plot", type=Path, metavar="PNG")
    arguments = parser.parse_args()

    images = images_by_kind(arguments.photos, arguments.count)
    cv2.setNumThreads(1)
    print(f"| Encoder | Images | {' | '.join(f'Quality {q}' for q in COMPARED)} | Worst |")
    print(f"|---|---|{'--:|' * (len(COMPARED) + 1)}")
    curves: Curves = {}
    with daemon(arguments.fovead) as served:
        for name, encoder in encoders(served.address).items():
            curves[name] = {kind: measure(encoder, some) for kind, some in images.items()}
            print_rows(curves, name)
    if arguments.plot:
        plot(curves, arguments.plot)


if __name__ == "__main__":
    main()
