"""Files that break their format's rules and still hold every pixel, each beside a regular twin."""

import re
import struct
import zlib

import numpy as np
from PIL import Image

from . import png
from .files import saved, scene

JUNK = bytes(np.random.default_rng(0).integers(1, 255, 3000, np.uint8))
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
ADAM7 += [(0, 1, 1, 2)]


def patched(file, offset, layout, *values):
    file = bytearray(file)
    struct.pack_into(layout, file, offset, *values)
    return bytes(file)


def jpegs():
    image = scene(320, 208)  # large enough for a GPU's decoder
    forms = {
        "baseline": saved(image, "JPEG"),
        "gray": saved(image[..., 0], "JPEG", optimize=True),
        "restarts": saved(image, "JPEG", restart_marker_blocks=7),
        "gray restarts": saved(image[..., 0], "JPEG", restart_marker_blocks=3),
        "progressive": saved(image, "JPEG", progressive=True, restart_marker_rows=4),
    }
    for form, file in forms.items():
        scan = file.index(b"\xff\xda")
        habits = {
            "no EOI": file[:-2],
            "half an EOI": file[:-1],
            "zeros for EOI": file[:-2] + bytes(500),
            "a trailer for EOI": file[:-2] + b"SEFH" + JUNK[:200],
            "a second image for EOI": file[:-2] + saved(scene(9, 9), "JPEG"),
            "junk before EOI": file[:-2] + JUNK[:20] + file[-2:],
            "much junk before EOI": file[:-2] + JUNK + file[-2:],
            "a false marker before EOI": file[:-2] + b"\xff\x55" + JUNK[:40] + file[-2:],
            "junk in the header": file.replace(b"\xff\xdb", JUNK[:7] + b"\xff\xdb", 1),
        }
        if b"\xff\xdd" in file[:scan]:
            habits["junk before each RST"] = file[:scan] + re.sub(
                rb"\xff[\xd0-\xd7]", lambda m: JUNK[m.start() % 999 :][:12] + m[0], file[scan:]
            )
        for habit, irregular in habits.items():
            yield f"{form} JPEG, {habit}", irregular, file
    file = saved(image, "JPEG", progressive=True)
    last = file.rindex(b"\xff\xda")
    yield "progressive JPEG, junk after a table", file[:last] + JUNK[:20] + file[last:], file
    for size in (6, 20):
        scans = rb"\xff\xda(?:[^\xff]|\xff\0)+"
        irregular = re.sub(scans, lambda m, size=size: m[0] + JUNK[:size], file)
        yield f"progressive JPEG, {size} stray bytes after each scan", irregular, file
    file = forms["progressive"]
    irregular = re.sub(rb"(?=\xff[\xd0-\xd7])", bytes(6), file)
    yield "progressive JPEG, zeros before each RST", irregular, file
    for form in ("baseline", "restarts"):
        file = saved(image, "JPEG", subsampling=0, restart_marker_blocks=7 * (form == "restarts"))
        low = patched(file, file.index(b"\xff\xc0") + 5, ">H", 192)
        yield f"{form} JPEG, rows below the image", low, saved(image[:192], "JPEG", subsampling=0)


def pngs():
    pixels = png.photo(20, 30)
    noisy = scene(240, 220)  # large enough for a GPU's inflater
    passes = b"".join(png.scanlines(pixels[y::dy, x::dx]) for x, y, dx, dy in ADAM7)
    forms = {"small": (pixels, png.scanlines(pixels)), "large": (noisy, png.scanlines(noisy))}
    text = png.chunk(b"tEXt", b"Title\0none")
    for form, (image, raw) in (forms | {"interlaced": (pixels, passes)}).items():

        def assemble(stream, image=image, form=form, **options):
            file = png.assemble(image, stream, **options)
            header = png.chunk(b"IHDR", file[16:28] + bytes([form == "interlaced"]))
            return png.SIGNATURE + header + file[33:]

        stream = zlib.compress(raw)
        file = assemble(stream)
        body, end = file[:-12], file[-12:]
        habits = {
            "no IEND": body,
            "half an IEND": file[:-5],
            "no last CRC": body[:-4],
            "cut in the Adler-32": body[:-6],
            "no Adler-32": assemble(stream[:-4]),
            "zeros for IEND": body + bytes(64),
            "junk for IEND": body + JUNK[:64],
            "cut in a late chunk": body + text[:-6],
            "a wrong ancillary CRC": assemble(stream, extra=text[:-4] + bytes(4)),
            "surplus rows": assemble(zlib.compress(raw + bytes(999))),
            "a late empty IDAT": body + text + png.chunk(b"IDAT") + end,
            "a late critical chunk": body + png.chunk(b"ABCD", b"x") + end,
        }
        for habit, irregular in habits.items():
            yield f"{form} PNG, {habit}", irregular, file


def gifs():
    file = saved(scene(45, 31), "GIF", duration=10)
    control = file.index(b"!\xf9\4")
    yield "GIF, no trailer", file[:-1], file
    yield "GIF, junk for its trailer", file[:-1] + b"junk", file
    yield "GIF, a zero for its trailer", file[:-1] + b"\0", file
    yield "GIF, no block terminator", file[:-2], file
    yield "GIF, cut in a late comment", file[:-1] + b"!\xfe\x20note", file
    yield "GIF, a zero between blocks", file[: control + 8] + b"\0" + file[control + 8 :], file


def webps():
    forms = {
        "lossy": saved(scene(45, 31), "WEBP"),
        "lossless": saved(scene(45, 31, 4), "WEBP", lossless=True),
        "lossy with alpha": saved(scene(45, 31, 4), "WEBP"),
    }
    for form, file in forms.items():
        for habit, size in {"8 too large": len(file), "too small": len(file) - 20, "0": 0}.items():
            yield f"{form} WebP, a RIFF size {habit}", patched(file, 4, "<I", size), file
    file = saved(scene(45, 31), "WEBP", xmp=b"<x/>" * 20)
    yield "WebP, cut in its XMP", file[:-30], file


def bmps():
    for mode in ("P", "RGB"):
        file = saved(Image.fromarray(scene(45, 31)).convert(mode), "BMP")
        yield f"{mode} BMP, no offset", patched(file, 10, "<I", 0), file


IRREGULAR = {
    name: (irregular, regular)
    for files in (jpegs, pngs, gifs, webps, bmps)
    for name, irregular, regular in files()
}
