"""Fixtures for every test folder. tests/support/daemon.py lists the variables that they heed."""

import contextlib
import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support import BUILD, ROOT, Daemon, servers  # noqa: E402

pytest_plugins = ["support.skips"]


@pytest.fixture(scope="session")
def fovea():
    """A daemon with the usual settings, which the tests of one worker share."""
    daemon = Daemon()
    yield daemon
    daemon.stop()


@pytest.fixture(scope="module")
def on_gpu(fovea):
    """A daemon with the CUDA back end, which runs on the shim where `fovea` has none."""
    if fovea.get("/v1/device").json()["backend"] == "cuda":
        yield fovea
        return
    daemon = Daemon("--backend", "cuda", env={"FOVEA_CUDA_MODULE": BUILD / "fovea-cuda-shim.so"})
    yield daemon
    daemon.stop()


@pytest.fixture
def start_daemon():
    """start_daemon(...) takes what Daemon does, and gives one of the test's own."""
    with contextlib.ExitStack() as stack:

        def start(*flags, **options):
            daemon = Daemon(*flags, **options)
            stack.callback(daemon.stop)
            return daemon

        yield start


@pytest.fixture(scope="session")
def shared_broker(tmp_path_factory):
    with servers.Broker(tmp_path_factory.mktemp("broker")) as broker:
        yield broker


@pytest.fixture(scope="session")
def shared_bucket(tmp_path_factory):
    with servers.Bucket(tmp_path_factory.mktemp("bucket")) as bucket:
        yield bucket


@pytest.fixture(scope="session")
def data_dir():
    """Public test pictures, which are not part of the repository."""
    path = Path(os.environ.get("FOVEA_DATA", ROOT.parent / "shared" / "data"))
    if not path.is_dir():
        pytest.skip(f"no test data at {path}; set FOVEA_DATA to its folder")
    return path


@pytest.fixture
def gate(tmp_path):
    """Jobs wait at the step HOLD until this file exists."""
    return tmp_path / "gate"


@pytest.fixture
def start_scripted(start_daemon, gate):
    """As start_daemon, on the back end of tests/server/scripted_backend.c."""
    module = BUILD / "scripted-backend.so"
    assert module.exists(), "build with -DFOVEA_TESTS=ON"
    settings = {"FOVEA_BACKEND": "cuda", "FOVEA_CUDA_MODULE": module, "FOVEA_THREADS": 2}
    return lambda *flags, **env: start_daemon(*flags, env=settings | {"SCRIPTED_GATE": gate} | env)
