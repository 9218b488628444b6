"""The same with the system's libvips, since the one from pip has no decoder for HEIC."""

import sys

sys.modules["_libvips"] = None  # type: ignore[assignment]

from .vips_server import VERSION, process  # noqa: E402

__all__ = ["VERSION", "process"]
