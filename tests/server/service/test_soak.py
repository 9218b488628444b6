"""All kinds of requests at once, among bad files and hang-ups, and with allocations that fail.

$FOVEA_TEST_SOAK is how many seconds the soak lasts, and $FOVEA_TEST_STARVE how many requests meet
failing allocations.
"""

import concurrent.futures
import contextlib
import http.client
import itertools
import os
import random
import signal
import time
from pathlib import Path

import numpy as np
from support import Client, multipart, npy_bytes
from support.service import Pending, encoded, metrics_of, noise, state_of, store, wait_until

SECONDS = float(os.environ.get("FOVEA_TEST_SOAK", "3"))
STEPS = [
    "gaussian:sigma=2",
    "median?format=jpeg",
    "resize:width=40?format=webp",
    "gray/threshold/label?format=tiff",
    "lowpass?format=npy",
    "stats",
]
FILES = [
    encoded(noise(seed, 16 + seed * 37 % 200, 16 + seed * 53 % 300), file_format)
    for seed, file_format in enumerate(["PNG", "JPEG"] * 5 + ["TIFF", "WEBP", "GIF", "BMP"])
]


def plain(client, steps, file):
    return client.request("POST", f"/v1/run/{steps}", file)


def as_form(client, steps, file):
    return client.request("POST", f"/v1/run/{steps}", *multipart({"image": file}))


def stored(client, steps, file):
    reply = client.request("POST", "/v1/images", file)
    return client.get(f"{reply.headers['Location']}/{steps}") if reply.status == 201 else reply


def asynchronous(client, steps, file):
    reply = client.request("POST", f"/v1/run/{steps}", file, {"Prefer": "respond-async"})
    if reply.status != 202:
        return reply
    job = reply.headers["Location"]
    status = client.get(f"{job}?wait={client.timeout - 1}")
    reply = client.get(f"{job}/result") if status.status == 200 else status
    client.request("DELETE", job)
    return reply


WAYS = [plain, as_form, stored, asynchronous]


def replies_alone(daemon, files):
    replies = {case: plain(daemon, *case) for case in itertools.product(STEPS, files)}
    assert {reply.status for reply in replies.values()} == {200}
    return {case: reply.body for case, reply in replies.items()}


def wait_for_rest(daemon):
    wait_until(lambda: state_of(daemon)["memory"]["host_booked"] == 0)
    return metrics_of(daemon)


def soak(daemon, expected, seconds):
    """Gives the number of requests."""
    cases, end = list(expected), time.monotonic() + seconds

    def use(seed):
        chance, count = random.Random(seed), 0
        while count == 0 or time.monotonic() < end:
            steps, file = chance.choice(cases)
            if chance.random() < 0.15:
                Pending(daemon, steps, file).hang_up()
            elif chance.random() < 0.15:
                assert chance.choice(WAYS)(daemon, steps, file[: len(file) // 2]).status == 422
            else:
                is_right = chance.choice(WAYS)(daemon, steps, file).body == expected[steps, file]
                assert is_right, steps
            count += 1
        return count

    with concurrent.futures.ThreadPoolExecutor(16) as pool:
        return sum(pool.map(use, range(16)))


def resident_bytes(daemon):
    return int(Path(f"/proc/{daemon.pid}/statm").read_text().split()[1]) * os.sysconf(
        "SC_PAGE_SIZE"
    )


def test_a_mixed_soak_gives_no_wrong_reply_and_keeps_no_memory(start_daemon, tmp_path_factory):
    # A long run adds large pictures, and would use up the ports of TCP.
    is_long, cache = SECONDS >= 60, (8 << 20 if SECONDS >= 60 else 300 << 10)
    large = [encoded(noise(0, 1080, 1920) // 16, form) for form in ("PNG", "JPEG") if is_long]
    address = f"unix:{tmp_path_factory.mktemp('s') / 's'}"
    daemon = start_daemon("--listen", address, "--image-cache", cache, "--log-level", "notice")
    expected = replies_alone(daemon, FILES + large)
    before, resident = wait_for_rest(daemon), []
    for _ in range(2):
        count = soak(daemon, expected, SECONDS / 2)
        after = wait_for_rest(daemon)
        resident.append(resident_bytes(daemon))
        print(f"{count} requests; resident {resident[-1] >> 20} MiB;", state_of(daemon)["memory"])
        for used in ("memory_host_used_bytes", "memory_gpu_used_bytes"):
            assert after[used] - before[used] <= 2 * cache
    assert not is_long or resident[1] <= 1.1 * resident[0]


def test_no_reply_shows_what_another_job_left_in_memory(start_daemon):
    daemon = start_daemon("--lanes", 1)
    picture = npy_bytes(noise(0, 21, 27))
    examples = [op["examples"][0] for op in daemon.get("/v1/ops").json()["ops"]]

    def reply_after(leftover, steps):
        daemon.array("box/invert", np.full((120, 160, 3), leftover, np.float32))
        return daemon.post(steps, picture, format="npy").body

    assert [steps for steps in examples if reply_after(0, steps) != reply_after(7e7, steps)] == []


def test_a_failed_allocation_costs_at_most_its_request(start_daemon):
    daemon = start_daemon("--backend", "cpu", program="fovead-starved")
    files = FILES[:2] + FILES[-4:]
    expected = replies_alone(daemon, files)
    client, chance, statuses = Client(daemon.address, daemon.timeout), random.Random(0), set()
    os.kill(daemon.pid, signal.SIGUSR1)
    for _ in range(int(os.environ.get("FOVEA_TEST_STARVE", "120"))):
        steps, file = chance.choice(STEPS), chance.choice(files)
        with contextlib.suppress(ConnectionError, http.client.HTTPException):
            client.get(chance.choice(["/v1/device", "/metrics"]))
            reply = chance.choice(WAYS)(client, steps, file)
            assert reply.status == 503 or reply.body == expected[steps, file], reply
            statuses.add(reply.status)
    os.kill(daemon.pid, signal.SIGUSR2)
    daemon.wait_for_log("starve: ended")
    assert statuses == {200, 503}
    wait_until(lambda: daemon.get(f"{store(daemon, FILES[0])}/{STEPS[0]}").status == 200)
    assert replies_alone(daemon, files) == expected
    wait_for_rest(daemon)
