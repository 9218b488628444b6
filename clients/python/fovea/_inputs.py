"""Turns what a user has into the bytes of a request, with as few copies as may be."""

from __future__ import annotations

import csv
import inspect
import io
import json
import os
import secrets
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias
from urllib.parse import quote

from ._result import Result

if TYPE_CHECKING:
    import PIL.Image
    from numpy.typing import NDArray


class Readable(Protocol):
    def read(self) -> bytes | str: ...


class ArrayLike(Protocol):
    @property
    def __array_interface__(self) -> dict[str, Any]: ...


FilePath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = (
    FilePath | bytes | bytearray | memoryview | Readable | ArrayLike | Result | list[Any]
)

# A body is pieces that are sent in turn. It can be sent again, and a Path is read only then.
Body: TypeAlias = list[memoryview | Path]


@dataclass(frozen=True)
class Stored:
    """An image in the daemon's store, which serves as a source with no further upload."""

    id: str


def settled(source: Any) -> Any:
    """The source, or the bytes of one that can be read only once."""
    if inspect.isroutine(getattr(source, "read", None)):  # a pipeline has every attribute
        content = source.read()
        return content.encode() if isinstance(content, str) else content  # or it would be a path
    if isinstance(source, str | os.PathLike) and Path(source).is_fifo():
        return Path(source).read_bytes()
    return source


def alpha_of(source: Any) -> bool | None:
    """Whether the last channel is alpha, if the source is an array that came from the daemon."""
    known = getattr(source, "has_alpha", None)
    return known if isinstance(known, bool) else None


def stack(
    array: ArrayLike, axes: str = "zyx", voxel: Iterable[float] | None = None
) -> NDArray[Any]:
    """A view of the array that is sent as a stack with these axes, from t, z, c, y and x. `voxel`
    is its size along z, y and x in micrometers."""
    from ._array import described

    size = None if voxel is None else ":".join(repr(float(length)) for length in voxel)
    return described(array, None, axes, size)


def known_options(source: Any) -> dict[str, Any]:
    """What an array from the daemon or from `stack` knows of itself, as keys of the query."""
    options: dict[str, Any] = {"has_alpha": alpha_of(source)}
    for key in ("axes", "voxel"):
        known = getattr(source, key, None)
        options[key] = known if isinstance(known, str) else None
    return {key: value for key, value in options.items() if value is not None}


def body_of(source: Source) -> Body:
    source = settled(source)
    if isinstance(source, Result):
        source = source.content
    if isinstance(source, str | os.PathLike):
        return [Path(source).expanduser()]
    if isinstance(source, bytes | bytearray | memoryview):
        return [memoryview(source).cast("B")]
    if isinstance(source, list | tuple):  # a signal, or a kernel's rows
        return [memoryview(json.dumps(source, default=float).encode())]
    pillow = sys.modules.get("PIL.Image")
    if pillow and isinstance(source, pillow.Image):
        return _pillow(source)
    if hasattr(source, "__array__") or hasattr(source, "__array_interface__"):
        return _npy(source)
    raise TypeError(
        "Expected a path, bytes, an open file, a Pillow image, an array or a list, "
        f"not {type(source).__name__}."
    )


def _npy(source: object) -> Body:
    import numpy as np

    array = np.ascontiguousarray(source)
    if array.dtype.kind not in "buifc":
        raise TypeError(f"An array must hold numbers, not {array.dtype}.")
    header = io.BytesIO()
    description = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
    np.lib.format.write_array_header_1_0(header, description)
    return [header.getbuffer(), array.reshape(-1).view(np.uint8).data]


def _color_chunks(info: Mapping[Any, Any]) -> dict[bytes, bytes]:
    """The gAMA and cHRM that Pillow found in a PNG, unless something else there overrules them."""
    if "gamma" not in info or "srgb" in info or info.get("icc_profile"):
        return {}
    numbers = {b"gAMA": [info["gamma"]], b"cHRM": info.get("chromaticity")}
    return {
        name: b"".join(round(value * 100000).to_bytes(4, "big") for value in values)
        for name, values in numbers.items()
        if values
    }


def _pillow(image: PIL.Image.Image) -> Body:
    """Uncompressed TIFF costs next to nothing to write, and carries the profile and the DPI. Only
    PNG carries its own color chunks."""
    from PIL import ExifTags, ImageOps, PngImagePlugin

    # Pillow holds 16-bit PGM in 32 bits, and before version 10.3 such PNG too.
    if image.mode == "I" and image.format in ("PNG", "PPM"):
        image = image.convert("I;16")
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image) or image
    kept = {key: image.info[key] for key in ("icc_profile", "dpi") if image.info.get(key)}
    if "transparency" in image.info or image.mode in ("PA", "RGBa"):
        image = image.convert("RGBA")
    elif image.mode == "La":
        image = image.convert("LA")
    elif image.mode in ("P", "HSV", "YCbCr", "RGBX"):
        image = image.convert("RGB")
    file = io.BytesIO()
    chunks = _color_chunks(image.info)
    if chunks and image.mode in ("L", "LA", "I;16", "RGB", "RGBA"):
        header = PngImagePlugin.PngInfo()
        for name, content in chunks.items():
            header.add(name, content)
        image.save(file, "PNG", compress_level=0, pnginfo=header, **kept)
    else:
        image.save(file, "TIFF", compression="raw", **kept)
    return [file.getbuffer()]


def edge_list(edges: Iterable[Iterable[float | str]]) -> bytes:
    """An array with weights is all floats, so whole numbers are written without their `.0`."""

    def text(field: float | str) -> str:
        if isinstance(field, str):
            return field
        return str(int(field)) if float(field).is_integer() else repr(float(field))

    rows = [[*edge] for edge in edges]
    if not any(isinstance(field, str) for row in rows for field in row):
        return "".join(" ".join(map(text, row)) + "\n" for row in rows).encode()
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(["source", "target", "weight"][: len(rows[0])])
    writer.writerows(map(text, row) for row in rows)
    return file.getvalue().encode()


def form(
    parts: Mapping[str, Body], items: Iterable[tuple[str, Body]] = ()
) -> tuple[Body, dict[str, str]]:
    """The body and the headers of a multipart form. A batch's items each have a file's name."""
    boundary = secrets.token_hex(16)
    body: Body = []
    for name in parts:
        if not name.isprintable() or '"' in name:
            raise ValueError(f"{name!r} cannot be the name of a part.")
    named = [(f'name="{name}"', pieces) for name, pieces in parts.items()]
    named += [(f'name="image"; filename="{quote(name)}"', pieces) for name, pieces in items]
    for names, pieces in named:
        head = f"--{boundary}\r\nContent-Disposition: form-data; {names}\r\n\r\n"
        body += [memoryview(head.encode()), *pieces, memoryview(b"\r\n")]
    body.append(memoryview(f"--{boundary}--\r\n".encode()))
    return body, {"Content-Type": f"multipart/form-data; boundary={boundary}"}
