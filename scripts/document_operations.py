#!/usr/bin/env python3
"""Writes the reference of the operations from a running daemon's own description of them:

curl -s localhost:8420/v1/ops | scripts/document_operations.py > docs/operations.md
"""

import itertools
import json
import sys
from collections.abc import Iterator
from typing import Any

Entry = dict[str, Any]

INTRODUCTION = """\
# Operations

Each operation is a step of `/v1/run/STEP[/STEP…]`, written `name:key=value,key=value`. A list is
written `1:2:3`. A value that holds `/` or `,` stands in double quotes, and a quote within it is
written twice. [The API](api.md) has the rest of a request.

```sh
curl --data-binary @in.jpg localhost:8420/v1/run/resize:width=800/unsharp -o out.png
curl -F image=@a.png -F reference=@b.png localhost:8420/v1/run/compare
```

`scripts/document_operations.py` makes this page from `GET /v1/ops`. Change the operation, not the
page.

## What holds for all

| | |
|---|---|
| Values | Unsigned samples run from 0 to 1, and so "white is 1", unless `samples=raw` reads them \
as counts. Steps compute in floats and do not clamp. [Values](values.md) has the rules |
| Images as parameters | Such a parameter names a part of the request, by default the part of its \
own name. `image` names the input as it came, so `gaussian/subtract:other=image` needs no second \
file |
| Colors as parameters | `0xff8800`, `0xff880080` with alpha, or a CSS name such as `orange`. Or \
numbers from 0 to 1: `gray`, `gray:alpha`, `red:green:blue` or `red:green:blue:alpha`. \
All are sRGB |
| One channel | A step that needs one takes the Rec. 709 luma |
| Borders | `reflect` repeats the edge pixel (`b a \\| a b`). `zero` is black; where a step \
spreads alpha, it is clear. `lowpass`, `highpass` and `bandpass` default to `wrap`, which makes \
them equal to a mask on NumPy's `fft2`; give a photo `border=reflect` to keep opposite edges apart |
| Alpha in blurs | Blurs, rank filters, morphology and `resize` weight colors by alpha, and spread \
the alpha too. So does `convolve` if no weight is negative |
| Alpha in derivatives | Edge, sharpening and high-pass filters keep the alpha, and a clear \
neighbor counts as having the pixel's own color. `tophat`, `blackhat` and `gradient` keep it too, \
and take what is clear as black |
| Alpha elsewhere | Tone and arithmetic steps leave it alone. `fft`, `stats` and `histogram` treat \
it as one more channel |
| Signals | An array of one dimension is filtered along x only. Signal steps also take \
[columns](values.md#columns) |
| Labels | Geometry steps keep them as labels. Other steps see their numbers |
| NaN and infinity | `stats`, `normalize` and Otsu's level skip them. Filters spread them, and a \
Fourier transform, which a large `convolve` uses too, spreads them over the whole channel. An \
integer file gets 0 for NaN |
| Passes | A run of steps that each look at one pixel is one pass over memory. `crop`, `flip`, \
`transpose` and `rotate` take none |
"""


def literal(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.10g}".replace("000000000", "e9") if isinstance(value, float) else str(value)


def values(param: Entry) -> str:
    if param["type"] == "choice":
        return ", ".join(f"`{choice}`" for choice in param["choices"])
    if param["type"] == "text":
        return f"a text of up to {param['max_bytes']} bytes"
    if param.get("format") == "color":
        return "a color"
    if "min" not in param:
        return "`true`, `false`" if param["type"] == "flag" else "an image"
    prefix = {"real": "", "integer": "whole, ", "list": "a list, each "}[param["type"]]
    return f"{prefix}{literal(param['min'])} to {literal(param['max'])}"


def default(param: Entry) -> str:
    if "default" in param:
        return f"`{literal(param['default'])}`"
    return "required" if param["required"] else ""


def section(op: Entry) -> Iterator[str]:
    yield f"\n### {op['name']}\n\n{op['summary']}.\n"
    if op["params"]:
        yield "| Parameter | Values | Default | |\n|---|---|---|---|"
        for param in op["params"]:
            meaning = param["help"].replace("|", "\\|")
            yield f"| `{param['name']}` | {values(param)} | {default(param)} | {meaning} |"
        yield ""
    yield "```sh"
    for example in op["examples"]:
        output = "" if op["measures"] else " -o out.png"
        yield f"curl -T in.jpg localhost:8420/v1/run/{example}{output}"
    yield "```"


def page(ops: list[Entry]) -> Iterator[str]:
    groups = itertools.groupby(ops, lambda op: str(op["family"]).capitalize())
    families = {family: list(members) for family, members in groups}
    yield INTRODUCTION
    yield "## Index\n\n| Family | Operations |\n|---|---|"
    for family, members in families.items():
        links = ", ".join(f"[{op['name']}](#{op['name']})" for op in members)
        yield f"| {family} | {links} |"
    for family, members in families.items():
        yield f"\n## {family} steps"
        for op in members:
            yield from section(op)


if __name__ == "__main__":
    text = "\n".join(page(json.load(sys.stdin.buffer)["ops"])) + "\n"
    sys.stdout.buffer.write(text.encode())
