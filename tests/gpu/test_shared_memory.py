"""The largest windows that the steps take fit in a T4's 64 KiB of shared memory."""

import numpy as np
import pytest
from support.daemon import BUILD, Daemon

RANDOM = np.random.default_rng(1)
IMAGES = {
    "bytes": RANDOM.integers(0, 256, (6, 7, 3), np.uint8),
    "floats": RANDOM.random((6, 7, 4), np.float32),
}
STEPS = [
    "box:radius=16",
    "box:radius=2000",
    "gaussian:sigma=7.7",
    "gaussian:sigma=100",
    "percentile:radius=50,percent=20",
    "erode:radius=250",
    "erode:radius=250,shape=disk",
    "bilateral:radius=50,sigma=16",
    "nlmeans:radius=15,patch=5,h=0.3",
]


@pytest.fixture(scope="module")
def t4():
    module = BUILD / "fovea-cuda-shim.so"
    daemon = Daemon("--backend", "cuda", "--cuda-module", module, env={"FOVEA_SHIM_MODEL": "T4"})
    assert "sm_75" in daemon.wait_for_log("back end cuda.*")[0]
    yield daemon
    daemon.stop()


@pytest.mark.parametrize("image", IMAGES)
@pytest.mark.parametrize("step", STEPS)
def test_a_t4_gives_what_the_usual_back_end_does(t4, fovea, step, image):
    found, wanted = (daemon.array(step, IMAGES[image], depth=32) for daemon in (t4, fovea))
    np.testing.assert_allclose(found, wanted, atol=1e-4)


def test_a_t4_takes_fewer_of_a_volumes_long_columns_at_once(t4, fovea):
    volume, psf = RANDOM.random((3, 1100, 8), np.float32), {"psf": np.ones((3, 3, 3), np.float32)}
    steps = "deconvolve:method=lucy,iterations=1"
    found, wanted = (daemon.array(steps, volume, psf, axes="zyx") for daemon in (t4, fovea))
    np.testing.assert_allclose(found, wanted, atol=1e-4)
