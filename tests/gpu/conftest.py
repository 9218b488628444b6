"""The module under test: the real one where the daemon has a GPU, and else the shim."""

import os

import pytest
from support.daemon import BUILD
from support.programs import run_program


@pytest.fixture
def module(fovea):
    on_gpu = fovea.get("/v1/device").json()["backend"] == "cuda"
    on_shim = not on_gpu or os.environ.get("FOVEA_TEST_BACKEND") == "shim"
    return BUILD / ("fovea-cuda-shim.so" if on_shim else "fovea-cuda.so")


@pytest.fixture
def decoders(module, tmp_path):
    """For each file, the decoders that take it. They are also held to the same pixels."""

    def run(files):
        for index, file in enumerate(files):
            (tmp_path / f"{index:03}").write_bytes(file)
        done = run_program("check-fast-paths", module, *sorted(tmp_path.iterdir()))
        assert done.returncode == 0, done.stdout
        return done.stdout.splitlines()

    return run
