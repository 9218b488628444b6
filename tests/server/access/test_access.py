"""Tokens, rates, fair shares, browsers' origins and TLS."""

import signal
import ssl

import numpy as np
import pytest
from support.servers import make_certificate
from support.service import (
    HOLD,
    Pending,
    detail_of,
    encoded,
    head,
    noise,
    pixels_of,
    read_reply,
    run_fovead,
    state_of,
    wait_for_holds,
    wait_for_jobs,
    wait_until,
)

PNG = encoded(noise())
ALICE, BOB = "alices-long-secret-token", "bobs-long-secret-token"


@pytest.fixture
def tokens(tmp_path):
    file = tmp_path / "tokens"
    file.write_bytes(f"\ufeff{ALICE} name=alice\r\n\r\n# a comment\r\n  {BOB}\t# Bob's".encode())
    return file


def test_all_but_the_probes_need_a_token(start_daemon, tokens):
    daemon = start_daemon("--token-file", tokens)
    assert daemon.get("/healthz").status == daemon.get("/readyz").status == 200
    for path in ("/", "/v1/ops", "/v1/device", "/metrics"):
        assert daemon.get(path).headers["WWW-Authenticate"].startswith("Bearer")
    assert "Authorization" in daemon.refusal(401, "invert", PNG)["detail"]
    for wrong in (ALICE[:-1], ALICE + "x", ALICE.upper(), "", "#", "name=alice"):
        daemon.with_token(wrong).refusal(401, "invert", PNG)
    for token in (ALICE, BOB):
        assert daemon.with_token(token).post("invert", PNG).status == 200
    daemon.stop()
    assert "client=alice" in daemon.log_tail()
    assert "secret" not in daemon.log_tail().lower()


def test_sighup_reloads_the_tokens_unless_the_file_is_bad(start_daemon, tokens):
    daemon = start_daemon("--token-file", tokens)
    tokens.write_text(f"{BOB}\nthe-newcomers-secret\n")
    daemon.process.send_signal(signal.SIGHUP)
    daemon.wait_for_log("reloaded")
    tokens.write_text(f"{ALICE} secret-slip\n")
    daemon.process.send_signal(signal.SIGHUP)
    daemon.wait_for_log("keeping the old tokens: .*tokens:1:")
    for token, status in [(ALICE, 401), (BOB, 200), ("the-newcomers-secret", 200)]:
        assert daemon.with_token(token).get("/v1/ops").status == status
    assert "secret" not in daemon.log_tail()


@pytest.mark.parametrize("line", [" name=the_token_was_left_out rate=5", "rate=5"])
def test_a_line_without_its_token_is_refused(tokens, line):
    tokens.write_text(line)
    done = run_fovead("--token-file", tokens)
    assert (done.returncode, "tokens:1: expected a token" in done.stderr) == (2, True)


def test_an_empty_token_file_lets_nobody_in(start_daemon, tokens):
    tokens.write_text("")
    assert start_daemon("--token-file", tokens).get("/v1/ops").status == 401


def test_each_token_has_its_own_rate(start_daemon, tokens):
    alices = f"{ALICE} name=a rate=0.01\nalices-next-long-token name=a\n"
    tokens.write_text(f"{alices}{BOB} rate=0\nthe-third-clients-token\n")
    daemon = start_daemon("--token-file", tokens, "--rate", 2)
    alice, bob, third = map(daemon.with_token, (ALICE, BOB, "the-third-clients-token"))
    assert alice.get("/").status == 200
    refused = alice.get("/")
    assert "rate is 0.01" in detail_of(refused, 429)
    assert 50 < int(refused.headers["Retry-After"]) <= 100
    assert {bob.get("/").status for _ in range(20)} == {200}
    assert third.get("/").status == third.get("/").status == 200
    wait_until(lambda: third.get("/").status == 429)
    wait_until(lambda: third.get("/").status == 200)


