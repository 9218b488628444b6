"""Parts of the section `service`: a slider on a stored image, and ten times too many requests."""

import json
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import load, pictures
from . import references as ref
from .options import Options
from .pictures import SIZES
from .report import Report
from .servers import Fovea

# A small upload and much work, so that wrk can send far more than the daemon can do.
HEAVY_STEPS = "/v1/run/resize:width=3840/median:radius=6/resize:width=640?format=jpeg"
CROWD, QUEUE = 800, 256


def slider(options: Options, report: Report, fovea: Fovea) -> None:
    """No two requests have the same sigma."""
    photo = pictures.mosaic(options.photos, SIZES["hd"])
    with fovea.client() as client:
        image = json.loads(client.send("/v1/images", pictures.encode(photo, "png")).body)["id"]
        path = f"/v1/images/{image}/gaussian:sigma=%g?format=jpeg"
        replies = [client.send(path % (1 + step / 50)) for step in range(101)]
    blurred = ref.gaussian(ref.middle(photo, 512, 512), 3)
    ref.check(pictures.decode(replies[-1].body), blurred, ref.Tolerance(24, 2))
    times = [reply.ms for reply in replies]
    report.row("slider", first=times[0], p50=statistics.median(times[1:]), most=max(times[1:]))
    if options.on_gpu:
        report.score("slider", statistics.median(times[1:]))


def _slowest_probe(fovea: Fovea, seconds: float) -> float:
    slowest, end = 0.0, time.monotonic() + seconds
    while time.monotonic() < end:
        time.sleep(0.05)
        slowest = max(slowest, fovea.send("/healthz").ms)
    return slowest


def overload(options: Options, report: Report, fovea: Fovea) -> None:
    seconds = 2 if options.quick else 6
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        request = load.Request(HEAVY_STEPS, Path(folder) / "small.jpg")
        photo = ref.middle(pictures.mosaic(options.photos, SIZES["hd"]), 360, 360)
        request.upload.write_bytes(pictures.encode(photo, "jpeg"))
        capacity = load.apply(options, fovea, request, seconds).rate
        probe = pool.submit(_slowest_probe, fovea, seconds)
        pause_ms = 1e3 * (CROWD - QUEUE) / (10 * capacity)
        found, busy = load.tally(options, fovea, request, seconds, pause_ms, CROWD)
    served = (found["replies"] - found["refused"]) / busy
    report.score("overload/throughput", served / capacity)
    report.score("overload/probe", probe.result())
    report.row(
        "overload",
        capacity=capacity,
        offered=found["replies"] / seconds,
        served=served,
        broken=found["broken"],
        probe=probe.result(),
    )
