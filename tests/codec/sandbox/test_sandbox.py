"""Helper processes: planted decoders that misbehave, and real files that once held the daemon."""

import contextlib
import ctypes
import io
import os
import re
import shutil
import signal
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageSequence
from support import BUILD, ROOT, Daemon, jobs
from support.daemon import PATIENCE, environment
from support.files import saved, scene
from support.service import (
    Pending,
    detail_of,
    encoded,
    metrics_of,
    noise,
    pixels_of,
    run_fovead,
    wait_until,
)

PIXELS = noise()
TIFF = saved(Image.fromarray(PIXELS), "TIFF", compression="packbits")
MARKED = b"GIF89a decode mark"
PHASES = ["header", "decode"]
ALICE, BOB = "alices-long-secret-token", "bobs-long-secret-token"
SECCOMP_ALLOW, SECCOMP_EPERM = 0x7FFF0000, 0x50001


def planted(phase, behavior):
    """A file for the reader in planted.c."""
    return f"GIF89a\0\r\n {phase} {behavior}".encode()


@pytest.fixture(scope="module")
def daemon():
    daemon = Daemon("--memory", "256MiB", program="fovead-planted")
    yield daemon
    daemon.stop()


def status_of(pid):
    """The fields of a process's status; none once it has ended."""
    with contextlib.suppress(OSError):
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        fields = {name: rest.strip() for name, _, rest in (line.partition(":") for line in lines)}
        return {} if fields["State"].startswith("Z") else fields
    return {}


def helpers_of(daemon):
    parent = str(daemon.pid)
    pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
    return [pid for pid in pids if status_of(pid).get("PPid") == parent]


