"""An array that remembers what an NPY file cannot say. Importing this needs NumPy."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray


class AlphaArray(np.ndarray[Any, Any]):
    """Knows whether its last channel is alpha, as do copies and crops with all its channels."""

    has_alpha: bool | None = None

    def __array_finalize__(self, origin: NDArray[Any] | None) -> None:
        if origin is not None and self.ndim == 3 and self.shape[2:] == origin.shape[2:]:
            self.has_alpha = getattr(origin, "has_alpha", None)

    def __array_wrap__(self, array: NDArray[Any], *context: Any) -> Any:
        """So that a sum or a maximum is a number, as it is of any array."""
        return array[()] if array.ndim == 0 else super().__array_wrap__(array, *context)


def remembering(array: NDArray[Any], has_alpha: bool) -> AlphaArray:
    view = array.view(AlphaArray)
    view.has_alpha = has_alpha
    return view
