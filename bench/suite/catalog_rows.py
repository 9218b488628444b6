"""A row for every operation: its steps, its peer on the CPU, and NPP's routines where it has any.

A peer is OpenCV where that has the function, else scikit-image, SciPy or NumPy. It gets the
picture, and then the parts in their order. catalog_pictures.py has the pictures' names."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
from scipy import ndimage, signal
from skimage import exposure, filters, measure, metrics, registration, restoration
from skimage.morphology import disk, remove_small_objects, skeletonize
from skimage.segmentation import clear_border

from . import catalog_peers as peers
from . import catalog_shapes as shapes
from .references import EXACT, ROUNDED, Tolerance

OPENCV, SKIMAGE, SCIPY, NUMPY = "OpenCV", "scikit-image", "SciPy", "NumPy"


@dataclass(frozen=True)
class CatalogRow:
    steps: str  # the last, but for a `clamp`, is the operation that the row stands for
    library: str
    peer: Callable[..., Any]
    tolerance: Tolerance | None = None  # None where the peer defines the result a little otherwise
    npp: tuple[str, ...] = ()
    picture: str = "photo"
    parts: dict[str, str] = field(default_factory=dict)

    @property
    def operation(self) -> str:
        return self.steps.removesuffix("/clamp").rpartition("/")[2].partition(":")[0]


# `convert` does nothing, and bench/run-deblur times `psf` and `deblur`, which have no peer. The
# GPU's part of `placeholder` is a `resize`, and of `text` a `composite`. bench/volumes.py
# times `project`, and `slice` is only a view.
WITHOUT_ROW = {"convert", "psf", "deblur", "placeholder", "text", "project", "slice"}
# These only read their picture.
MEASURES = {
    "stats",
    "histogram",
    "compare",
    "sharpness",
    "register",
    "match",
    "crossings",
    "locate",
}

Row = CatalogRow
OTHER = {"other": "turned"}
REFERENCE = {"reference": "turned"}
SQUARE = np.ones((5, 5), np.uint8)
SHARPEN = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], np.float32)
SEPIA = np.array([[0.39, 0.77, 0.19], [0.35, 0.69, 0.17], [0.27, 0.53, 0.13]])
SHEAR = np.array([[0.9, 0.2, -5], [-0.1, 1.1, 8], [0, 0, 1]])
TILT = np.array([[0.9, 0.2, -5], [-0.1, 1.1, 8], [0.00002, 0.00001, 1]])
INTERPOLATED = Tolerance(255, 2)  # OpenCV rounds its places, and the fill's edge differs


def _listed(values: Any) -> str:
    return ":".join(f"{value:.5f}".rstrip("0").rstrip(".") for value in np.ravel(values))


def _morphology(name: str, operation: int, *npp: str) -> Row:
    def peer(picture: Any) -> Any:
        return cv2.morphologyEx(picture, operation, SQUARE)

    return Row(f"{name}:radius=2", OPENCV, peer, EXACT, tuple(f"{routine}:5" for routine in npp))


def _edges(name: str, across: list[int], routine: str) -> Row:
    smooth, difference = np.array(across) / sum(across), np.array([-1.0, 0, 1])

    def peer(picture: Any) -> Any:
        return cv2.sepFilter2D(picture, -1, difference, smooth)

    return Row(f"{name}:direction=x/clamp", OPENCV, peer, ROUNDED, (routine,))


def _curve(steps: str, curve: Callable[[Any], Any], *npp: str) -> Row:
    """For 8 bits, OpenCV's fastest way to any curve is a table."""
    table = np.rint(np.clip(curve(np.arange(256) / 255), 0, 1) * 255).astype(np.uint8)
    return Row(steps, OPENCV, lambda picture: cv2.LUT(picture, table), ROUNDED, npp)


def _binary(name: str, peer: Callable[..., Any], tolerance: Tolerance | None, *npp: str) -> Row:
    return Row(name, OPENCV, peer, tolerance, npp, parts=OTHER)


