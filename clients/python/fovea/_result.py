"""What the daemon answered."""

from __future__ import annotations

import base64
import io
import json
import logging
import math
import os
import re
from email.message import Message
from email.parser import BytesHeaderParser
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._files import format_of, replacing

if TYPE_CHECKING:
    import PIL.Image
    from numpy.typing import NDArray

_IMAGES = ("png", "jpeg", "webp", "avif", "gif", "tiff")
_LOG = logging.getLogger("fovea")


class Result:
    """A reply: a file, with the findings and timings that came along. It shows in a notebook."""

    def __init__(self, headers: Message, content: bytes | bytearray | Path) -> None:
        self.headers = headers
        self._content = content

    @property
    def content(self) -> bytes:
        """The file's bytes. Those of a result that was saved as it came are read back."""
        if isinstance(self._content, Path):
            return self._content.read_bytes()
        return bytes(self._content)

    @property
    def format(self) -> str:
        """Such as `png`, `npy` or `json`."""
        return self.headers.get_content_subtype().removeprefix("x-")

    @cached_property
    def findings(self) -> Any:
        """All of a JSON reply; beside an image, the steps' scalar findings."""
        if self.format == "json":
            return json.loads(self.content)
        return json.loads(self.headers.get("Fovea-Report", "{}"))

    @property
    def warning(self) -> str | None:
        """How the input was irregular, if it was read all the same."""
        return self._finding("warning")  # type: ignore[no-any-return]

    @property
    def truncated(self) -> bool:
        """Whether a list stopped at its `limit`."""
        return bool(self._finding("truncated"))

    @property
    def scale(self) -> float | None:
        """Set if a quantity was fitted into integers: value = sample * scale + offset."""
        return self._finding("scale")  # type: ignore[no-any-return]

    @property
    def offset(self) -> float | None:
        return self._finding("offset")  # type: ignore[no-any-return]

    @property
    def has_alpha(self) -> bool | None:
        """For an NPY reply of two or four channels, whether the last is alpha."""
        return self._finding("has_alpha") if self.format == "npy" else None

    @property
    def axes(self) -> str | None:
        """For an NPY reply that is a stack, such as `zyx`."""
        return self._finding("axes") if self.format == "npy" else None

    @property
    def voxel(self) -> str | None:
        """Its voxel size, as Z:Y:X in micrometers."""
        return self._finding("voxel") if self.format == "npy" else None

    def _finding(self, name: str) -> Any:
        return self.findings.get(name) if isinstance(self.findings, dict) else None

    def _logged(self) -> Result:
        """For calls that give the caller no findings."""
        if self.warning:
            _LOG.warning("%s", self.warning)
        if self.scale is not None:
            _LOG.warning("Scaled to fit: value = sample * %r + %r", self.scale, self.offset)
        if self.truncated:
            _LOG.warning("A list was truncated. Raise its step's limit for the rest.")
        return self

    @property
    def timing(self) -> dict[str, float]:
        """The daemon's milliseconds in `queue`, `decode`, `compute` and `encode`."""
        entries = re.findall(r"(\w+);[^,]*?dur=([\d.]+)", self.headers.get("Server-Timing", ""))
        return {name: float(milliseconds) for name, milliseconds in entries}

    @property
    def backend(self) -> str | None:
        """`cuda` or `cpu`."""
        return self.headers.get("Fovea-Backend")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file as it is, whole or not at all."""
        target = Path(path).expanduser()
        wanted = format_of(target)
        if wanted != self.format and wanted in (*_IMAGES, "npy", "json", "csv", "wav", "flac"):
            raise ValueError(
                f"This result is {self.format}. For {target.name}, run with format={wanted!r}."
            )
        content = self.content
        with replacing(target) as file:
            file.write(content)

    def array(self) -> NDArray[Any]:
        """An NPY reply's array, which shares the reply's memory, or an image's samples."""
        import numpy as np

        if self.format != "npy":
            image = self.pillow()
            if self.format == "tiff" and getattr(image, "n_frames", 1) > 1:
                raise ValueError("This TIFF has several pages. Run with format='npy' for a stack.")
            return np.array(image)
        content = self._content if isinstance(self._content, bytearray) else bytearray(self.content)
        header = io.BytesIO(content[:65546])  # the longest that version 1 can have
        np.lib.format.read_magic(header)
        shape, _, dtype = np.lib.format.read_array_header_1_0(header)
        array = np.frombuffer(content, dtype, math.prod(shape), header.tell()).reshape(shape)
        if self.has_alpha in (None, dtype == np.uint8 and shape[2:] == (4,)) and not self.axes:
            return array  # as the daemon takes such an array by default
        from ._array import described

        return described(array, self.has_alpha, self.axes, self.voxel)

    def pillow(self) -> PIL.Image.Image:
        """The image. Pillow holds color in 8 bits, so use `array` to keep more."""
        import PIL.Image

        if self.format not in _IMAGES:
            raise ValueError(f"This result is {self.format}, not an image. Run with format='png'.")
        return PIL.Image.open(io.BytesIO(self.content))

    def __repr__(self) -> str:
        held = self._content
        place = f"in {held}" if isinstance(held, Path) else f"of {len(held):,} bytes"
        return f"<fovea.Result: {self.format} {place}>"

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, Any]:
        if self.format == "json":
            return {"text/plain": json.dumps(self.findings, indent=1)}
        bundle = {"text/plain": repr(self)}
        if self.format in ("png", "jpeg", "webp", "gif"):
            bundle[self.headers.get_content_type()] = base64.b64encode(self.content).decode()
        return bundle


def unbundled(reply: Result) -> dict[str, Result]:
    """The parts of a multipart reply by name. Any other reply is one result, named `result`."""
    boundary = reply.headers.get_boundary()
    if boundary is None:
        return {"result": reply}
    results = {}
    for part in (b"\r\n" + reply.content).split(f"\r\n--{boundary}".encode())[1:-1]:
        head, _, content = part.partition(b"\r\n\r\n")
        headers = BytesHeaderParser().parsebytes(head.lstrip())
        for shared in ("Server-Timing", "Fovea-Backend"):
            headers[shared] = reply.headers.get(shared, "")
        name = str(headers.get_param("name", header="Content-Disposition"))
        results[name] = Result(headers, content)
    return results
