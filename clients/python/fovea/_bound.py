"""A chain that belongs to a client, and so can be written as a request's steps and parts."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from ._inputs import Body, Stored
from ._steps import Chain, quoted, row_length, text_of

if TYPE_CHECKING:
    from ._client import Client


class BoundChain(Chain):
    def __init__(self, client: Client, source: Any) -> None:
        super().__init__(source, client.operations)
        self._client = client

    def _steps_and_parts(self, options: Mapping[str, Any]) -> tuple[str, dict[str, Body]]:
        images: dict[str, Any] = {}
        texts = [self._step_text(name, given, images) for name, given in self._steps]
        parts = {name: self._client._part(image, options) for name, image in images.items()}
        return "/".join(texts) or "convert", parts

    def _entry(self, steps: str) -> Mapping[str, Any]:
        """What the catalog has on the last of these steps."""
        return self._catalog().get(steps.rpartition("/")[2].partition(":")[0], {})

    def _step_text(self, name: str, given: Mapping[str, Any], parts: dict[str, Any]) -> str:
        def value_text(key: str, value: Any) -> str:
            if isinstance(value, int | float):
                return text_of(value)
            kind = self._type_of(name, key)
            if kind is None:  # the daemon may have been upgraded
                self._client._catalog = None
                kind = self._type_of(name, key)
            if kind is None:  # its reply will name the slip, and what was likely meant
                return "unknown"
            return _attach(value, parts) if kind == "image" else quoted(text_of(value))

        width = row_length(given.get("values"))
        if width and self._type_of(name, "width"):
            given = {"width": width, **given}
        pairs = ",".join(f"{key}={value_text(key, value)}" for key, value in given.items())
        separator = "," if ":" in name.rpartition("/")[2] else ":"
        return f"{name}{separator}{pairs}" if pairs else name

    def _type_of(self, steps: str, key: str) -> str | None:
        rows = self._entry(steps).get("params", [])
        return next((row["type"] for row in rows if row["name"] == key), None)


def _attach(image: Any, parts: dict[str, Any]) -> str:
    """Gives the name by which the request knows this image."""
    if isinstance(image, Stored):
        return image.id
    if isinstance(image, str) and re.fullmatch("[0-9a-f]{32}", image):
        return image
    name = f"part{len(parts) + 1}"
    parts[name] = image
    return name


def query_of(options: Mapping[str, Any]) -> str:
    given = {key: text_of(value) for key, value in options.items() if value is not None}
    return f"?{urlencode(given)}" if given else ""
