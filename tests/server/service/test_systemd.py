"""The units, and the daemon's side of systemd's protocols."""

import contextlib
import re
import shlex
import shutil
import socket
import subprocess

import pytest
from support import BUILD, PATIENCE, ROOT, Client
from support.daemon import environment
from support.service import Pending, encoded, noise

needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")


@contextlib.contextmanager
def activated(listener, state_dir):
    """The daemon, with the socket as its descriptor 3."""
    script = 'exec 3<&0 </dev/null; LISTEN_PID=$$ LISTEN_FDS=1 exec "$0"'
    command = ["sh", "-c", script, BUILD / "fovead"]
    with subprocess.Popen(
        command, stdin=listener, env=environment({"FOVEA_STATE_DIR": state_dir})
    ) as process:
        try:
            yield
        finally:
            process.terminate()
    assert process.returncode == 0


def test_a_client_waits_out_a_restart_on_an_inherited_socket(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = Client(f"127.0.0.1:{listener.getsockname()[1]}", PATIENCE)
        with activated(listener, tmp_path):
            assert client.get("/readyz").status == 200
        between = Pending(client, "invert", encoded(noise()))
        with activated(listener, tmp_path):
            assert between.reply().status == 200


def test_it_reports_readiness_life_and_its_end(start_daemon, tmp_path_factory):
    path = tmp_path_factory.mktemp("s") / "notify"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(path))
        manager.settimeout(PATIENCE)
        daemon = start_daemon(env={"NOTIFY_SOCKET": path, "WATCHDOG_USEC": 200_000})
        assert manager.recv(200).startswith(b"READY=1\n")
        assert manager.recv(200) == manager.recv(200) == b"WATCHDOG=1"
        daemon.terminate()
        while (message := manager.recv(200)) == b"WATCHDOG=1":
            pass
        assert message == b"STOPPING=1"


def test_every_gpu_gets_its_device_node(tmp_path):
    for bus, minor in [("0000:18:00.0", 2), ("0000:2a:00.0", 0), ("0001:db:00.0", 11)]:
        (tmp_path / bus).mkdir()
        text = f"Model: \t\t NVIDIA L4\nBus Location: \t {bus}\nDevice Minor: \t {minor}\n"
        (tmp_path / bus / "information").write_text(text)
    unit = (ROOT / "systemd/fovead-nvidia.service").read_text()
    unit = unit.replace("/proc/driver/nvidia/gpus", str(tmp_path))
    commands = re.findall(r"ExecStart=-(.*)", unit.replace("/usr/bin/nvidia-modprobe", "echo"))
    calls = "".join(subprocess.check_output(shlex.split(line), text=True) for line in commands)
    assert calls.splitlines() == ["-c 255", "-c 2", "-c 0", "-c 11", "-u -c 0"]


@needs_systemd
def test_the_units_verify(tmp_path):
    for unit in (ROOT / "systemd").iterdir():
        text = unit.read_text().replace("/usr/local/bin", str(BUILD))
        (tmp_path / unit.name).write_text(text)
    command = ["systemd-analyze", "verify", *tmp_path.iterdir()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "fovead" not in done.stderr


@needs_systemd
def test_the_service_is_hardened():
    command = ["systemd-analyze", "security", "--offline=true", "--threshold=25"]
    subprocess.run([*command, ROOT / "systemd/fovead.service"], capture_output=True, check=True)
