"""An array that remembers what an NPY file cannot say. Importing this needs NumPy."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray


class DescribedArray(np.ndarray[Any, Any]):
    """Knows whether its last channel is alpha, as do copies and crops with all its channels. A
    stack knows its axes and voxel size, as do its copies and crops."""

    has_alpha: bool | None = None
    _stack: tuple[str | None, str | None] = (None, None)
    _stack_strides: tuple[int, ...] = ()  # a view with others has moved or thinned an axis

    @property
    def axes(self) -> str | None:
        return self._stack[0] if self.strides == self._stack_strides else None

    @property
    def voxel(self) -> str | None:
        return self._stack[1] if self.strides == self._stack_strides else None

    def __array_finalize__(self, origin: NDArray[Any] | None) -> None:
        if not isinstance(origin, DescribedArray):
            return
        if self.ndim == 3 and self.shape[2:] == origin.shape[2:]:
            self.has_alpha = origin.has_alpha
        is_copy = self.shape == origin.shape and not np.may_share_memory(self, origin)
        self._stack = origin.axes, origin.voxel
        self._stack_strides = self.strides if is_copy else origin.strides

    def __array_wrap__(self, array: NDArray[Any], *context: Any) -> Any:
        """So that a sum or a maximum is a number, as it is of any array."""
        return array[()] if array.ndim == 0 else super().__array_wrap__(array, *context)


def described(
    array: Any, has_alpha: bool | None, axes: str | None, voxel: str | None
) -> DescribedArray:
    view = np.asarray(array).view(DescribedArray)
    view.has_alpha, view._stack, view._stack_strides = has_alpha, (axes, voxel), view.strides
    return view
