"""A state folder on a small tmpfs, which another program fills to the last byte."""

import contextlib
import subprocess
from pathlib import Path

import pytest
from support import BUILD
from support.jobs import PNG, kill, state_of, submit
from support.service import HOLD, detail_of, encoded, noise, store, wait_for_holds


class Disk:
    """In a mount namespace of its own, which `program` enters to run the daemon."""

    def __init__(self, holder, folder):
        self.files = Path(f"/proc/{holder}/cwd")
        self.flags = ["--state-dir", folder / "disk/state"]
        self.program = folder / "fovead"
        enter = f"nsenter --target {holder} --user --mount --preserve-credentials"
        self.program.write_text(f'#!/bin/sh\nexec {enter} "{BUILD}/fovead" "$@"\n')
        self.program.chmod(0o700)

    def fill(self):
        with contextlib.suppress(OSError), open(self.files / "filler", "ab", buffering=0) as filler:
            while True:
                filler.write(bytes(1 << 20))


@pytest.fixture
def disk(tmp_path):
    (tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=32m tmpfs "$0" && cd "$0" && echo mounted && read -r _'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, tmp_path / "disk"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("needs user namespaces, to mount a tmpfs")
        yield Disk(holder.pid, tmp_path)


@pytest.fixture
def start(start_daemon, disk, gate):
    env = {"FOVEA_BACKEND": "cuda", "FOVEA_CUDA_MODULE": BUILD / "scripted-backend.so"}
    env |= {"SCRIPTED_GATE": gate, "FOVEA_LANES": 2, "FOVEA_DRAIN_TIMEOUT": 0}
    return lambda: start_daemon(*disk.flags, env=env, program=disk.program)


@pytest.mark.parametrize("restart", [None, "stop", "kill"])
def test_reading_canceling_and_deleting_work(start, disk, restart):
    daemon = start()
    urls = [store(daemon, encoded(noise(seed))) for seed in range(40)]
    jobs = [submit(daemon, HOLD) for _ in range(2)]
    wait_for_holds(daemon, 1)
    if restart:
        kill(daemon) if restart == "kill" else daemon.stop()
    disk.fill()
    if restart:
        daemon = start()
    disk.fill()
    for job in reversed(jobs):
        assert daemon.request("DELETE", job).status == 200
        assert state_of(daemon, job) == "canceled"
    assert daemon.post("invert", PNG).status == daemon.get(f"{urls[0]}/invert").status == 200
    assert "disk is full" in detail_of(
        daemon.request("POST", "/v1/images", encoded(noise(99))), 507
    )
    for url in urls + jobs:
        disk.fill()
        assert daemon.request("DELETE", url).status == 204
    assert not list((disk.files / "state/blobs").iterdir())
    (disk.files / "filler").unlink()
    assert daemon.get(store(daemon, PNG)).body == PNG


def test_a_first_start_serves_plain_requests(start, disk):
    disk.fill()
    daemon = start()
    assert daemon.post("invert", PNG).status == 200
    assert "was full" in detail_of(daemon.request("POST", "/v1/images", PNG), 503)
    daemon.stop()
    (disk.files / "filler").unlink()
    store(start(), PNG)
