#!/usr/bin/env python3
"""Time small requests alone, and while slow WebP encodes fill the daemon's host threads.

Usage: slow_encodes.py URL [ENCODES]

ENCODES (default: three for each core) are kept in flight. The exit status is 1 if a median is
three times its time alone, or more.
"""

import http.client
import io
import os
import statistics
import sys
import threading
import time
from urllib.parse import urlsplit

import numpy as np
from PIL import Image


def noise_png(side: int, channels: int) -> bytes:
    pixels = np.random.default_rng(0).integers(0, 256, (side, side, channels), dtype=np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


def post(connection: http.client.HTTPConnection, target: str, body: bytes) -> float:
    """The time in milliseconds."""
    began = time.perf_counter()
    connection.request("POST", f"/v1/run/{target}", body)
    reply = connection.getresponse()
    content = reply.read()
    if reply.status != 200:
        print(f"{target}: {content.decode()}", file=sys.stderr, flush=True)
        os._exit(2)
    return (time.perf_counter() - began) * 1e3


def time_small_requests(address: str) -> dict[str, list[float]]:
    """Sorted times. The requests are spaced out, so that they meet every phase of the load."""
    connection = http.client.HTTPConnection(address)
    requests = {
        "1×1 PNG": ("invert", noise_png(1, 3)),
        "256×256 PNG to JPEG": ("resize:width=128?format=jpeg", noise_png(256, 3)),
        "256×256 PNG to WebP": ("resize:width=128?format=webp", noise_png(256, 3)),
    }
    times: dict[str, list[float]] = {name: [] for name in requests}
    for _ in range(100):
        for name, request in requests.items():
            times[name].append(post(connection, *request))
            time.sleep(0.01)
    return {name: sorted(each) for name, each in times.items()}


def encode_forever(address: str, body: bytes, times: list[float]) -> None:
    connection = http.client.HTTPConnection(address)
    while True:
        times.append(post(connection, "convert?format=webp&compression=small", body))


def main() -> int:
    address = urlsplit(sys.argv[1]).netloc
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 3 * len(os.sched_getaffinity(0))
    alone = time_small_requests(address)
    body = noise_png(1500, 4)
    slow: list[float] = []
    for _ in range(count):
        threading.Thread(target=encode_forever, args=(address, body, slow), daemon=True).start()
    while not slow:
        time.sleep(0.1)
    loaded = time_small_requests(address)

    print(f"{count} encodes in flight, which take {statistics.median(slow):.0f} ms each\n")
    print("| Request | Median alone | Beside them | p99 alone | Beside them |")
    print("|---|--:|--:|--:|--:|")
    for name in alone:
        cells = (times[name][rank] for rank in (49, 98) for times in (alone, loaded))
        print(f"| {name} | " + " | ".join(f"{ms:.2f} ms" for ms in cells) + " |")
    return int(any(loaded[name][49] >= 3 * alone[name][49] for name in alone))


if __name__ == "__main__":
    sys.exit(main())
