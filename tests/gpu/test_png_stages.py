"""The GPU inflates ordinary files itself. The host's right answer would hide a refusal."""

import json

import pytest
from support import png
from support.png_streams import STYLES, accepted_share, patchwork
from support.programs import run_program

PIXELS = patchwork(400, 333)


@pytest.fixture
def trace(module, tmp_path):
    def run(file):
        (tmp_path / "in.png").write_bytes(file)
        done = run_program("trace-png", module, 1, tmp_path / "in.png")
        assert done.returncode == 0, done.stdout
        return json.loads(done.stdout)

    return run


@pytest.mark.parametrize("style", STYLES)
def test_the_gpu_inflates_what_zlib_writes(trace, style):
    assert trace(png.assemble(PIXELS, STYLES[style](png.scanlines(PIXELS))))["accepted"]


def test_the_gpu_inflates_our_own_replies(trace, fovea):
    assert trace(fovea.post("convert", PIXELS, format="png").body)["accepted"]


def test_the_gpu_leaves_surplus_rows_to_the_host(trace):
    outcome = trace(png.assemble(PIXELS, png.deflate(png.scanlines(PIXELS) + bytes(10))))
    assert outcome["inflate"] > 0
    assert not outcome["accepted"]


def test_the_gpu_agrees_with_zlib_on_mutated_streams(module):
    assert accepted_share(module, 20) > 0.95
