"""How each table of results is laid out in Markdown, as it is measured and in the docs alike."""

import math
from collections.abc import Mapping
from typing import Any

from .targets import TARGETS

Row = dict[str, Any]

# For each table, its title and its columns as a row's key, a heading and a unit. Text has no unit.
Layout = tuple[str, list[tuple[str, str, str | None]]]
LAYOUTS: dict[str, Layout] = {
    "kernels": (
        "Kernels, in milliseconds",
        [
            ("name", "Step", None),
            ("ms", "Fovea", ""),
            ("float_ms", "Fovea, float", ""),
            ("peer_ms", "Peer", ""),
            ("peer", "Fastest routine", None),
            ("lead", "Lead", "×"),
            ("copies", "Over a copy", "×"),
        ],
    ),
    "fourier": (
        "Fourier steps, in milliseconds",
        [
            ("name", "Steps", None),
            ("size", "On", None),
            ("ms", "Fovea", ""),
            ("peer_ms", "cuFFT", ""),
            ("ratio", "Over cuFFT", "×"),
        ],
    ),
    "catalog": (
        "Every operation, in milliseconds",
        [
            ("name", "Steps", None),
            ("picture", "On", None),
            ("ms", "Fovea", ""),
            ("peer_ms", "CPU", ""),
            ("peer", "Peer", None),
            ("lead", "Lead", "×"),
            ("npp_ms", "NPP", ""),
            ("copies", "Over a copy", "×"),
            ("met", "Met", None),
        ],
    ),
    "servers": (
        "Whole requests: times in milliseconds, alone and with 64 clients",
        [
            ("name", "Request", None),
            ("server", "Server", None),
            ("p50", "Alone, p50", ""),
            ("cpu_ms", "CPU time", ""),
            ("rate", "Loaded", "/s"),
            ("p99", "Loaded, p99", ""),
            ("kilobytes", "Reply", " kB"),
            ("ssim", "SSIM", ""),
        ],
    ),
    "leads": (
        "Fovea's lead over the fastest peer",
        [
            ("name", "Request", None),
            ("server", "Back end", None),
            ("latency", "Latency", "×"),
            ("latency_peer", "Over", None),
            ("throughput", "Throughput", "×"),
            ("throughput_peer", "Over", None),
        ],
    ),
    "stages": (
        "A request alone, by stage, in milliseconds",
        [
            ("name", "Request", None),
            ("server", "Back end", None),
            ("queue", "Queue", ""),
            ("decode", "Decode", ""),
            ("compute", "Compute", ""),
            ("encode", "Encode", ""),
            ("rest", "HTTP and client", ""),
        ],
    ),
    "floors": (
        "Beside the floor, a server that only reads and writes as many bytes",
        [
            ("name", "Request", None),
            ("p50", "Floor, alone", " ms"),
            ("latency", "Fovea's time over it", "×"),
            ("rate", "Floor, loaded", "/s"),
            ("throughput", "Its rate over Fovea's", "×"),
        ],
    ),
    "batches": (
        "Batches of 256 small JPEGs",
        [
            ("name", "Result", None),
            ("megabytes", "Reply", " MB"),
            ("ms", "One batch alone", " ms"),
            ("rate", "Images, with 8 clients", "/s"),
            ("peer_rate", "torchvision", "/s"),
            ("lead", "Lead", "×"),
        ],
    ),
    "tails": (
        "At 70% of the highest throughput, in milliseconds",
        [
            ("name", "Request", None),
            ("rate", "Rate", "/s"),
            ("p50", "p50", ""),
            ("p99", "p99", ""),
            ("ratio", "p99 over p50", "×"),
        ],
    ),
    "crowded": (
        "A thumbnail beside running deblurs, in milliseconds",
        [
            ("name", "Beside", None),
            ("alone", "Alone, p50", ""),
            ("p50", "Beside them, p50", ""),
            ("most", "Slowest", ""),
            ("ratio", "Ratio", "×"),
        ],
    ),
    "png": (
        "PNG size over libpng's at level 6",
        [
            ("name", "Picture", None),
            ("libpng", "libpng", " kB"),
            ("fast", "Default", "×"),
            ("small", "`compression=small`", "×"),
        ],
    ),
    "starts": (
        "Starting, in seconds",
        [("name", "Start", None), ("ready", "Ready", ""), ("warm", "Warmed up", "")],
    ),
    "plans": (
        "Pictures of sizes never seen before",
        [
            ("name", "Steps", None),
            ("sizes", "Sizes", ""),
            ("p50", "p50", " ms"),
            ("most", "Slowest", " ms"),
        ],
    ),
    "level": (
        "Memory over requests of mixed sizes",
        [("requests", "Requests", ""), ("host", "Host", " MB"), ("gpu", "GPU", " MB")],
    ),
    "slider": (
        "A slider: `gaussian` on a stored hd PNG, as JPEG",
        [("first", "First", " ms"), ("p50", "Later, p50", " ms"), ("most", "Slowest", " ms")],
    ),
    "overload": (
        "Ten times too many requests",
        [
            ("capacity", "Capacity", "/s"),
            ("offered", "Offered", "/s"),
            ("served", "Served", "/s"),
            ("broken", "Broken connections", ""),
            ("probe", "Slowest `/healthz`", " ms"),
        ],
    ),
    "growth": (
        "Large photos: JPEG, `gaussian:sigma=3`, PNG",
        [
            ("megapixels", "Megapixels", ""),
            ("first_ms", "First", " ms"),
            ("ms", "Later", " ms"),
            ("job_ms", "Of that, the job", " ms"),
            ("ms_each", "For each megapixel", " ms"),
            ("host", "Peak host memory", " MB"),
            ("gpu", "GPU memory", " MB"),
        ],
    ),
    "targets": (
        "Targets",
        [
            ("name", "What", None),
            ("value", "Measured", None),
            ("target", "Target", None),
            ("met", "Met", None),
        ],
    ),
}


def figure(value: float) -> str:
    """Three significant digits, or all the whole ones."""
    if isinstance(value, int) or value == 0:
        return f"{value:,.0f}"
    decimals = min(max(2 - math.floor(math.log10(abs(value))), 0), 3)
    return f"{value:,.{decimals}f}"


def _line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def header(table: str) -> str:
    columns = LAYOUTS[table][1]
    rules = ["---" if unit is None else "--:" for _, _, unit in columns]
    return f"{_line([heading for _, heading, _ in columns])}\n|{'|'.join(rules)}|"


def _cell(value: Any, unit: str | None) -> str:
    if value is None:
        return ""
    return value.replace("|", "\\|") if isinstance(value, str) else f"{figure(value)}{unit}"


def line(table: str, row: Row) -> str:
    return _line([_cell(row.get(key), unit) for key, _, unit in LAYOUTS[table][1]])


def markdown(table: str, rows: list[Row]) -> str:
    return "\n".join([header(table), *(line(table, row) for row in rows)])


def verdicts(scores: Mapping[str, float]) -> list[Row]:
    return [
        {
            "name": target.what,
            "value": f"{figure(scores[key])}{target.unit}",
            "target": str(target),
            "met": "yes" if target.is_met(scores[key]) else "**no**",
        }
        for key, target in TARGETS.items()
        if key in scores
    ]
