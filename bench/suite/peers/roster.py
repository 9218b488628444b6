"""The peers that serve whole requests."""

import math
from dataclasses import dataclass

from ..options import CORES


@dataclass(frozen=True)
class Peer:
    module: str  # has VERSION and process(file, step, value, form)
    formats: tuple[str, ...]
    uses_gpu: bool
    processes: int
    threads: int = 1  # in each process; with 1, the work is done in the event loop


# Processes take turns on a card, so the GPU peers have few. torchvision has one decoder in each.
PEERS = {
    "OpenCV": Peer("opencv_server", ("png", "jpeg"), False, CORES),
    "libvips": Peer("vips_server", ("png", "jpeg"), False, CORES),
    "system libvips": Peer("system_vips_server", (), False, CORES),
    "CuPy": Peer("cupy_server", ("png",), True, 2, math.ceil(CORES / 2)),
    "torchvision": Peer("torchvision_server", ("jpeg",), True, 4),
}
