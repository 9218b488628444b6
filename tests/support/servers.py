"""The real servers of a fleet or a site, on free loopback ports. A test skips where one is missing.

$FOVEA_TEST_BROKER  the broker's program (default: redis-server, else valkey-server)
"""

import contextlib
import functools
import itertools
import json
import os
import random
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

from .client import Client
from .daemon import BUILD, PATIENCE, ROOT


def find_program(*names):
    path = next(filter(None, (shutil.which(name, path=search_path()) for name in names)), None)
    return path or pytest.skip(f"needs {' or '.join(names)}; scripts/test says how to get it")


def search_path():
    return os.pathsep.join([os.environ["PATH"], "/usr/sbin", str(ROOT / ".servers/bin")])


def make_certificate(certificate, key):
    """A self-signed one for localhost."""
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    files = ["-out", certificate, "-keyout", key]
    subprocess.run([*command.split(), *names, *files], check=True, capture_output=True)


def free_port():
    """Below the ports that the kernel gives to clients, so that it stays free over a restart."""
    while True:
        port = random.SystemRandom().randrange(10000, 32000)
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


@functools.cache
def is_built_with(library):
    """A build that lacks a library has the message that says so."""
    return f"needs {library}".encode() not in (BUILD / "fovead").read_bytes()


def skip_unless_built_with(library):
    if not is_built_with(library):
        pytest.skip(f"needs a build with {library.rstrip(',')}")


class Server:
    def __init__(self, folder, command, env=None):
        self.folder, self._command, self._env = folder, list(map(str, command)), env or {}
        self.start()

    def start(self):
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                self._command,
                cwd=self.folder,
                env=os.environ | self._env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        deadline = time.monotonic() + PATIENCE
        while not self._is_ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                pytest.fail(f"{self._command[0]} did not start:\n{self.log()[-3000:]}")
            time.sleep(0.02)

    def _is_ready(self):
        with contextlib.suppress(OSError):
            return self.answers()
        return False

    def answers(self):
        raise NotImplementedError

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


class Broker(Server):
    """With config/valkey.conf, and then `options`."""

    def __init__(self, folder, *options, program=None):
        names = [program or os.environ.get("FOVEA_TEST_BROKER")]
        program = find_program(*(names if names[0] else ["redis-server", "valkey-server"]))
        self._cli = find_program("redis-cli", "valkey-cli")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        skip_unless_built_with("hiredis,")
        self._databases = itertools.count(1)
        ours = ["--port", self.port, "--databases", 256]
        super().__init__(folder, [program, ROOT / "config/valkey.conf", *ours, *options])

    def answers(self):
        with socket.create_connection(("127.0.0.1", self.port), PATIENCE) as sock:
            sock.sendall(b"PING\r\n")
            return sock.recv(100).startswith((b"+PONG", b"-NOAUTH"))

    def unused_url(self):
        return f"{self.url}/{next(self._databases)}"

    def ask(self, *words):
        command = [self._cli, "-h", "127.0.0.1", "-p", self.port, "--json", *words]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
        return done.stdout if words[0] == "INFO" else json.loads(done.stdout)

    def keys(self, pattern="*"):
        return set(self.ask("KEYS", f"fovea:{pattern}"))


class Bucket(Server):
    """SeaweedFS, which checks signatures. It is told to send no telemetry."""

    ACCESS_KEY, SECRET_KEY = "fovea-test", "s3cret/of+the/bucket"

    def __init__(self, folder):
        program = find_program("weed")
        skip_unless_built_with("libcurl")
        keys = {"accessKey": self.ACCESS_KEY, "secretKey": self.SECRET_KEY}
        identity = {"name": "fovea", "credentials": [keys], "actions": ["Admin", "Read", "Write"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self.key_file = folder / "key"
        self.key_file.write_text(f"{self.ACCESS_KEY}:{self.SECRET_KEY}\n")
        parts = ("master", "volume", "filer", "s3")
        ports = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
        self.url = f"http://127.0.0.1:{ports['s3.port']}/fovea"
        self._ports = ports.values()
        self._prefixes = itertools.count(1)
        options = ports | {
            "dir": folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.electionTimeout": "500ms",
            "master.raftHashicorp": "true",
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 16,
            "volume.minFreeSpace": 0,
            "s3": "true",
            "s3.config": "s3.json",
            "s3.iam": "false",
            "s3.port.iceberg": 0,
            "s3.localSocket": "s3.sock",
            "filer.localSocket": "filer.sock",
        }
        flags = [f"-{name}={value}" for name, value in options.items()]
        env = {"AWS_EC2_METADATA_DISABLED": "true", "WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}
        super().__init__(folder, [program, "server", *flags], env)

    def _curl(self, *arguments):
        signing = [
            "--aws-sigv4",
            "aws:amz:us-east-1:s3",
            "-H",
            "x-amz-content-sha256: UNSIGNED-PAYLOAD",
        ]
        user = f"{self.ACCESS_KEY}:{self.SECRET_KEY}"
        command = ["curl", "-sf", "--noproxy", "*", "-m", "60", "-u", user, *signing, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def answers(self):
        time.sleep(0.2)
        self._curl("-X", "PUT", self.url)
        # The first upload can slip in before the 15 s in which it holds all others up.
        uploads = (self._curl("-X", "PUT", "-d", "ready", f"{self.url}/ready") for _ in range(2))
        return all(upload.returncode == 0 for upload in uploads)

    def kill(self):
        super().kill()
        for port in self._ports:
            for leftover in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                leftover.unlink()

    def unused_settings(self):
        url = f"{self.url}/{next(self._prefixes)}"
        return {"FOVEA_BLOBS": url, "FOVEA_BLOBS_KEY_FILE": self.key_file, "no_proxy": "*"}

    def files(self, url):
        prefix = url.removeprefix(f"{self.url}/")
        listing = self._curl(f"{self.url}?list-type=2")
        assert listing.returncode == 0
        return re.findall(f"<Key>{prefix}/(.*?)</Key>", listing.stdout)

    def put(self, url, data="anything"):
        assert self._curl("-X", "PUT", "--data-binary", data, url).returncode == 0

    def delete(self, url):
        assert self._curl("-X", "DELETE", url).returncode == 0


class Balancer(Server):
    """config/haproxy.cfg, in front of three addresses."""

    def __init__(self, folder, addresses):
        self.client = Client(f"127.0.0.1:{free_port()}", PATIENCE)
        env = {f"FOVEA_NODE{number}": address for number, address in enumerate(addresses, 1)}
        command = [find_program("haproxy"), "-db", "-f", ROOT / "config/haproxy.cfg"]
        super().__init__(folder, command, env | {"FOVEA_FRONT": self.client.address})

    def answers(self):
        return self.client.get("/readyz").status == 200


class Nginx(Server):
    """With this text in its http block, and a free port in place of 8080."""

    def __init__(self, folder, config):
        self.client = Client(f"127.0.0.1:{free_port()}", PATIENCE)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        own = "".join(f"{kind}_temp_path nginx-temp;" for kind in kinds)
        config = config.replace("listen 8080", f"listen {self.client.address}")
        (folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\n"
            f"http {{ access_log off; {own}\n{config}\n}}"
        )
        super().__init__(folder, [find_program("nginx"), "-p", folder, "-c", "nginx.conf"])

    def answers(self):
        return self.client.get("/").status > 0
