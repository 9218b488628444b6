#!/usr/bin/env python3
"""Time steps and text formats on one very long signal, and hold each result against a worked value.

Usage: long_signals.py URL [SAMPLES]

The daemon needs room for it: for the default of 100 million, --max-body 2GiB.
"""

import contextlib
import io
import json
import re
import sys
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

PERIOD = 100
TURN = 2 * np.pi / PERIOD
Wave = Callable[[Any], Any]


def scaled(gain: float) -> Wave:
    return lambda at: gain * np.sin(TURN * at)


def expectations(count: int) -> dict[str, Wave]:
    """What each pipeline makes of a sine, away from its ends."""
    return {
        "multiply:value=2/abs": lambda at: 2 * abs(np.sin(TURN * at)),
        "gaussian:sigma=5": scaled(np.exp(-((5 * TURN) ** 2) / 2)),
        "box:radius=12": scaled(np.sin(12.5 * TURN) / np.sin(TURN / 2) / 25),
        "convolve:values=1:0:1": scaled(2 * np.cos(TURN)),
        "laplacian": scaled(2 * np.cos(TURN) - 2),
        "fir:high=0.1,taps=1001": scaled(1),
        "fft/ifft": scaled(1),
        "lowpass:cutoff=0.1,shape=butterworth": scaled(1),
        "psd": lambda at: 0 * at,
        "window": lambda at: np.sin(TURN * at) * np.sin(np.pi * at / count) ** 2,
        "diff": lambda at: np.sin(TURN * (at + 1)) - np.sin(TURN * at),
        "cumsum": lambda at: (np.cos(TURN / 2) - np.cos(TURN * (at + 0.5))) / 2 / np.sin(TURN / 2),
        f"resample:length={count - count // 5}": lambda at: np.sin(TURN * at * 1.25),
    }


def call(url: str, body: bytes | None = None) -> tuple[bytes, dict[str, float]]:
    with urllib.request.urlopen(url, body) as reply:
        times = re.findall(r"(\w+);dur=([\d.]+)", reply.headers["Server-Timing"] or "")
        return reply.read(), {stage: float(ms) for stage, ms in times}


@contextlib.contextmanager
def noting_refusal(name: str) -> Iterator[None]:
    try:
        yield
    except urllib.error.HTTPError as refusal:
        print(f"| `{name}` | | | | refused: {json.load(refusal)['detail']} |")


def off_by(found: Any, expected: Any) -> str:
    return f"off by {abs(np.subtract(found, expected)).max():.1g}"


def show(name: str, times: dict[str, float], outcome: str) -> None:
    stages = " | ".join(f"{times[stage]:.1f}" for stage in ("decode", "compute", "encode"))
    print(f"| `{name}` | {stages} | {outcome} |", flush=True)


def main(url: str, count: int) -> None:
    file = io.BytesIO()
    period = np.sin(TURN * np.arange(PERIOD)).astype(np.float32)
    np.save(file, np.tile(period, count // PERIOD))
    stored = f"{url}/v1/images/" + json.loads(call(f"{url}/v1/images", file.getvalue())[0])["id"]
    print("| ms | decode | compute | encode | |\n|---|--:|--:|--:|---|")

    at = count // 4 * 3 + np.arange(1000)
    for steps, expected in expectations(count).items():
        with noting_refusal(steps):
            body, times = call(f"{stored}/{steps}/crop:x={at[0]},width={len(at)}")
            show(steps, times, off_by(np.load(io.BytesIO(body)), expected(at)))
    cycles = count // PERIOD
    for steps, key, value in [
        ("stats", "stddev", [0.5**0.5]),
        ("histogram:bins=2,min=-0.01,max=3", "below", [49 * cycles]),
        ("compare:reference=image", "mse", 0),
        ("crossings:level=0.5", "count", 2 * cycles),
        (f"crop:width={count // 10}/peaks:limit={cycles}", "count", cycles // 10),
        ("peaks:distance=100000", "count", -(-count // 100000)),
        ("spectrogram:length=200,detrend=false/crop:y=2,height=1/stats", "mean", [200 / 3]),
    ]:
        with noting_refusal(steps):
            body, times = call(f"{stored}/{steps}?values=false")
            show(steps, times, f"{key} is {off_by(json.loads(body)[key], value)}")
    for steps in ("convert?format=png", "spectrogram?format=png", "convert?format=csv"):
        body, times = call(f"{stored}/{steps}")
        show(steps, times, f"{len(body):,} bytes")
    body, times = call(f"{url}/v1/run/crop:x={at[0]},width={PERIOD}?format=npy", body)
    show("that CSV, read", times, off_by(np.load(io.BytesIO(body)), period))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 100_000_000)