def told(client):
    """What the client's helper knows of itself."""
    detail = detail_of(client.post("invert", planted("header", "tell")), 422)
    return {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", detail)}


def await_spinning(daemon):
    wait_until(lambda: metrics_of(daemon)["helpers_busy"] == 1)


def await_end(pid):
    """That gives up long before the job's deadline. bench/sandbox.py measures how soon it is."""
    wait_until(lambda: not status_of(pid))


def assert_serves(daemon):
    assert np.array_equal(pixels_of(daemon.post("invert", TIFF)), 255 - PIXELS)
    assert daemon.get("/readyz").status == 200


@pytest.mark.parametrize("phase", PHASES)
@pytest.mark.parametrize(
    ("behavior", "status", "cause"),
    [
        ("crash", 422, "crashed"),
        ("abort", 422, "crashed"),
        ("socket", 422, "forbidden system call"),
        ("hoard", 413, "passed its limit"),
        ("unchecked", 413, "passed its limit"),
        ("lose-device", 422, "impossible answer"),
    ],
)
def test_a_decoder_that_fails_costs_one_request(daemon, phase, behavior, status, cause):
    helper = told(daemon)["pid"]
    failed = metrics_of(daemon)["helpers_failed_total"]
    assert cause in detail_of(daemon.post("invert", planted(phase, behavior)), status)
    assert not status_of(helper)
    assert metrics_of(daemon)["helpers_failed_total"] == failed + 1
    daemon.wait_for_log(f"replacing a helper process: .*{cause}")
    assert_serves(daemon)


@pytest.mark.parametrize("phase", PHASES)
def test_a_decoder_cannot_open_a_file(daemon, phase, tmp_path):
    reply = daemon.post("invert", planted(phase, f"create {tmp_path}/made"))
    assert "forbidden system call" in detail_of(reply, 422)
    assert not (tmp_path / "made").exists()
    assert_serves(daemon)


def test_without_the_sandbox_that_decoder_does_open_it(start_daemon, tmp_path):
    daemon = start_daemon("--sandbox=no", program="fovead-planted")
    assert daemon.post("invert", planted("decode", f"create {tmp_path}/made")).status == 200
    assert (tmp_path / "made").exists()
    assert not helpers_of(daemon)
    assert_serves(daemon)


@pytest.mark.parametrize(
    ("lie", "status"),
    [
        ("unknown-kind", 422),
        ("labels-in-bytes", 422),
        ("doubles", 422),
        ("huge", 413),
        ("samples-in-file", 422),
    ],
)
def test_a_header_is_checked_again_in_the_daemon(daemon, lie, status):
    daemon.refusal(status, "invert", planted("header", lie))
    assert_serves(daemon)


@pytest.mark.parametrize("phase", PHASES)
def test_a_deadline_stops_a_decoder_that_spins(start_daemon, phase):
    daemon = start_daemon("--timeout", "1s", program="fovead-planted")
    assert "deadline" in detail_of(daemon.post("invert", planted(phase, "spin")), 504)
    metrics = metrics_of(daemon)
    assert (metrics["helpers_canceled_total"], metrics["helpers_busy"]) == (1, 0)
    assert len(helpers_of(daemon)) == metrics["helpers"]


@pytest.mark.parametrize("phase", PHASES)
def test_a_hang_up_stops_it_and_others_are_served_meanwhile(daemon, phase):
    helper = told(daemon)["pid"]
    pending = Pending(daemon, "invert", planted(phase, "spin"))
    await_spinning(daemon)
    assert_serves(daemon)
    assert status_of(helper)
    pending.hang_up()
    await_end(helper)
    wait_until(lambda: metrics_of(daemon)["helpers_busy"] == 0)


def test_deleting_its_job_stops_it(daemon):
    helper = told(daemon)["pid"]
    job = jobs.submit(daemon, "invert", planted("decode", "spin"))
    await_spinning(daemon)
    assert daemon.request("DELETE", job).status < 300
    await_end(helper)
    wait_until(lambda: metrics_of(daemon)["helpers_busy"] == 0)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_helpers_end_with_the_daemon(start_daemon, ending):
    daemon = start_daemon("--drain-timeout", "0s", program="fovead-planted")
    helper = told(daemon)["pid"]
    pending = Pending(daemon, "invert", planted("decode", "spin"))
    await_spinning(daemon)
    all_helpers = helpers_of(daemon)
    daemon.expected_status = -ending if ending == signal.SIGKILL else 0
    os.kill(daemon.pid, ending)
    await_end(helper)
    daemon.wait()
    pending.hang_up()
    wait_until(lambda: not any(map(status_of, all_helpers)))


def test_a_signal_to_the_whole_group_leaves_helpers_to_the_drain(daemon):
    helper = told(daemon)["pid"]
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        os.kill(helper, number)
    assert told(daemon)["pid"] == helper


def test_an_idle_helper_that_was_killed_costs_nothing(daemon):
    assert_serves(daemon)
    for helper in helpers_of(daemon):
        os.kill(helper, signal.SIGKILL)
        wait_until(lambda helper=helper: not status_of(helper))
    assert_serves(daemon)


def test_a_helper_has_none_of_the_daemons_variables_or_descriptors(daemon):
    helper = told(daemon)
    assert helper["variables"] == 0
    assert status_of(helper["pid"])["Seccomp"] == "2"
    with contextlib.suppress(PermissionError):  # only root may look
        assert set(os.listdir(f"/proc/{helper['pid']}/fd")) - {"2"} == {"0"}


def test_clients_share_neither_helpers_nor_memory(start_daemon, tmp_path):
    (tmp_path / "tokens").write_text(f"{ALICE}\n{BOB}\n")
    daemon = start_daemon("--token-file", tmp_path / "tokens", program="fovead-planted")
    alice, bob = daemon.with_token(ALICE), daemon.with_token(BOB)
    stale = b"GIF89a decode nothing"
    assert (pixels_of(alice.post("flip", MARKED)) == 0xAB).all()
    assert told(bob)["files"] == 1
    assert not pixels_of(bob.post("flip", stale)).any()
    assert pixels_of(alice.post("flip", stale)).any()  # her own is used again
    assert told(alice)["pid"] != told(bob)["pid"]


def test_helpers_stay_few_however_many_clients_come(start_daemon, tmp_path):
    tokens = [f"{ALICE}-{number}" for number in range(8)]
    (tmp_path / "tokens").write_text("\n".join(tokens))
    daemon = start_daemon("--token-file", tmp_path / "tokens", "--memory", "64MiB", "--threads", 1)
    for token in tokens:
        assert_serves(daemon.with_token(token))
    metrics = metrics_of(daemon.with_token(tokens[0]))
    assert metrics["helpers"] == len(helpers_of(daemon)) == 4
    assert metrics["memory_shared_bytes"] <= 64 * 2**20 / 16


def test_good_files_of_many_sizes_need_one_helper(start_daemon):
    daemon = start_daemon("--threads", 1, "--memory", "32MiB")
    for step in range(20):  # more memory than is kept for reuse, or kept mapped
        pixels = noise(step, 1 + step * step % 37 * 8, 700)
        file = saved(Image.fromarray(pixels), "TIFF", compression="packbits")
        reply = daemon.post("invert", file, format="tiff")
        assert np.array_equal(pixels_of(reply), 255 - pixels)
    metrics = metrics_of(daemon)
    assert (metrics["helpers_started_total"], metrics["helpers_failed_total"]) == (2, 0)


def test_a_job_may_have_more_blocks_than_a_helper_has_slots(fovea):
    images = [noise(seed) // 32 for seed in range(25)]
    first, *others = (saved(Image.fromarray(i), "TIFF", compression="packbits") for i in images)
    parts = {f"part{i}": file for i, file in enumerate(others)}
    reply = fovea.post("/".join(f"add:other={name}" for name in parts), first, parts)
    assert np.array_equal(pixels_of(reply), sum(images))


@pytest.mark.parametrize(
    ("mode", "kind", "options", "output", "is_sandboxed"),
    [
        ("RGB", "PNG", {}, "jpeg", False),
        ("RGB", "JPEG", {}, "tiff", False),
        ("RGB", "JPEG", {"progressive": True, "keep_rgb": True}, "png", True),
        ("CMYK", "JPEG", {}, "png", True),
        ("RGB", "WEBP", {}, "png", True),
        ("RGB", "GIF", {}, "png", True),
        ("RGB", "PNG", {}, "webp", True),
    ],
)
def test_which_files_go_to_a_helper(start_daemon, mode, kind, options, output, is_sandboxed):
    daemon = start_daemon()
    file = saved(Image.fromarray(scene(40, 30)).convert(mode), kind, **options)
    assert daemon.post("invert", file, format=output, quality=100).status == 200
    assert (metrics_of(daemon)["memory_shared_bytes"] > 0) == is_sandboxed


def test_a_profile_is_read_in_a_helper_once_for_each_client(start_daemon, tmp_path):
    (tmp_path / "tokens").write_text(f"{ALICE}\n{BOB}\n")
    daemon = start_daemon("--token-file", tmp_path / "tokens", "--threads", 1)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    file = saved(Image.fromarray(PIXELS), "PNG", icc_profile=profile)
    for token, helpers in [(ALICE, 2), (ALICE, 2), (BOB, 3)]:
        client = daemon.with_token(token)
        assert np.array_equal(pixels_of(client.post("convert", file, icc="srgb")), PIXELS)
        assert metrics_of(client)["helpers"] == helpers


def test_the_doctor_tries_a_helper():
    assert re.search(r"ok +sandbox ", run_fovead("doctor").stdout)
    assert re.search(r"warning +sandbox ", run_fovead("doctor", "--sandbox=no").stdout)


# ---- Real files ----


def tiff_of(tags, data):
    """A file whose data begins at byte 8. A tag is (number, type, count, value or offset)."""
    entries = b"".join(struct.pack("<HHII", *tag) for tag in sorted(tags))
    head = b"II*\0" + struct.pack("<I", 8 + len(data))
    return head + data + struct.pack("<H", len(tags)) + entries + bytes(4)


def one_pixel_tiff(private_tags, size):
    """Each private tag points at the same bytes."""
    usual = {256: 1, 257: 1, 258: 8, 259: 1, 262: 1, 273: 8, 277: 1, 278: 1, 279: 1}
    tags = [(number, 4, 1, value) for number, value in usual.items()]
    return tiff_of(tags + [(60000 + i, 7, size, 8) for i in range(private_tags)], b"\x40" * size)


def peak_bytes(pid):
    return int(status_of(pid)["VmHWM"].split()[0]) * 1024


def test_two_thousand_tags_of_one_megabyte_stay_within_the_budget(start_daemon):
    daemon = start_daemon("--memory", "256MiB", "--threads", 2)
    assert pixels_of(daemon.post("invert", one_pixel_tiff(4, 2**20))).item() == 255 - 0x40
    before = peak_bytes(daemon.pid)
    detail = daemon.refusal(413, "invert", one_pixel_tiff(2000, 2**20))["detail"]
    assert int(re.search(r"limit of (\d+) MiB", detail)[1]) < 32
    assert peak_bytes(daemon.pid) - before < 32 * 2**20
    assert_serves(daemon)


def test_a_file_that_is_mostly_metadata_is_read(fovea):
    assert pixels_of(fovea.post("invert", one_pixel_tiff(1, 40 * 2**20))).item() == 255 - 0x40


@pytest.mark.parametrize("offsets", [(8, 16), (9, 17), (8, 18), (16, 8), (8, 8)])
def test_uncompressed_strips_are_read_wherever_they_lie(fovea, offsets):
    """Those that follow each other are used in place, if they are aligned."""
    data = bytes(range(24)) + struct.pack("<4I", *offsets, 8, 8)
    usual = {256: 4, 257: 2, 258: 16, 259: 1, 262: 1, 277: 1, 278: 1}
    tags = [(number, 4, 1, value) for number, value in usual.items()]
    file = tiff_of([*tags, (273, 4, 2, 32), (279, 4, 2, 40)], data)
    expected = [np.frombuffer(file, "<u2", 4, offset) for offset in offsets]
    assert np.array_equal(pixels_of(fovea.post("convert", file)), expected)


def slow_ycbcr_tiff(height=320000, tile_width=2**20):
    """libtiff decodes a tile of 48 MiB, always the same, for every 16 by 16 pixels."""
    packed = zlib.compress(bytes(3 * tile_width * 16), 1)
    count = height // 16
    data = struct.pack(f"<{2 * count}I", *[8 + 8 * count] * count, *[len(packed)] * count) + packed
    usual = {256: 16, 257: height, 258: 8, 259: 8, 262: 6, 277: 3, 322: tile_width, 323: 16}
    tags = [(number, 4, 1, value) for number, value in usual.items()]
    tags += [(324, 4, count, 8), (325, 4, count, 8 + 4 * count), (530, 3, 2, 0x10001)]
    return tiff_of(tags, data + bytes(len(data) % 2))


def test_tiles_that_take_libtiff_minutes_are_stopped(start_daemon):
    daemon = start_daemon("--timeout", "1s", "--threads", 2)
    file = slow_ycbcr_tiff()
    requests = [Pending(daemon, "invert", file) for _ in range(3)]
    for request in requests:
        assert request.reply().status in (413, 504)
    assert metrics_of(daemon)["helpers_busy"] == 0


def noise_with_alpha(side):
    return np.random.default_rng(0).integers(0, 256, (side, side, 4), dtype=np.uint8)


def test_a_lossy_webp_with_alpha_is_stopped(start_daemon):
    """libwebp reports no progress while it compresses alpha."""
    daemon = start_daemon("--backend", "cpu")
    file = encoded(noise_with_alpha(1000))
    pending = Pending(daemon, "resize:width=4000?format=webp", file)
    wait_until(lambda: metrics_of(daemon)["helpers_busy"] == 1)
    helper = max(helpers_of(daemon), key=peak_bytes)
    wait_until(lambda: peak_bytes(helper) > 200 * 2**20)
    assert metrics_of(daemon)["memory_host_booked_bytes"] > 40 * 4000**2
    pending.hang_up()
    await_end(helper)
    wait_until(lambda: metrics_of(daemon)["helpers_canceled_total"] == 1)


@pytest.mark.parametrize(
    ("channels", "query"),
    [(4, {}), (4, {"quality": 100}), (3, {"quality": 99, "compression": "small"}), (2, {})],
)
def test_the_webp_encoder_stays_within_what_is_booked_for_it(start_daemon, channels, query):
    """Noise takes it the most memory, and this budget gives it only 16 MiB to spare."""
    daemon = start_daemon("--memory", "256MiB", "--threads", 2)
    pixels = noise_with_alpha(1400)[..., :channels]
    reply = daemon.post("convert", encoded(pixels, "TIFF"), format="webp", **query)
    assert pixels_of(reply).shape[:2] == (1400, 1400)


def test_all_pages_of_a_long_file_share_one_copy_of_it(start_daemon):
    daemon = start_daemon("--threads", 1)
    frames = [Image.fromarray(noise(page, 8, 8)[..., 0]) for page in range(300)]
    file = saved(frames[0], "GIF", save_all=True, append_images=frames[1:])
    reply = daemon.post("gray", file, page="all")
    assert reply.status == 200, reply
    pages = ImageSequence.Iterator(Image.open(io.BytesIO(reply.body)))
    assert np.array_equal([np.asarray(page) for page in pages], [np.asarray(f) for f in frames])
    metrics = metrics_of(daemon)
    assert metrics["helpers_started_total"] == 2
    assert metrics["memory_shared_bytes"] <= 2**20


# ---- Other people's filters ----


def calls_in(group):
    """The system calls in one of systemd's groups, such as @system-service."""
    if not group.startswith("@"):
        return {group}
    text = subprocess.check_output(["systemd-analyze", "syscall-filter", group], text=True)
    members = [line.strip() for line in text.splitlines()[1:]]
    return set().union(*(calls_in(name) for name in members if name and name[0] != "#"))


def doctor_under_filter(folder, default, exceptions, action):
    """The doctor's line on helpers, in a process whose system calls are filtered already."""
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(default))
    for name in exceptions:
        seccomp.seccomp_rule_add(
            rules, action, seccomp.seccomp_syscall_resolve_name(name.encode()), 0
        )
    done = subprocess.run(
        [BUILD / "fovead", "doctor", "--backend=cpu", f"--state-dir={folder}"],
        env=environment({"ASAN_OPTIONS": "detect_leaks=0"}),  # that needs ptrace
        preexec_fn=lambda: seccomp.seccomp_load(rules) and os._exit(1),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        check=False,
    )
    return next(line for line in done.stdout.splitlines() if " sandbox " in line)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_helpers_work_under_the_units_system_call_filter(tmp_path):
    allowed = set()
    unit = (ROOT / "systemd/fovead.service").read_text()
    for denies, names in re.findall(r"^SystemCallFilter=(~?)(.*)", unit, re.MULTILINE):
        calls = set().union(*map(calls_in, names.split()))
        allowed = allowed - calls if denies else allowed | calls
    assert doctor_under_filter(tmp_path, SECCOMP_EPERM, allowed, SECCOMP_ALLOW).startswith("ok")


def test_a_helper_that_cannot_confine_itself_decodes_nothing(tmp_path):
    line = doctor_under_filter(tmp_path, SECCOMP_ALLOW, ["seccomp", "prctl"], SECCOMP_EPERM)
    assert re.match(r"warning.*cannot start a confined helper.*not supported", line)
