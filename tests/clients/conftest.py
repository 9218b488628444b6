import contextlib
from pathlib import Path

import pytest
from PIL import Image
from support import BUILD
from support.clients import CLIENTS, PICTURE, compile_java
from support.relay import Relay


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """The working directory, which holds in.png. No test sees the user's own daemon."""
    monkeypatch.delenv("FOVEA_URL", raising=False)
    monkeypatch.delenv("FOVEA_TOKEN", raising=False)
    folder = tmp_path / "work"
    folder.mkdir()
    monkeypatch.chdir(folder)
    Image.fromarray(PICTURE).save("in.png")
    return folder


@pytest.fixture
def start_relay(fovea):
    with contextlib.ExitStack() as stack:

        def start(*script):
            relay = Relay(fovea, *script)
            stack.callback(relay.stop)
            return relay

        yield start


@pytest.fixture
def holding(start_daemon, tmp_path):
    """A daemon whose jobs never get past the step HOLD."""
    settings = {"FOVEA_BACKEND": "cuda", "FOVEA_CUDA_MODULE": BUILD / "scripted-backend.so"}
    return start_daemon(env=settings | {"SCRIPTED_GATE": tmp_path / "gate"})


@pytest.fixture(scope="session")
def java_classes(tmp_path_factory):
    """The Java client and the tests' programs, built with plain javac."""
    folder = tmp_path_factory.mktemp("classes")
    sources = [*CLIENTS.glob("java/src/main/java/fovea/**/*.java")]
    compile_java(folder, *sources, *Path(__file__).parent.glob("*.java"))
    return folder
