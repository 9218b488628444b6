#!/usr/bin/env python3
"""Time what the copy out of libmicrohttpd's buffer costs a request, on the floor server.

Usage: receiving.py BUILD FILE...
"""

import sys
from pathlib import Path

from suite.load import median_ms
from suite.servers import Server

WAYS = ("dropped", "direct", "copied")
ROUNDS = 41


def main(build: Path, *files: Path) -> None:
    floor = Server("floor", [str(build / "bench-floor")])
    try:
        floor.wait_until_ready(5)
        print(f"| File | {' | '.join(WAYS)} |\n|---|{'--:|' * len(WAYS)}")
        with floor.client() as client:
            for file in files:
                body = file.read_bytes()
                rounds = [[client.send(f"/0/{way}", body) for way in WAYS] for _ in range(ROUNDS)]
                times = (f"{median_ms(list(way)):.2f} ms" for way in zip(*rounds, strict=True))
                print(f"| {file.name}, {len(body) / 1e6:.1f} MB | {' | '.join(times)} |")
    finally:
        floor.stop()


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
