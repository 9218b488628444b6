"""The chart of Fovea's lead in whole requests.

It has no background, and its colors have enough contrast on white and on near-black alike: a page
can be dark where the browser's preference is not."""

from typing import Any
from xml.sax.saxutils import escape

from .tables import Row, figure

WIDTH, LEFT, RIGHT, TOP = 760, 250, 150, 72
BAR, ROW = 15, 46
INK = "#767d87"
SERIES = (
    ("latency", "Latency, one client", "#2f81f7"),
    ("throughput", "Throughput, 64 clients", "#d9730d"),
)


def _text(x: float, y: float, words: str, extra: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}"{extra and " "}{extra}>{escape(words)}</text>'


def _bar(x: float, y: float, length: float, color: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{length:.1f}" height="{BAR}" rx="2" fill="{color}"/>'


def _group(row: Row, top: int, scale: float) -> list[str]:
    lines = row["name"].replace("`", "").split(", ", 1)
    parts = [
        _text(LEFT - 12, top + index * (BAR + 2) + BAR - 3, line, 'text-anchor="end"')
        for index, line in enumerate(lines)
    ]
    for index, (key, _, color) in enumerate(SERIES):
        if key in row:
            y, length = top + index * (BAR + 2), row[key] * scale
            label = f"{figure(row[key])}× {row[f'{key}_peer']}"
            x = LEFT + max(length, scale) + 6  # clear of the line at 1×
            parts += [_bar(LEFT, y, length, color), _text(x, y + BAR - 3, label)]
    return parts


def svg(leads: list[Row], about: dict[str, Any]) -> str:
    rows = [row for row in leads if row["server"] == about["backend"].upper()]
    longest = max([1, *(row.get(key, 0) for row in rows for key, _, _ in SERIES)])
    scale, bottom = (WIDTH - LEFT - RIGHT) / longest, TOP + ROW * len(rows)
    title = "Whole requests: Fovea's speed as a multiple of the fastest peer's"

    parts = [
        f"<title>{escape(title)}</title>",
        _text(0, 18, title, 'font-size="17" font-weight="600"'),
    ]
    for index, (_, name, color) in enumerate(SERIES):
        x = LEFT + index * 180
        parts += [_bar(x, 38, BAR, color), _text(x + BAR + 6, 50, name)]
    for index, row in enumerate(rows):
        parts += _group(row, TOP + index * ROW, scale)
    level = LEFT + scale
    parts += [
        f'<path d="M{level:.1f} {TOP - 8}V{bottom - 4}" stroke="{INK}" stroke-dasharray="3 3"/>',
        _text(level, bottom + 10, "1×", 'text-anchor="middle"'),
        _text(0, bottom + 34, f"{about.get('device', '')}; {about['cpu']}", 'font-size="12"'),
    ]
    size = f'width="{WIDTH}" height="{bottom + 42}" viewBox="0 0 {WIDTH} {bottom + 42}"'
    style = f'font-family="system-ui, sans-serif" font-size="13" fill="{INK}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size} {style}>'
    return "\n".join([opening, *parts, "</svg>\n"])