def test_one_client_can_neither_fill_the_queue_nor_keep_another_behind_it(
    start_scripted, tokens, gate
):
    daemon = start_scripted("--token-file", tokens, "--lanes", 1, "--max-queue", 11)
    alice, bob = daemon.with_token(ALICE), daemon.with_token(BOB)
    first = Pending(alice, HOLD, PNG)
    wait_for_holds(daemon, 1)
    backlog = []
    for count in range(2, 10):
        backlog.append(Pending(alice, HOLD, PNG))
        wait_for_jobs(bob, count)
    alice.refusal(503, "invert", PNG)
    newcomer = Pending(bob, "invert", PNG)
    wait_until(lambda: b"\nfovea_queue_depth 9\n" in bob.get("/metrics").body)
    assert state_of(bob)["jobs"] == 10
    first.hang_up()
    assert newcomer.reply().status == 200
    gate.touch()
    assert all(pending.reply().status == 200 for pending in backlog)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "LOCALHOST:8420"}, 200),
        ({"Host": "127.0.0.1:8420"}, 200),
        ({"Host": "[::1]:8420"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Host": "localhost:8420", "Origin": "http://localhost:8420"}, 200),
        ({"Host": "localhost:8420", "Origin": "http://localhost:3000"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        ({"Sec-Fetch-Site": "none"}, 200),
    ],
)
def test_without_tokens_foreign_pages_are_kept_out(fovea, headers, status):
    reply = fovea.request("GET", "/v1/ops", headers=headers)
    assert reply.status == status
    assert "Access-Control-Allow-Origin" not in reply.headers
    assert fovea.request("GET", "/healthz", headers=headers).status == 200


def test_listed_hosts_and_origins(start_daemon):
    daemon = start_daemon("--allowed-host", "a.example", "--cors-origin", "https://App.example/")
    page = {"Host": "a.example:1", "Origin": "https://app.example"}
    for steps, status in [("invert", 200), ("nonsense", 400)]:
        reply = daemon.request("POST", f"/v1/run/{steps}", PNG, page)
        assert (reply.status, reply.headers["Vary"]) == (status, "Origin")
        assert reply.headers["Access-Control-Allow-Origin"] == "https://app.example"
        assert "Fovea-Report" in reply.headers["Access-Control-Expose-Headers"]
    for origin in ("https://app.example.org", "http://app.example", "https://app.example:444"):
        assert "cors-origin" in detail_of(daemon.request("GET", "/", None, {"Origin": origin}), 403)
    image = {"Sec-Fetch-Site": "cross-site", "Referer": "https://app.example/gallery"}
    assert daemon.request("GET", "/", None, image).status == 200


def test_a_preflight_needs_no_token(start_daemon, tokens):
    daemon = start_daemon("--token-file", tokens, "--cors-origin", "https://app.example")
    asks = {"Origin": "https://app.example", "Access-Control-Request-Headers": "authorization"}
    reply = daemon.request("OPTIONS", "/v1/run/invert", None, asks)
    assert (reply.status, reply.headers["Access-Control-Allow-Headers"]) == (204, "authorization")
    asks["Origin"] = "https://other.example"
    assert daemon.request("OPTIONS", "/v1/run/invert", None, asks).status == 403
    assert daemon.with_token(BOB).request("GET", "/", None, {"Host": "any.example"}).status == 200


@pytest.mark.parametrize(
    "flags",
    [["--cors-origin", "app.example"], ["--allowed-host", "a.example:80"], ["--tls-cert", "x"]],
)
def test_settings_that_could_never_work(flags):
    done = run_fovead("--backend", "cpu", *flags)
    assert done.returncode != 0
    assert f"fovead: {flags[0][2:]}" in done.stderr


def test_tls_and_a_renewed_certificate(start_daemon, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    picture = noise(0, 500, 600)
    file = encoded(picture)

    def invert():
        context = ssl.create_default_context(cafile=certificate)
        with context.wrap_socket(daemon.socket(), server_hostname="localhost") as sock:
            sock.sendall(head("/v1/run/invert", len(file)) + file)
            return pixels_of(read_reply(sock))

    make_certificate(certificate, key)
    daemon = start_daemon("--tls-cert", certificate, "--tls-key", key)
    assert np.array_equal(invert(), 255 - picture)
    make_certificate(certificate, key)
    with pytest.raises(ssl.SSLCertVerificationError):
        invert()
    daemon.process.send_signal(signal.SIGHUP)
    daemon.wait_for_log("reloaded")
    assert np.array_equal(invert(), 255 - picture)

    make_certificate(tmp_path / "other.pem", key)
    assert "do not match" in run_fovead("--tls-cert", certificate, "--tls-key", key).stderr
