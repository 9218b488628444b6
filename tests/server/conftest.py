import pytest
from support import BUILD


@pytest.fixture
def gate(tmp_path):
    """Jobs wait at the step HOLD until this file exists."""
    return tmp_path / "gate"


@pytest.fixture
def start_scripted(start_daemon, gate):
    """As start_daemon, on the back end of scripted_backend.c."""
    module = BUILD / "scripted-backend.so"
    assert module.exists(), "build with -DFOVEA_TESTS=ON"
    settings = {"FOVEA_BACKEND": "cuda", "FOVEA_CUDA_MODULE": module, "FOVEA_THREADS": 2}
    return lambda *flags, **env: start_daemon(*flags, env=settings | {"SCRIPTED_GATE": gate} | env)
