#!/usr/bin/env python3
"""Has a running daemon make docs/gallery.md's images, and writes that page:

scripts/make_gallery.py [URL [FOLDER]]
"""

import io
import json
import sys
import urllib.request
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
START = "resize:width=240"
COLUMNS = 4

# Each heading's images, by their names. An image's steps may take an earlier one by its name.
GALLERY = {
    "Filters": {
        "photo": "convert",
        "soft": "gaussian:sigma=3",
        "crisp": "unsharp:sigma=2,amount=2",
        "slopes": "sobel/multiply:value=3",
        "painted": "median:radius=4",
        "smooth": "bilateral:sigma=4,range=0.15",
        "flat": "tv:weight=0.3",
        "texture": "deviation:radius=2/multiply:value=5",
    },
    "Blur and the Fourier transform": {
        "shaken": "convolve:values=1:1:1:1:1:1:1:1:1:1:1,normalize=true",
        "restored": "shaken/deconvolve:model=motion,length=11",
        "spectrum": "gray/fft",
        "fine": "highpass:cutoff=0.05/add:value=0.5",
    },
    "Color and tone": {
        "heat": "colormap",
        "sepia": "matrix:values=0.39:0.77:0.19:0.35:0.69:0.17:0.27:0.53:0.13",
        "even": "clahe",
        "vivid": "adjust:contrast=1.2,saturation=1.6",
    },
    "Geometry": {
        "tiled": "pad:size=80,border=reflect/resize:width=240,height=160,fit=cover",
        "turned": "rotate:angle=12,expand=false",
        "tilted": "perspective:matrix=1:0.5:0:0:1.7:0:0:0.004:1,antialias=true",
        "levels": "pyramid:level=4,mosaic=true/resize:width=240,height=160,fit=pad",
    },
    "Masks and regions": {
        "mask": "threshold",
        "ink": "adaptive:radius=8",
        "outline": "canny:sigma=1.5",
        "depth": "mask/close/distance/normalize/colormap",
        "parts": "mask/open/label",
        "skeleton": "mask/close:radius=2/thin",
        "patches": "superpixels",
        "segments": "segment",
    },
    "Charts": {
        "row": "plot:width=240,height=160",
        "steepness": "gray/gaussian/diff/plot:width=240,height=160",
        "running": "gray/cumsum/plot:width=240,height=160",
        "frames": "spectrogram:length=64/plot:width=240,height=160",
    },
}

INTRODUCTION = f"""\
# Gallery

The daemon made these images, each from `photo`, which is `scripts/sample.jpg` after `{START}`,
or from the image that its first word names. [The reference](operations.md) has every step.

`scripts/make_gallery.py` asks for them as one [pipeline](pipelines.md) for each heading, and writes
this page. The photograph is by Rachel Michetti, who released it under CC0.
"""


def post(url: str, body: bytes) -> bytes:
    with urllib.request.urlopen(url, body) as reply:
        return bytes(reply.read())


def pictures(url: str, image: str, chains: dict[str, str]) -> zipfile.ZipFile:
    pipeline = {"image": image, "steps": START, "outputs": chains, "format": "webp", "quality": 70}
    archive = post(f"{url}/v1/run?bundle=zip", json.dumps(pipeline).encode())
    return zipfile.ZipFile(io.BytesIO(archive))


def caption(name: str, steps: str) -> str:
    """A long line of code would widen its column, so it may break after any separator."""
    for separator in "/,:":
        steps = steps.replace(separator, f"{separator}<wbr>")
    return f"![{name}](gallery/{name}.webp)<br>**{name}**<br><sub>{steps}</sub>"


def section(heading: str, chains: dict[str, str]) -> str:
    cells = [caption(name, steps) for name, steps in chains.items()]
    rows = [[""] * COLUMNS, ["---"] * COLUMNS]
    rows += [cells[first : first + COLUMNS] for first in range(0, len(cells), COLUMNS)]
    return f"\n## {heading}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def main(url: str = "http://localhost:8420", folder: str = str(ROOT / "docs")) -> None:
    image = json.loads(post(f"{url}/v1/images", (ROOT / "scripts/sample.jpg").read_bytes()))["id"]
    for chains in GALLERY.values():
        pictures(url, image, chains).extractall(Path(folder, "gallery"))
    page = INTRODUCTION + "".join(section(*item) for item in GALLERY.items())
    Path(folder, "gallery.md").write_text(page)


if __name__ == "__main__":
    main(*sys.argv[1:])
