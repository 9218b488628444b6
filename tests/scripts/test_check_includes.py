"""scripts/check-includes lets includes run down the layers, and no other way."""

import subprocess

import pytest
from support import ROOT


def check(root, file, header):
    (root / file).parent.mkdir(parents=True)
    (root / file).write_text(f"#include {header}\n")
    return subprocess.run(
        [ROOT / "scripts/check-includes", root], capture_output=True, text=True, check=False
    )


def test_a_new_folder_of_the_server_must_be_ranked(tmp_path):
    result = check(tmp_path, "server/new/new.c", '"core/base.h"')
    assert result.returncode == 1
    assert "server/new: " in result.stdout


@pytest.mark.parametrize(
    ("file", "header", "allowed"),
    [
        ("server/main.c", '"ops/op.h"', True),
        ("server/service/device.c", '"cpu/runtime/cpu.h"', True),
        ("server/http/http.c", "<microhttpd.h>", True),
        ("gpu/map/nvrtc.cu", "<nvrtc.h>", True),
        ("codec/png/read.c", '"core/base.h"', True),
        ("graph/run.c", '"backend/primitives.h"', True),
        ("server/http/run.c", '"server/common/log.h"', True),
        ("core/exec.c", '"ops/op.h"', False),
        ("core/exec.c", '"backend/backend.h"', False),
        ("core/exec.c", "<backend/backend.h>", False),
        ("backend/fold.c", '"graph/graph.h"', False),
        ("server/store/fleet/store.c", '"server/stages/job.h"', False),
        ("server/queue/runner.c", '"server/serve.h"', False),
        ("core/exec.c", "<server/common/log.h>", False),
        ("ops/blur.c", '"codec/codec.h"', False),
        ("ops/blur.c", '"ops/../cpu/cpu.h"', False),
        ("gpu/kernels/box.cu", '"cpu/runtime/cpu.h"', False),
        ("server/main.c", '"cpu/runtime/tiles.h"', False),
        ("server/stages/image_job.c", "<microhttpd.h>", False),
        ("codec/jpeg.c", "<nvrtc.h>", False),
    ],
)
def test_an_include_is_judged_by_its_direction(tmp_path, file, header, allowed):
    result = check(tmp_path, file, header)
    assert result.returncode == (0 if allowed else 1), result.stderr
    assert (f"{file}:1:" in result.stdout) != allowed
