"""config/haproxy.cfg and scripts/cluster."""

import concurrent.futures
import contextlib
import itertools
import socket
import subprocess
import threading

import numpy as np
from support import BUILD, PATIENCE, ROOT, Client
from support.daemon import environment
from support.jobs import PNG, result_of, submit
from support.servers import Balancer, find_program, free_port
from support.service import (
    HOLD,
    Pending,
    encoded,
    metrics_of,
    noise,
    pixels_of,
    store,
    wait_for_holds,
    wait_for_jobs,
    wait_until,
)


def is_inverse(reply, picture):
    return np.array_equal(pixels_of(reply), 255 - picture)


def test_a_rolling_restart_fails_no_request(join, tmp_path):
    addresses = [f"127.0.0.1:{free_port()}" for _ in range(3)]
    daemons = [join("--listen", address, "--drain-delay", "2s") for address in addresses]
    finished = threading.Event()

    def keep_asking(ask):
        for seed in itertools.takewhile(lambda _: not finished.wait(0.02), itertools.count()):
            assert is_inverse(ask(encoded(noise(seed))), noise(seed))
        return seed

    with Balancer(tmp_path, addresses) as balancer, concurrent.futures.ThreadPoolExecutor() as pool:
        front = balancer.client
        ways = [
            lambda file: front.post("invert", file),
            lambda file: front.get(f"{store(front, file)}/invert"),
            lambda file: result_of(front, submit(front, "invert", file)),
        ]
        clients = [pool.submit(keep_asking, way) for way in ways]
        try:
            for daemon, address in zip(daemons, addresses, strict=True):
                daemon.stop()
                join("--listen", address).wait_for_log('path="/v1/')
        finally:
            finished.set()
        assert all(client.result() > 3 for client in clients)


def test_a_daemon_that_is_leaving_fails_readiness_and_serves_on(start_daemon):
    daemon = start_daemon("--drain-delay", "1h")
    daemon.terminate()
    wait_until(lambda: daemon.get("/readyz").status == 503)
    assert is_inverse(daemon.post("invert", PNG), noise())


def test_a_request_that_one_daemon_refuses_goes_to_another(join, gate, tmp_path):
    full, *others = join("--lanes", 1, "--max-queue", 0), join(), join()
    held = Pending(full, HOLD, PNG)
    wait_for_holds(full, 1)
    with Balancer(tmp_path, [daemon.address for daemon in (full, *others)]) as balancer:
        for picture in [noise()] * 4 + [noise(0, 800, 1000)] * 4:
            assert is_inverse(balancer.client.post("invert", encoded(picture)), picture)
    assert metrics_of(full)['requests_total{status="503"}'] >= 2
    gate.touch()
    assert held.reply().status == 200


def test_a_hang_up_behind_the_balancer_stops_the_job(join, tmp_path):
    daemon = join()
    with Balancer(tmp_path, [daemon.address] * 3) as balancer:
        pending = Pending(balancer.client, HOLD, PNG)
        wait_for_holds(daemon, 1)
        pending.hang_up()
        wait_for_jobs(daemon, 0)
    daemon.wait_for_log("status=499")


def test_a_request_larger_than_the_buffer_passes(join, tmp_path):
    picture = noise(0, 1300, 1300)
    with Balancer(tmp_path, [join().address] * 3) as balancer:
        assert is_inverse(balancer.client.post("invert", picture), picture)


def test_an_image_is_decoded_on_one_daemon(join, tmp_path):
    daemons = [join() for _ in range(3)]
    with Balancer(tmp_path, [daemon.address for daemon in daemons]) as balancer:
        for seed in range(12):
            url = store(balancer.client, encoded(noise(seed)))
            for steps in ("invert", "gray", "flip?format=jpeg"):
                assert balancer.client.get(f"{url}/{steps}").status == 200
    decodes = [metrics_of(daemon)["image_cache_misses_total"] for daemon in daemons]
    assert sum(decodes) == 12 > max(decodes)


def five_free_ports():
    while True:
        first = free_port()
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            for port in range(first, first + 5):
                stack.enter_context(socket.create_server(("127.0.0.1", port)))
            return range(first, first + 5)


def test_the_cluster_script_serves_and_leaves_nothing_running(shared_broker, tmp_path):
    find_program("haproxy")
    ports = five_free_ports()
    (tmp_path / "fovead").symlink_to(BUILD / "fovead")
    env = environment({"FOVEA_BUILD": tmp_path, "FOVEA_PORT": ports[0], "FOVEA_BACKEND": "cpu"})
    command = [ROOT / "scripts/cluster", "--broker-timeout", "60s"]
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as script:
        try:
            assert any("Serving on" in line for line in script.stderr)
            front, *nodes = (Client(f"127.0.0.1:{port}", PATIENCE) for port in ports[:4])
            job = submit(front, "invert")
            assert all(is_inverse(result_of(node, job), noise()) for node in nodes)
        finally:
            script.terminate()
    for port in ports:
        with socket.socket() as sock:
            assert sock.connect_ex(("127.0.0.1", port)) != 0
