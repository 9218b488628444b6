"""libvips with one process for each core, its own threads, shrink-on-load and no cache."""

import pyvips

VERSION = ".".join(str(pyvips.version(part)) for part in range(3))

CUT = 0.001  # the least that it takes, at 3.7 sigmas; its default cuts the Gaussian at 1.8

pyvips.cache_set_max(0)


def process(file: bytes, step: str, value: int, form: str) -> bytes:
    if step == "resize":
        picture = pyvips.Image.thumbnail_buffer(file, value, height=65535)
    else:
        picture = pyvips.Image.new_from_buffer(file, "", access="sequential")
    if step == "median":
        picture = picture.median(2 * value + 1)
    elif step == "gaussian":
        picture = picture.gaussblur(value, min_ampl=CUT)
    if form == "jpeg":
        return bytes(picture.jpegsave_buffer(Q=85))
    if form == "webp":
        return bytes(picture.webpsave_buffer(Q=85))
    if form == "avif":  # at its fastest, and with about the size and SSIM of Fovea's default
        return bytes(picture.heifsave_buffer(Q=69, compression="av1", effort=0))
    if form == "tiff":
        return bytes(picture.tiffsave_buffer())
    return bytes(picture.pngsave_buffer(compression=1, filter="up"))
