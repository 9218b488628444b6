"""The module under test: the real one where the daemon has a GPU, and else the shim."""

import os

import pytest
from support.daemon import BUILD


@pytest.fixture
def module(fovea):
    on_gpu = fovea.get("/v1/device").json()["backend"] == "cuda"
    on_shim = not on_gpu or os.environ.get("FOVEA_TEST_BACKEND") == "shim"
    return BUILD / ("fovea-cuda-shim.so" if on_shim else "fovea-cuda.so")
