"""scripts/check-includes lets includes run down the layers, and no other way."""

import subprocess

import pytest
from support import ROOT


@pytest.mark.parametrize(
    ("file", "header", "allowed"),
    [
        ("server/main.c", '"ops/op.h"', True),
        ("server/service/device.c", '"cpu/runtime/cpu.h"', True),
        ("server/http/http.c", "<microhttpd.h>", True),
        ("gpu/fft/plans.cu", "<cufft.h>", True),
        ("codec/png/read.c", '"core/base.h"', True),
        ("core/exec.c", '"ops/op.h"', False),
        ("core/exec.c", "<server/common/log.h>", False),
        ("ops/blur.c", '"codec/codec.h"', False),
        ("ops/blur.c", '"ops/../cpu/cpu.h"', False),
        ("gpu/kernels/box.cu", '"cpu/runtime/cpu.h"', False),
        ("server/main.c", '"cpu/runtime/tiles.h"', False),
        ("server/stages/image_job.c", "<microhttpd.h>", False),
        ("codec/jpeg.c", "<nvjpeg.h>", False),
    ],
)
def test_an_include_is_judged_by_its_direction(tmp_path, file, header, allowed):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f"#include {header}\n")
    result = subprocess.run(
        [ROOT / "scripts/check-includes", tmp_path], capture_output=True, text=True, check=False
    )
    assert result.returncode == (0 if allowed else 1), result.stderr
    assert (f"{file}:1:" in result.stdout) != allowed