def _logical(name: str, peer: Callable[..., Any], routine: str) -> Row:
    return Row(name, OPENCV, peer, EXACT, (routine,), "masks", {"other": "turned masks"})


def _of_signal(steps: str, library: str, peer: Callable[..., Any], **parts: str) -> Row:
    return Row(steps, library, peer, picture="signal", parts=parts)


def _chart(wave: Any) -> Any:
    """The line alone, without axes, through each column's extremes."""
    starts = np.linspace(0, wave.size, 1200, endpoint=False, dtype=int)
    ends = np.column_stack([np.minimum.reduceat(wave, starts), np.maximum.reduceat(wave, starts)])
    points = np.column_stack([np.arange(2400) // 2, 440 - 400 * ends.ravel()]).astype(np.int32)
    sheet = np.full((480, 1200, 3), 255, np.uint8)
    return cv2.polylines(sheet, [points], False, (31, 111, 196), 1, cv2.LINE_AA)


LINEAR = [
    Row("gaussian:sigma=2", OPENCV, lambda p: cv2.GaussianBlur(p, (17, 17), 2), ROUNDED),
    Row("box:radius=3", OPENCV, lambda p: cv2.blur(p, (7, 7)), ROUNDED, ("FilterBox:7",)),
    Row("box:radius=200", OPENCV, lambda p: cv2.blur(p, (401, 401))),
    Row(
        f"convolve:values={_listed(SHARPEN)},width=3",
        OPENCV,
        lambda p: cv2.filter2D(p, -1, SHARPEN),
        ROUNDED,
        ("FilterSharpen",),
    ),
    Row("convolve", OPENCV, lambda p, k: cv2.filter2D(p, -1, k), ROUNDED, parts={"kernel": "disk"}),
    Row(
        "unsharp:sigma=2",
        OPENCV,
        lambda p: cv2.addWeighted(p, 2, cv2.GaussianBlur(p, (17, 17), 2), -1, 0),
        ROUNDED,
        ("FilterUnsharpBorder",),
    ),
    _edges("sobel", [1, 2, 1], "FilterSobelVert"),
    Row("sobel:direction=x", OPENCV, peers.fitted_sobel),
    _edges("scharr", [3, 10, 3], "FilterSobelVert"),
    _edges("prewitt", [1, 1, 1], "FilterPrewittVert"),
    Row("laplacian/clamp", OPENCV, lambda p: cv2.Laplacian(p, -1), ROUNDED, ("FilterLaplace",)),
    Row(
        "dog/clamp",
        OPENCV,
        lambda p: cv2.subtract(cv2.GaussianBlur(p, (9, 9), 1), cv2.GaussianBlur(p, (13, 13), 1.6)),
        ROUNDED,
    ),
    Row("gabor:frequency=0.2,angle=45", OPENCV, peers.gabor, picture="gray"),
]

DENOISE = [
    Row("inpaint", OPENCV, shapes.inpaint, parts={"mask": "scratches"}),
    Row("median:radius=2", OPENCV, lambda p: cv2.medianBlur(p, 5), EXACT, ("FilterMedian:5",)),
    Row("median:radius=10", OPENCV, lambda p: cv2.medianBlur(p, 21), EXACT),
    Row(
        "percentile:radius=2,percent=20",
        SCIPY,
        lambda p: ndimage.percentile_filter(p, 20, 5),
        picture="gray",
    ),
    Row(
        "bilateral:radius=5",
        OPENCV,
        lambda p: cv2.bilateralFilter(p, 11, 25, 3),
        npp=("FilterBilateralGaussBorder:11",),
    ),
    Row("wiener:radius=2", SCIPY, peers.wiener, picture="gray"),
    Row(
        "nlmeans:h=0.04,radius=10,patch=3",
        OPENCV,
        lambda p: cv2.fastNlMeansDenoising(p, None, 10, 7, 21),
    ),
    Row("guided", OPENCV, peers.guided, ROUNDED),
    Row(
        "tv:iterations=10",
        SKIMAGE,
        lambda p: restoration.denoise_tv_chambolle(p / np.float32(255), eps=0, max_num_iter=10),
        picture="gray",
    ),
]

FOURIER = [
    Row("fft", OPENCV, peers.fft, picture="gray"),
    Row("fft/ifft", OPENCV, lambda p: cv2.idft(peers.fft(p)), picture="gray"),
    Row("fft/angle", OPENCV, lambda p: cv2.phase(*cv2.split(peers.fft(p))), picture="gray"),
    Row("fft/real", OPENCV, lambda p: cv2.extractChannel(peers.fft(p), 0), picture="gray"),
    Row("fft/imag", OPENCV, lambda p: cv2.extractChannel(peers.fft(p), 1), picture="gray"),
    Row("fft/conj", OPENCV, lambda p: peers.fft(p) * np.array([1, -1], "f4"), picture="gray"),
    *(
        Row(steps, OPENCV, peers.masked, picture="gray")
        for steps in ("lowpass", "highpass", "bandpass", "notch:peaks=0.2:0.1")
    ),
    Row("fftmask", OPENCV, lambda p, _: peers.masked(p), picture="gray", parts={"mask": "mask"}),
    Row("psd", OPENCV, lambda p: cv2.magnitude(*cv2.split(peers.fft(p))), picture="gray"),
    Row(
        "register",
        SKIMAGE,
        lambda p, r: registration.phase_cross_correlation(r, p, upsample_factor=20),
        picture="gray",
        parts={"reference": "shifted gray"},
    ),
    Row(
        "match",
        OPENCV,
        lambda p, t: cv2.minMaxLoc(cv2.matchTemplate(p, t, cv2.TM_CCOEFF_NORMED)),
        picture="gray",
        parts={"template": "patch"},
    ),
]

DEBLUR = [
    Row(
        "deconvolve:method=wiener",
        SKIMAGE,
        lambda p, psf: restoration.wiener(p / np.float32(255), psf, 0.01),
        picture="gray",
        parts={"psf": "disk"},
    ),
    Row("shock", OPENCV, peers.shock, picture="gray"),
    Row("sharpness", SKIMAGE, measure.blur_effect, picture="gray"),
]

GEOMETRY = [
    Row("deskew", OPENCV, shapes.deskew, picture="page"),
    Row("pyramid", OPENCV, cv2.pyrDown),
    Row(
        "resize:scale=0.25",
        OPENCV,
        lambda p: cv2.resize(p, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA),
        npp=("ResizeLanczos:960",),
    ),
    Row("crop:x=100,y=100", NUMPY, lambda p: p[100:, 100:].copy(), EXACT),
    Row(
        "pad:size=20,background=0",
        OPENCV,
        lambda p: cv2.copyMakeBorder(p, 20, 20, 20, 20, cv2.BORDER_CONSTANT),
        EXACT,
    ),
    Row("trim", OPENCV, peers.trim, picture="framed"),
    Row("flip", OPENCV, lambda p: cv2.flip(p, 1), EXACT, ("Mirror",)),
    Row("transpose", OPENCV, cv2.transpose, EXACT, ("Transpose",)),
    Row("rotate:angle=12,expand=false", OPENCV, peers.rotate, npp=("Rotate",)),
    Row(
        f"affine:matrix={_listed(SHEAR[:2])},background=0",
        OPENCV,
        lambda p: cv2.warpAffine(p, SHEAR[:2], p.shape[1::-1]),
        INTERPOLATED,
        ("WarpAffine",),
    ),
    Row(
        f"perspective:matrix={_listed(TILT)},background=0",
        OPENCV,
        lambda p: cv2.warpPerspective(p, TILT, p.shape[1::-1]),
        INTERPOLATED,
        ("WarpPerspective",),
    ),
    Row(
        "remap",
        OPENCV,
        lambda p, places: cv2.remap(p, places, places[:0], cv2.INTER_LINEAR),
        INTERPOLATED,
        parts={"map": "ripple"},
    ),
]

COLOR = [
    Row("gray", OPENCV, lambda p: cv2.cvtColor(p, cv2.COLOR_RGB2GRAY), npp=("ColorToGray",)),
    Row("channel:index=1", OPENCV, lambda p: cv2.extractChannel(p, 1), EXACT, ("CopyChannel",)),
    Row(
        "merge",
        OPENCV,
        lambda *planes: cv2.merge(planes),
        EXACT,
        picture="gray",
        parts={"green": "shifted gray", "blue": "mask"},
    ),
    Row(
        "colorspace:to=hsv",
        OPENCV,
        lambda p: cv2.cvtColor(p, cv2.COLOR_RGB2HSV_FULL),
        npp=("RGBToHSV",),
    ),
    _curve("linearize", peers.linearize, "GammaInv"),
    _curve("srgb", peers.srgb, "GammaFwd"),
    Row(
        f"matrix:values={_listed(SEPIA)}",
        OPENCV,
        lambda p: cv2.transform(p, SEPIA),
        ROUNDED,
        ("ColorTwist32f",),
    ),
    Row(
        "demosaic",
        OPENCV,
        lambda p: cv2.cvtColor(p, cv2.COLOR_BayerRGGB2RGB_EA),
        npp=("CFAToRGB",),
        picture="gray",
    ),
    _curve("lut:values=0:0.8:1", lambda v: np.interp(v, [0, 0.5, 1], [0, 0.8, 1]), "LUTPalette"),
    Row("colormap", OPENCV, lambda p: cv2.applyColorMap(p, cv2.COLORMAP_VIRIDIS), picture="gray"),
    Row("flatten", OPENCV, lambda p: peers.over(np.full_like(p[..., :3], 255), p), picture="rgba"),
    Row("composite", OPENCV, peers.over, ROUNDED, parts={"overlay": "rgba"}),
]

TONE = [
    _curve("adjust:brightness=0.1", lambda v: v + 0.1, "AddC"),
    _curve("gamma:value=0.6", lambda v: v**0.6, "GammaFwd"),
    Row("standardize:mean=0.5,std=0.25", NUMPY, lambda p: (p - 0.5) * 4, picture="floats"),
    Row("normalize", OPENCV, lambda p: cv2.normalize(p, p.copy(), 0, 255, cv2.NORM_MINMAX)),
    Row("clahe", OPENCV, lambda p: cv2.createCLAHE(2).apply(p), ROUNDED, picture="gray"),
    Row("equalize", OPENCV, cv2.equalizeHist, picture="gray"),
    Row(
        "histmatch",
        SKIMAGE,
        lambda p, r: exposure.match_histograms(p, r, channel_axis=2),
        parts=REFERENCE,
    ),
    Row("invert", OPENCV, cv2.bitwise_not, EXACT, ("Not",)),
    _curve("clamp:min=0.2,max=0.8", lambda v: v.clip(0.2, 0.8), "ThresholdLTValGTVal"),
]

ARITHMETIC = [
    _binary("add", cv2.add, EXACT, "Add"),
    _binary("subtract", cv2.subtract, EXACT, "Sub"),
    _binary("multiply", lambda a, b: cv2.multiply(a, b, scale=1 / 255), ROUNDED, "MulScale"),
    _binary("divide", lambda a, b: cv2.divide(a, b, scale=255), None, "Div"),
    _binary("absdiff", cv2.absdiff, EXACT, "AbsDiff"),
    _binary("min", cv2.min, EXACT),
    _binary("max", cv2.max, EXACT),
    _binary("greater", lambda a, b: cv2.compare(a, b, cv2.CMP_GT), EXACT),
    _binary("less", lambda a, b: cv2.compare(a, b, cv2.CMP_LT), EXACT),
    Row("atan2", OPENCV, cv2.phase, picture="floats", parts={"other": "floats"}),
    _curve("replace:max=0.75,value=1", lambda v: np.where(v > 0.75, 1, v), "ThresholdLTValGTVal"),
    _logical("and", cv2.bitwise_and, "And"),
    _logical("or", cv2.bitwise_or, "Or"),
    _logical("xor", cv2.bitwise_xor, "Xor"),
    _binary("and:bits=8", cv2.bitwise_and, EXACT, "And"),
    Row("bitshift:left=2", NUMPY, lambda p: p << 2, EXACT),
    _binary("blend", lambda a, b: cv2.addWeighted(a, 0.5, b, 0.5, 0), ROUNDED, "AlphaCompC"),
    Row("abs", OPENCV, lambda p: cv2.absdiff(p, np.zeros(4)), EXACT, picture="floats"),
    _curve("sqrt", np.sqrt, "Sqrt"),
    Row("log", OPENCV, cv2.log, picture="floats"),
    Row("exp", OPENCV, cv2.exp, ROUNDED, picture="floats"),
]

THRESHOLD = [
    Row(
        "threshold:level=0.5",
        OPENCV,
        lambda p: cv2.threshold(p, 127, 255, cv2.THRESH_BINARY)[1],
        EXACT,
        ("CompareC",),
        "gray",
    ),
    Row("threshold", OPENCV, lambda p: cv2.threshold(p, 0, 255, cv2.THRESH_OTSU), picture="gray"),
    Row(
        "inrange:min=0.25,max=0.75",
        OPENCV,
        lambda p: cv2.inRange(p, np.full(3, 64), np.full(3, 191)),
        EXACT,
    ),
    Row("adaptive", SKIMAGE, lambda p: p > filters.threshold_sauvola(p, 15), picture="gray"),
    Row(
        "hysteresis:low=0.4,high=0.6",
        SKIMAGE,
        lambda p: filters.apply_hysteresis_threshold(p, 102, 153),
        picture="gray",
    ),
]

MORPHOLOGY = [
    _morphology("erode", cv2.MORPH_ERODE, "Erode"),
    _morphology("dilate", cv2.MORPH_DILATE, "Dilate"),
    Row("dilate:radius=50", OPENCV, lambda p: cv2.dilate(p, np.ones((101, 101), np.uint8)), EXACT),
    Row(
        "dilate:radius=10,shape=disk",
        OPENCV,
        lambda p: cv2.dilate(p, disk(10)),
        EXACT,
    ),
    Row("erode:radius=30,shape=disk", OPENCV, lambda p: cv2.erode(p, disk(30)), EXACT),
    Row("dilate:radius=100,shape=disk", OPENCV, shapes.grown(100), EXACT, picture="mask"),
    Row("dilate:radius=250,shape=disk", OPENCV, shapes.grown(250), EXACT, picture="mask"),
    _morphology("open", cv2.MORPH_OPEN, "MorphOpenBorder"),
    _morphology("close", cv2.MORPH_CLOSE, "MorphCloseBorder"),
    _morphology("tophat", cv2.MORPH_TOPHAT, "MorphTopHatBorder"),
    _morphology("blackhat", cv2.MORPH_BLACKHAT, "MorphBlackHatBorder"),
    _morphology("gradient", cv2.MORPH_GRADIENT, "MorphGradientBorder"),
    Row("fillholes", SCIPY, ndimage.binary_fill_holes, picture="mask"),
    Row("despeckle", SKIMAGE, lambda p: remove_small_objects(p > 0), picture="mask"),
    Row("distance", OPENCV, lambda p: cv2.distanceTransform(p, cv2.DIST_L2, 0), picture="mask"),
    Row("reconstruct:height=0.2", SKIMAGE, shapes.level_peaks, ROUNDED, picture="gray"),
    Row("reconstruct:method=erosion", SKIMAGE, shapes.fill_pits, EXACT, picture="gray"),
    Row("thin", SKIMAGE, skeletonize, picture="mask"),
]

SEGMENTATION = [
    Row("label", OPENCV, cv2.connectedComponents, picture="mask"),
    Row("label/regions", OPENCV, cv2.connectedComponentsWithStats, picture="mask"),
    Row("clearborder", SKIMAGE, clear_border, picture="mask"),
    Row("floodfill:tolerance=0.3", OPENCV, peers.floodfill, picture="gray"),
    Row("watershed", OPENCV, shapes.watershed, picture="slopes", parts={"markers": "markers"}),
    Row("split", OPENCV, shapes.split, picture="mask"),
    Row("contours:limit=4000000", OPENCV, shapes.contours, picture="mask"),
]

GRAPH = [
    Row("superpixels", SKIMAGE, peers.superpixels),
    Row("segment:threshold=6", SKIMAGE, peers.segment),
    Row("colorize", NUMPY, peers.colorize, picture="patches"),
    Row("path", SKIMAGE, peers.path, picture="gray"),
]

FEATURES = [
    Row("corners", OPENCV, shapes.corners, picture="gray"),
    Row("lines", OPENCV, shapes.lines, picture="edges"),
    Row(
        "canny",
        OPENCV,
        lambda p: cv2.Canny(cv2.GaussianBlur(p, (9, 9), 1), 25, 51, L2gradient=True),
        npp=("FilterCannyBorder",),
        picture="gray",
    ),
]

MEASURE = [
    Row("locate", OPENCV, cv2.minMaxLoc, picture="gray"),
    Row("deviation:radius=2", OPENCV, peers.deviation, ROUNDED, picture="gray"),
    Row("integral", OPENCV, lambda p: cv2.integral(p, sdepth=cv2.CV_32F), picture="gray"),
    Row("stats", OPENCV, peers.stats, npp=("MeanStdDev",), picture="gray"),
    Row(
        "histogram",
        OPENCV,
        lambda p: cv2.calcHist([p], [0], None, [256], [0, 256]),
        npp=("HistogramEven",),
        picture="gray",
    ),
    Row(
        "compare",
        SKIMAGE,
        metrics.structural_similarity,
        picture="gray",
        parts={"reference": "shifted gray"},
    ),
]

SIGNAL = [
    _of_signal("cumsum", NUMPY, np.cumsum),
    _of_signal("spectrogram", SCIPY, lambda s: signal.spectrogram(s, 1, "hann", 256, 128)[2]),
    Row(
        "peaks:prominence=0.7",
        SCIPY,
        lambda s: signal.find_peaks(s, prominence=0.7),
        picture="noisy signal",
    ),
    _of_signal("plot", OPENCV, _chart),
    _of_signal("diff", NUMPY, np.diff),
    _of_signal("window", SCIPY, lambda s: s * signal.get_window("hann", s.size)),
    _of_signal("fir:high=0.05", SCIPY, lambda s: signal.oaconvolve(s, signal.firwin(101, 0.1))),
    _of_signal("resample:length=1000000", SCIPY, lambda s: signal.resample(s, 1_000_000)),
    _of_signal("correlate", SCIPY, signal.correlate, other="pulse"),
    _of_signal("crossings:level=0.5", NUMPY, lambda s: np.count_nonzero(np.diff(s > 0.5))),
]

ROWS = [
    *(*LINEAR, *DENOISE, *FOURIER, *DEBLUR, *GEOMETRY, *COLOR, *TONE, *ARITHMETIC, *THRESHOLD),
    *(*MORPHOLOGY, *SEGMENTATION, *GRAPH, *FEATURES, *MEASURE, *SIGNAL),
]
