"""A short, seeded run of each fuzzer. $FOVEA_FUZZ_RUNS makes it longer."""

import gzip
import os
import struct

import numpy as np
import pytest
from PIL import Image
from support import BUILD, npy_bytes
from support.files import bmp, saved, scene, tiff
from support.heif import heic
from support.irregular import IRREGULAR
from support.programs import run_program
from support.tiff_segments import segmented

PICTURE = Image.fromarray(scene(19, 11))


def jpeg_seeds():
    exif = Image.Exif()
    exif.update({0x112: 6, 0x11A: 72.0, 0x11B: 72.0, 0x13B: "Ann", 0x8298: "Her notice"})
    xmp = b"<rdf:RDF dc:creator='A&#110;n'><dc:rights><rdf:li>&amp;</rdf:li></dc:rights></rdf:RDF>"
    return [
        saved(PICTURE, "JPEG", exif=exif, icc_profile=b"a profile"),
        saved(PICTURE, "JPEG", xmp=xmp, optimize=True, subsampling=0, restart_marker_blocks=2),
        saved(PICTURE.convert("L"), "JPEG"),
        saved(PICTURE, "JPEG", progressive=True, quality=98),
        saved(PICTURE.convert("L"), "JPEG", progressive=True, restart_marker_blocks=2),
    ]


def png_seeds():
    frames = [PICTURE.rotate(angle).convert("RGBA") for angle in (30, 60)]
    return [
        *[saved(PICTURE.convert(mode), "PNG") for mode in ["1", "LA"]],
        saved(PICTURE, "PNG", transparency=(1, 2, 3), icc_profile=b"a profile", dpi=(72, 72)),
        saved(PICTURE.quantize(9), "PNG", transparency=b"\0\7"),
        saved(PICTURE.convert("L"), "PNG", transparency=9),
        IRREGULAR["interlaced PNG, no IEND"][1],
        saved(frames[0], "PNG", save_all=True, append_images=frames[::-1], blend=1),
    ]


def array_seeds():
    texts = [
        "A title\r\n\r\nt,v\r\ns,V\r\n0,1.5e-3\r\n1,-inf\r\n# note\r\n2,#N/A\r\n",
        'day;v\n"a ""b""\nc";1.234,5\nd;\N{MINUS SIGN}0,25\n',
        "v\t1\t2.5\t3e38\n",
        "1,5\n2,05\n",
        " 1  2\n 3  1e-44\n",
        '{"t": "a\\"]", "values": [1, null, -2.5]}',
        "[[1, 2], [3, 4]]",
        '[{"t": 0, "v": 1}, {"v": 2}]',
    ]
    # The length picks the options.
    return [texts[0].encode("utf-16"), *[(t + "\n" * n).encode() for t in texts for n in range(5)]]


def file_seeds():
    array = np.asarray(PICTURE)
    modes = {
        "PNG": ["P", "RGBA"],
        "JPEG": ["RGB", "CMYK"],
        "TIFF": ["1", "P", "PA", "CMYK", "YCbCr", "LAB", "F"],
        "BMP": ["1", "P", "RGB"],
        "PPM": ["1", "RGB", "F"],
    }
    pages = {"save_all": True, "append_images": [PICTURE.rotate(30)]}
    return [
        *[saved(PICTURE.convert(mode), kind) for kind in modes for mode in modes[kind]],
        *[saved(PICTURE, kind, **pages) for kind in ["PNG", "TIFF", "GIF", "WEBP", "AVIF"]],
        heic(array[:15, :13], orientation=5),
        heic(np.zeros((140, 150, 3), "u1"), quality=9, chroma=420, tile_size=144),
        *[npy_bytes(array.astype(dtype, order="F")) for dtype in ["u1", ">f2", "c16"]],
        jpeg_seeds()[0],
        jpeg_seeds()[1][:-2] + bytes(range(1, 40)),
        saved(PICTURE, "JPEG", progressive=True)[:-2],
        tiff(array, ome=True, metadata={"PhysicalSizeX": 2, "PhysicalSizeY": 2}),
        tiff(array, imagej=True, metadata={"unit": "nm", "spacing": 2}),
        tiff(scene(5, 4, 6), photometric="separated", planarconfig="contig", extrasamples=[1, 0]),
        tiff(array.transpose(2, 0, 1), photometric="rgb", tile=(16, 16), bigtiff=True),
        tiff(array, compression="zlib", rowsperstrip=4),
        segmented(array, "lzw", rows=4, predictor=2, order=">"),
        segmented(array.astype("f4"), "lzw", tile=(16, 16), planar=True, predictor=3),
        bmp(4, 3, 8, b"\4\7\0\0\0\3\1\2\3\0\0\0\0\2\2\0\1\5\0\1", 1, bytes(range(64))),
        bmp(1, 1, 16, bytes(4), 3, struct.pack("<3I", 0xF800, 0x7E0, 31)),
        b"P1 2 2 1 0 0 1",
        b"P3 # plain\n1 1 999 1 2 3",
    ]


def graph_seeds():
    edges = "".join(f"{i} {i * 7 % 9 + 1} {i / 7}\n" for i in range(1, 10))
    texts = [
        "# a comment\r\n" + "1\t9007199254740992\r\n22\t333\r\n" * 4,
        "A title;;\nTarget;Source;Weight\n" + edges.replace(" ", ";").replace(".", ","),
        ',from,to\n0,"1",2.0\n1,2,3e0',
        '"from" "to"\n"1" 2 3\n',
        "# u, v, Length (km)\n1,2,3\n",
        "name\tsource id\ttarget id\n5 A St\t1\t2\n# note\n{B}\t2\t3\n",
        "1 2 {'weight': 2.5}\n2 3 {}\n",
        "%%MatrixMarket matrix coordinate real symmetric\n%\n9 9 9\n" + edges,
        "c roads\np sp 9 9\n" + "".join("a " + line for line in edges.splitlines(True)),
        "p edge 3 2\ne 1 2\nn 1 5\ne 2 3\n",
    ]
    return [*map(str.encode, texts), edges.encode("utf-16"), gzip.compress(edges.encode(), mtime=0)]


@pytest.mark.parametrize(
    ("name", "seeds", "runs"),
    [
        ("arrays", array_seeds, 20000),
        ("files", file_seeds, 30000),
        ("graphs", graph_seeds, 10000),
        ("png", png_seeds, 30000),
        ("scans", jpeg_seeds, 15000),
    ],
)
def test_fuzzer_finds_nothing(name, seeds, runs, tmp_path):
    if not (BUILD / f"fuzz-{name}").exists():
        pytest.skip("the fuzzers need a build of their own: scripts/test fuzz")
    for i, seed in enumerate(seeds()):
        (tmp_path / f"seed-{i}").write_bytes(seed)
    runs = os.environ.get("FOVEA_FUZZ_RUNS", runs)
    options = ["-seed=1", f"-runs={runs}", "-timeout=25", f"-artifact_prefix={BUILD}/"]
    finished = run_program(f"fuzz-{name}", *options, tmp_path)
    assert finished.returncode == 0, finished.stdout[-6000:]
    assert f"Done {runs} runs" in finished.stdout
