"""The rows of the kernel table: our steps, the peers' routines, and what all should give."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from . import references as ref
from .pictures import Array
from .references import EXACT, ROUNDED, Tolerance

LUCY_ROUNDS = 30


@dataclass(frozen=True)
class KernelRow:
    key: str
    name: str
    steps: str
    reference: Callable[[Array], Array]
    tolerance: Tolerance = ROUNDED
    npp: tuple[str, ...] = ()
    cupy: tuple[str, ...] = ()
    unlike: tuple[str, ...] = ()  # NPP's nearest routines, which compute something else
    picture: str = "4k"
    parts: dict[str, Array] = field(default_factory=dict)
    only_floats: bool = False


def _gaussian(sigma: float, unlike: tuple[str, ...] = ()) -> KernelRow:
    taps = ref.gaussian_taps(sigma)
    return KernelRow(
        f"gaussian{taps.size}",
        f"Gaussian σ {sigma:g}, {taps.size} taps",
        f"gaussian:sigma={sigma:g}",
        lambda picture: ref.gaussian(picture, sigma),
        npp=(
            "FilterGaussAdvanced",
            "FilterGaussAdvancedBorder",
            "FilterRowColumn32f",
            "FilterRowColumn",
        ),
        unlike=unlike,
        parts={"kernel": taps},
    )


def _convolve(side: int) -> KernelRow:
    """Random weights, so that nobody can take them as separable; alike when turned half round."""
    weights = np.random.default_rng(side).random((side, side), np.float32)
    weights = weights + np.flip(weights)
    kernel = weights / weights.sum()
    return KernelRow(
        f"convolve{side}",
        f"Convolve {side}×{side}",
        "convolve",
        lambda picture: ref.convolve(picture, kernel),
        npp=("Filter32f", "FilterBorder32f", "Filter"),
        parts={"kernel": kernel},
    )


def _window(
    step: str, side: int, reference: Callable[[Array, int], Array], *routines: str
) -> KernelRow:
    return KernelRow(
        f"{step}{side}",
        f"{step.capitalize()} {side}×{side}",
        f"{step}:radius={side // 2}",
        lambda picture: reference(picture, side),
        ROUNDED if step == "box" else EXACT,
        npp=tuple(f"{routine}:{side}" for routine in routines),
    )


def _streak(side: int) -> Array:
    """A slanting blur, which is not separable."""
    y, x = np.indices((side, side)) - side // 2
    weights = np.exp(-(((0.8 * x + 0.6 * y) / 6) ** 2) - ((0.8 * y - 0.6 * x) / 1.5) ** 2)
    return np.asarray(weights / weights.sum(), np.float32)


PSF = _streak(25)

ROWS = [
    KernelRow(
        "copy",
        "Copy (Fovea inverts too)",
        "invert",
        lambda picture: 255 - picture,
        EXACT,
        unlike=("Copy", "cudaMemcpy"),
    ),
    _gaussian(0.5, unlike=("FilterGauss5x5", "FilterGaussBorder5x5")),
    _gaussian(3),
    _window("box", 15, ref.box, "FilterBox", "FilterBoxBorder", "FilterBoxBorderAdvanced"),
    _convolve(7),
    _convolve(31),
    *(_window("median", n, ref.median, "FilterMedian", "FilterMedianBorder") for n in (3, 5, 9)),
    _window("median", 21, ref.median, "FilterMedian"),
    KernelRow(
        "bilateral11",
        "Bilateral 11×11",
        "bilateral:radius=5,sigma=3,range=0.1",
        lambda picture: ref.bilateral(picture, 5, 3, 0.1),
        unlike=("FilterBilateralGaussBorder:11",),
    ),
    _window("dilate", 15, ref.dilate, "Dilate"),
    KernelRow(
        "sobel",
        "Sobel, along x",
        "sobel:direction=x/clamp",
        ref.sobel_x,
        unlike=("FilterSobelVert", "FilterSobelVertBorder"),
    ),
    KernelRow("gray", "Gray", "gray", ref.gray, npp=("ColorToGray",)),
    KernelRow(
        "icc",
        "Display P3 to sRGB, 12 MP",
        "convert",
        ref.p3_to_srgb,
        picture="12mp",
        parts={"icc": np.frombuffer(ref.display_p3(), np.uint8)[None]},
    ),
    KernelRow(
        "lanczos",
        "Lanczos to 720p",
        "resize:width=1280",
        lambda picture: ref.lanczos(picture, 1280),
        Tolerance(24, 0.6),  # Pillow clamps the overshoot between its passes
        unlike=("ResizeLanczos:1280",),
    ),
    KernelRow("label", "Label, one channel", "label", ref.label, EXACT, (), ("label",), (), "mask"),
    KernelRow(
        "distance",
        "Distance, one channel",
        "distance",
        ref.distance,
        Tolerance(0.1, 0.1),
        cupy=("distance_transform_edt",),
        picture="mask",
        only_floats=True,
    ),
    KernelRow(
        "lucy",
        f"Lucy, {LUCY_ROUNDS} rounds, hd, float",
        f"deconvolve:method=lucy,iterations={LUCY_ROUNDS}",
        lambda picture: ref.lucy(picture, PSF, LUCY_ROUNDS),
        cupy=(f"lucy:{LUCY_ROUNDS}",),
        picture="blurred",
        parts={"psf": PSF},
        only_floats=True,
    ),
]
