"""torchvision on a batch that is in memory, with no HTTP, and whose result stays on the GPU.

It saves the usual preparation of some files, which is of Pillow's images, and prints its version.
Then, for each row's key that it reads, it prints the images that it does a second.
"""

import io
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torchvision
from PIL import Image
from torchvision import transforms
from torchvision.io import ImageReadMode, decode_jpeg
from torchvision.transforms.v2 import functional

from ..batches import MEAN, STD, read_files


def _reference(contents: list[bytes]) -> Any:
    steps = [transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor()]
    prepare = transforms.Compose([*steps, transforms.Normalize(MEAN, STD)])
    return torch.stack([prepare(Image.open(io.BytesIO(content))) for content in contents]).numpy()


def _prepare(files: list[Any], key: str) -> Any:
    images = decode_jpeg(files, ImageReadMode.RGB, device="cuda")
    if key == "resized":
        return torch.stack([functional.resize(image, [224, 224]) for image in images])
    crops = [functional.center_crop(functional.resize(image, [256]), [224]) for image in images]
    return functional.normalize(torch.stack(crops) / 255, MEAN, STD).half()


def _seconds(files: list[Any], key: str) -> float:
    start = time.perf_counter()
    _prepare(files, key)
    torch.cuda.synchronize()
    return time.perf_counter() - start


def main() -> None:
    upload = Path(sys.argv[1])
    contents = read_files(upload)
    np.save(upload.with_suffix(".npy"), _reference(contents[:32]))
    files = [torch.frombuffer(bytearray(content), dtype=torch.uint8) for content in contents]
    _seconds(files, "imagenet")
    print(torchvision.__version__, flush=True)
    for line in sys.stdin:
        seconds = statistics.median(_seconds(files, line.strip()) for _ in range(11))
        print(len(files) / seconds, flush=True)


if __name__ == "__main__":
    main()
