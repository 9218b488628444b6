"""Every target. Where there is a peer, it is a ratio to the fastest one in the same run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    what: str
    bound: float
    is_floor: bool
    unit: str = "×"

    def is_met(self, value: float) -> bool:
        return value >= self.bound if self.is_floor else value <= self.bound

    def __str__(self) -> str:
        return f"{'≥' if self.is_floor else '≤'} {self.bound:g}{self.unit}"


def _lead(what: str, ratio: float) -> Target:
    return Target(what, ratio, is_floor=True)


def _limit(what: str, most: float, unit: str = "×") -> Target:
    return Target(what, most, is_floor=False, unit=unit)


CATALOG_LEAD = 10  # over the peer on the CPU
CATALOG_COPIES = 1.5

TARGETS = {
    "kernel/gaussian5": _lead("Gaussian, 5 taps", 1),
    "kernel/gaussian25": _lead("Gaussian, 25 taps", 2.5),
    "kernel/box15": _lead("Box 15×15", 6),
    "kernel/convolve7": _lead("Convolve 7×7", 1.2),
    "kernel/convolve31": _lead("Convolve 31×31", 4),
    "kernel/median3": _lead("Median 3×3", 1.5),
    "kernel/median5": _lead("Median 5×5", 1.5),
    "kernel/median9": _lead("Median 9×9", 10),
    "kernel/bilateral11": _lead("Bilateral 11×11", 1.5),
    "kernel/dilate15": _lead("Dilate 15×15", 10),
    "kernel/label": _lead("Label", 4),
    "kernel/distance": _lead("Distance", 2),
    "kernel/lucy": _lead("Lucy", 1.5),
    "cufft/smooth": _limit("Fourier steps over cuFFT, sides of 2, 3, 5 and 7, worst", 1.25),
    "cufft/other": _limit("Fourier steps over cuFFT, other sides, worst", 2),
    "copies/sobel": _limit("Sobel, over a copy of its bytes", 1.5),
    "copies/gray": _limit("Gray, over a copy of its bytes", 1.5),
    "copies/lanczos": _limit("Lanczos, over a copy of its bytes", 1.5),
    "ms/icc": _limit("`icc=srgb` on 12 megapixels of Display P3", 0.2, " ms"),
    "catalog": _limit("Rows of the catalog that miss their target", 0, ""),
    "latency/hd-png": _lead("hd PNG blur, latency", 33),
    "throughput/hd-png": _lead("hd PNG blur, throughput", 20),
    "latency/4k-png": _lead("4k PNG blur, latency", 8),
    "throughput/4k-png": _lead("4k PNG blur, throughput", 12),
    "latency/median": _lead("hd PNG median, latency", 15),
    "throughput/median": _lead("hd PNG median, throughput", 20),
    "latency/hd-jpeg": _lead("hd JPEG blur, latency", 7),
    "throughput/hd-jpeg": _lead("hd JPEG blur, throughput", 8),
    "latency/hd-jpeg/libvips": _lead("hd JPEG blur, latency, over libvips", 30),
    "throughput/hd-jpeg/libvips": _lead("hd JPEG blur, throughput, over libvips", 25),
    "latency/thumbnail": _lead("4k JPEG thumbnail, latency", 4),
    "throughput/thumbnail": _lead("4k JPEG thumbnail, throughput", 3),
    "latency/small-jpeg": _lead("Small JPEG to 224 wide, latency", 15),
    "throughput/small-jpeg": _lead("Small JPEG to 224 wide, throughput", 10),
    "latency/small-png": _lead("Small PNG blur, latency", 10),
    "throughput/small-png": _lead("Small PNG blur, throughput", 8),
    "batch/throughput": _lead("Batches, over torchvision in process, worst row", 1),
    "batch/levels": _limit("ImageNet's preparation, levels from torchvision's", 1, ""),
    "latency/photo-jpeg": _lead("12 MP JPEG to 1080 wide, latency", 40),
    "throughput/photo-jpeg": _lead("12 MP JPEG to 1080 wide, throughput", 20),
    "latency/photo-to-webp": _lead("12 MP JPEG to 1080 wide WebP, latency", 30),
    "throughput/photo-to-webp": _lead("12 MP JPEG to 1080 wide WebP, throughput", 20),
    "latency/hd-to-webp": _lead("hd JPEG to 640 wide WebP, latency", 20),
    "throughput/hd-to-webp": _lead("hd JPEG to 640 wide WebP, throughput", 15),
    "latency/progressive": _lead("12 MP progressive JPEG to 1080 wide, latency", 8),
    "throughput/progressive": _lead("12 MP progressive JPEG to 1080 wide, throughput", 4),
    "latency/from-webp": _lead("hd WebP to 640 wide JPEG, latency", 3),
    "throughput/from-webp": _lead("hd WebP to 640 wide JPEG, throughput", 3),
    "latency/from-heic": _lead("12 MP HEIC to 1080 wide JPEG, latency", 5),
    "throughput/from-heic": _lead("12 MP HEIC to 1080 wide JPEG, throughput", 5),
    "latency/photo-to-avif": _lead("12 MP JPEG to 1080 wide AVIF, latency", 2),
    "throughput/photo-to-avif": _lead("12 MP JPEG to 1080 wide AVIF, throughput", 1.5),
    "latency/lzw-tiff": _lead("LZW TIFF blur, latency", 6),
    "throughput/lzw-tiff": _lead("LZW TIFF blur, throughput", 6),
    "latency/deflate-tiff": _lead("Deflate TIFF blur, latency", 6),
    "throughput/deflate-tiff": _lead("Deflate TIFF blur, throughput", 6),
    "cpu/latency": _lead("CPU back end, latency, worst row", 1),
    "cpu/throughput": _lead("CPU back end, throughput, worst row", 1),
    "cpu/latency/libvips": _lead("CPU back end, latency, over libvips, worst row", 1),
    "cpu/throughput/libvips": _lead("CPU back end, throughput, over libvips, worst row", 1),
    "tail": _limit("p99 over p50 at 70% load, worst row", 3),
    "crowded": _limit("Thumbnail beside deblurs, over its time alone", 3),
    "png/photos": _limit("PNG size over libpng's, worst photo", 1.1),
    "png/flat": _limit("PNG size over libpng's, worst flat picture", 2),
    "png/small": _limit("PNG size over libpng's with `compression=small`, worst", 1),
    "ready": _limit("Time to ready, with a warm cache", 3, " s"),
    "new-size": _limit("Slowest Fourier step on a size never seen before", 50, " ms"),
    "level/host": _limit("Host memory after 2,000 requests, over that after 1,000", 1.05),
    "level/gpu": _limit("GPU memory after 2,000 requests, over that after 1,000", 1.05),
    "slider": _limit("A slider's request on a stored hd picture", 3, " ms"),
    "overload/throughput": _lead("Throughput at ten times the capacity, over the capacity", 0.9),
    "overload/probe": _limit("Slowest `/healthz` meanwhile", 50, " ms"),
    "growth/time": _limit("Time for each pixel, 40 over 4 megapixels", 1),
    "growth/memory": _limit("Peak host memory for each pixel, 40 over 4 megapixels", 1),
    "peak": _limit("Peak host memory for 100 megapixels", 6, " GB"),
}
