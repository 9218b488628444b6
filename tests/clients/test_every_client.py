"""What each client promises, checked alike for all of them."""

import email.utils
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image
from support import BUILD
from support.clients import (
    CLIENTS,
    OCTAVE,
    PICTURE,
    QUICK_JVM,
    execute,
    names_in,
    need,
    pixels,
)
from support.service import noise

TOKEN = "the-clients-secret-token"
PYTHON = """
import sys, fovea
steps, patience, source, *outputs = sys.argv[1:]
client = fovea.Client(patience=float(patience))
for output in outputs:
    client.image(source).step(steps).save(output)
"""


@pytest.fixture(params=["c", "python", "java", "octave"])
def language(request):
    return request.param


@pytest.fixture
def drive(language, request):
    """Runs steps on a file, once for each output, in one process. Gives its standard error."""

    def command(steps, patience, source, outputs):
        if language == "octave":
            need("octave-cli")
            calls = (f"fovea.run('{steps}', '{source}', 'output', '{name}');" for name in outputs)
            return *OCTAVE, "--eval", f"fovea.server('patience', {patience}); {' '.join(calls)}"
        if language == "java":
            program = "java", *QUICK_JVM, "-cp", request.getfixturevalue("java_classes"), "Drive"
        else:
            program = (
                (BUILD / "drive-library",) if language == "c" else (sys.executable, "-c", PYTHON)
            )
        return *program, steps, patience, source, *outputs

    def run(url, *outputs, steps="invert", source="in.png", patience=60, status=0, **env):
        words = command(steps, patience, source, outputs or ["out.png"])
        env["PYTHONPATH"] = CLIENTS / "python"
        return execute(*words, url=url, env=env, status=status).stderr

    return run


def is_inverted(name="out.png"):
    return np.array_equal(pixels(name), 255 - PICTURE)


@pytest.fixture
def large():
    """Past the size up to which the daemon reads an upload that it has refused."""
    np.save("large.npy", noise(0, 2000, 2000))
    return "large.npy"


def test_the_extension_is_the_format_and_one_connection_serves_all(drive, start_relay, here):
    relay = start_relay(None, "chunked")
    outputs = {"a b.PNG": "PNG", "b.tif": "TIFF", "c.jpg": "JPEG", "d.webp": "WEBP"}
    drive(relay.url.removeprefix("http://") + "/", *outputs)
    assert {name: Image.open(name).format for name in outputs} == outputs
    assert is_inverted("a b.PNG") and is_inverted("b.tif")
    assert len(relay.posts) == 4 and len({port for _, port in relay.posts}) == 1
    assert names_in(here) == sorted(["in.png", *outputs])


def test_a_connection_that_the_daemon_has_closed_is_replaced(drive, start_relay):
    drive(start_relay("then close").url, "a.png", "b.png")
    assert is_inverted("b.png")


def test_an_interim_reply_is_passed_over(drive, start_relay):
    drive(start_relay("continue").url)
    assert is_inverted()


def test_the_token_is_sent_and_a_wrong_one_is_explained(drive, start_daemon, tmp_path, large):
    (tmp_path / "tokens").write_text(TOKEN)
    daemon = start_daemon("--token-file", tmp_path / "tokens")
    drive(daemon.url, FOVEA_TOKEN=TOKEN + "\r\n")
    assert is_inverted()
    detail = daemon.with_token("wrong").refusal(401, "invert", b"")["detail"]
    assert detail in drive(daemon.url, source=large, status=1, FOVEA_TOKEN="wrong")


@pytest.mark.parametrize("steps", ["gausian", "gaussian:sigma=2 px?#&%"])
def test_a_refusal_gives_the_daemons_detail_and_leaves_the_output(drive, fovea, here, large, steps):
    (here / "out.png").write_text("earlier")
    detail = fovea.refusal(400, steps.replace("%", "%25"), b"")["detail"]
    assert detail in drive(fovea.url, steps=steps, source=large, status=1)
    assert (here / "out.png").read_text() == "earlier"


def test_a_reply_that_breaks_off_leaves_no_half_file(drive, start_relay, here):
    relay = start_relay("half", "half")
    assert relay.url in drive(relay.url, status=1)
    assert names_in(here) == ["in.png"]


def test_retry_after_is_waited_out(drive, start_relay):
    past = email.utils.formatdate(time.time() - 5, usegmt=True)
    relay = start_relay((429, {"Retry-After": "1"}), (503, {"Retry-After": past}))
    drive(relay.url)
    assert is_inverted()
    (first, _), (second, _), _ = relay.posts
    assert second - first >= 1


@pytest.mark.parametrize("headers", [{"Retry-After": "30"}, {}])
def test_no_retry_past_the_patience_or_unasked(drive, start_relay, headers):
    relay = start_relay((503, headers))
    assert "The server answered 503" in drive(relay.url, patience=5, status=1)
    assert len(relay.posts) == 1


def test_an_absent_daemon_is_named(drive):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        message = drive(url, status=1)
    assert url in message and "FOVEA_URL" in message


def test_a_unix_socket(drive, language, start_daemon, tmp_path_factory):
    daemon = start_daemon("--listen", f"unix:{tmp_path_factory.mktemp('s') / 'socket'}")
    if language == "octave":
        assert "cannot use a Unix socket" in drive(daemon.address, status=1)
    else:
        drive(daemon.address)
        assert is_inverted()


@pytest.fixture(scope="module")
def trust(tmp_path_factory):
    """A folder with a certificate for localhost: cert.pem, key.pem, and store.p12 for Java."""
    need("keytool")
    folder = tmp_path_factory.mktemp("tls")
    script = """
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost \
            -addext subjectAltName=DNS:localhost -keyout key.pem -out cert.pem
        keytool -importcert -noprompt -file cert.pem -keystore store.p12 -storepass public
    """
    subprocess.run(["sh", "-ec", script], cwd=folder, capture_output=True, check=True)
    return folder


@pytest.fixture
def start_secure(start_daemon, trust):
    """Gives the port of a daemon with TLS, and the variables that make a client trust it."""

    def start(*flags):
        files = "--tls-cert", trust / "cert.pem", "--tls-key", trust / "key.pem"
        store = "-Djavax.net.ssl.trustStore"
        env = {
            "SSL_CERT_FILE": trust / "cert.pem",
            "JAVA_TOOL_OPTIONS": f"{store}={trust}/store.p12 {store}Password=public "
            + " ".join(QUICK_JVM),
        }
        return start_daemon(*files, *flags).address.rpartition(":")[2], env

    return start


def test_tls_checks_the_certificates_name(drive, start_secure):
    port, env = start_secure()
    drive(f"https://127.0.0.1:{port}", status=1, **env)
    drive(f"https://localhost:{port}", **env)
    assert is_inverted()


def test_a_refusal_during_an_upload_is_read_through_tls(drive, start_secure, fovea, large):
    port, env = start_secure()
    message = drive(f"https://localhost:{port}", steps="gausian", source=large, status=1, **env)
    assert fovea.refusal(400, "gausian", b"")["detail"] in message
