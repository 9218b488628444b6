"""Files in an S3 bucket. The tests of tests/server run on one too."""

import concurrent.futures
import itertools
import json
import socket
import time

import pytest
from support.jobs import ASYNC, PNG, result_of, state_of, submit
from support.servers import Bucket, free_port, skip_unless_built_with
from support.service import (
    HOLD,
    detail_of,
    encoded,
    noise,
    run_fovead,
    store,
    wait_for_holds,
    wait_until,
)


@pytest.fixture
def blobs(shared_bucket):
    return shared_bucket.unused_settings()


def test_files_are_in_the_bucket_until_they_expire(join, broker, shared_bucket, blobs):
    first, second = (join("--job-ttl", "3s", **blobs) for _ in range(2))
    file = encoded(noise(0, 1500, 1500))
    url = store(first, file)
    assert second.get(url).body == file
    assert not broker.keys("blob:*")
    assert len(shared_bucket.files(blobs["FOVEA_BLOBS"])) == 1
    assert result_of(second, submit(first, "invert")).body == first.post("invert", PNG).body
    first.request("DELETE", url)
    wait_until(lambda: broker.keys() == {"fovea:totals", "fovea:served"})
    assert shared_bucket.files(blobs["FOVEA_BLOBS"]) == []


def test_a_file_that_a_dead_daemon_never_named_is_deleted(join, broker, shared_bucket, blobs):
    stray = "5" * 32
    shared_bucket.put(f"{blobs['FOVEA_BLOBS']}/{stray}")
    broker.ask("ZADD", "fovea:unnamed", 0, stray)
    join(**blobs)
    wait_until(lambda: not shared_bucket.files(blobs["FOVEA_BLOBS"]))


def test_an_upload_mends_an_image_whose_file_was_lost(join, shared_bucket, blobs):
    daemon = join(**blobs)
    url = store(daemon, PNG)
    (name,) = shared_bucket.files(blobs["FOVEA_BLOBS"])
    shared_bucket.delete(f"{blobs['FOVEA_BLOBS']}/{name}")
    assert daemon.get(url).status == 404
    assert daemon.get(store(daemon, PNG)).body == PNG


def test_a_job_waits_for_a_daemon_that_reaches_the_bucket(join, blobs):
    first = join("--drain-timeout", "0", **blobs)
    submit(first, HOLD)
    wait_for_holds(first, 1)
    job = submit(first, "invert")
    first.stop()
    dead_proxy = {
        "http_proxy": f"http://127.0.0.1:{free_port()}",
        "no_proxy": None,
        "NO_PROXY": None,
    }
    cut_off = join("--lanes", 4, **blobs | dead_proxy)
    cut_off.wait_for_log(f"putting off job {job[-32:]}")
    assert "bucket is away" in detail_of(cut_off.request("POST", "/v1/run/gray", PNG, ASYNC), 503)
    assert state_of(cut_off, job) in ("queued", "running")
    assert result_of(join("--lanes", 4, "--drain-timeout", "0", **blobs), job).status == 200


def test_a_silent_bucket_holds_up_one_thread(join):
    def upload():
        return detail_of(daemon.request("POST", "/v1/run/gray", PNG, ASYNC), 503)

    skip_unless_built_with("libcurl")
    with (
        concurrent.futures.ThreadPoolExecutor(4) as pool,
        socket.create_server(("127.0.0.1", 0), backlog=0) as silent,
        socket.create_connection(silent.getsockname()),  # fills the backlog
    ):
        keys = {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b", "no_proxy": "*"}
        daemon = join("--blobs", f"http://127.0.0.1:{silent.getsockname()[1]}/fovea", **keys)
        assert "Timeout" in upload()
        silent.accept()[0].close()
        silent.listen(8)
        time.sleep(2.1)  # the bucket's rest
        uploads = concurrent.futures.as_completed([pool.submit(upload) for _ in range(4)])
        assert all("Timeout" in each.result() for each in itertools.islice(uploads, 3))
        with silent.accept()[0]:
            silent.setblocking(False)
            with pytest.raises(BlockingIOError):
                silent.accept()


def test_keys_from_the_variables_and_from_two_lines(join, blobs, tmp_path):
    file = tmp_path / "key"
    file.write_bytes(f"\ufeff{Bucket.ACCESS_KEY}\r\n{Bucket.SECRET_KEY}\r\n".encode())
    url = store(join("--blobs-key-file", file, **blobs), PNG)
    keys = {"AWS_ACCESS_KEY_ID": Bucket.ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": Bucket.SECRET_KEY}
    others = {"FOVEA_BLOBS_KEY_FILE": None, "AWS_SESSION_TOKEN": None}
    assert join(**blobs | keys | others).get(url).body == PNG


def test_a_wrong_key_is_explained_and_never_shown(join, broker, blobs, tmp_path):
    def doctor(*flags):
        done = run_fovead("doctor", "--json", "--broker", broker.url, *flags, env=blobs)
        return next(each for each in json.loads(done.stdout)["checks"] if each["name"] == "blobs")

    file = tmp_path / "key"
    file.write_text(f"{Bucket.ACCESS_KEY}:mistaken-secret")
    daemon = join("--blobs-key-file", file, **blobs)
    detail = detail_of(daemon.request("POST", "/v1/images", PNG), 503)
    assert "403 SignatureDoesNotMatch" in detail
    assert doctor()["status"] == "ok"
    finding = doctor("--blobs-key-file", file)
    assert "SignatureDoesNotMatch" in finding["detail"]
    assert "mistaken" not in detail + daemon.log_tail() + str(finding)


def test_a_fleet_keeps_its_files_in_one_place(join, broker, blobs):
    daemon = join(**blobs)
    url = store(daemon, PNG)
    refusal = run_fovead("--broker", broker.url)
    assert (refusal.returncode, "same setting blobs" in refusal.stderr) == (2, True)
    daemon.request("DELETE", url)
    store(join(), PNG)
