"""What an operator sees: metrics, the log and traces."""

import re
import shlex
import shutil
import subprocess

import pytest
from support import ROOT
from support.service import HOLD, Pending, encoded, metrics_of, noise, wait_for_holds, wait_until

PNG = encoded(noise())
TRACE = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"


def test_requests_and_stages_are_counted(start_daemon):
    daemon = start_daemon()
    sent = sum(len(daemon.post(steps, PNG).body) for steps in ["invert"] * 3 + ["nonsense"])
    wait_until(lambda: sum(" request " in line for line in daemon.lines) == 4)
    metrics = metrics_of(daemon)
    assert metrics['requests_total{status="200"}'] == metrics["job_seconds_count"] == 3
    assert metrics['requests_total{status="400"}'] == 1
    assert metrics["received_bytes_total"] == 4 * len(PNG)
    assert metrics["sent_bytes_total"] == sent
    assert metrics['stage_seconds_bucket{stage="decode",le="+Inf"}'] == 3
    stages = sum(value for name, value in metrics.items() if name.startswith("stage_seconds_sum"))
    assert 0 < stages == pytest.approx(metrics["job_seconds_sum"], abs=1e-6)


def test_the_queue_and_the_lanes_show(start_scripted, gate):
    daemon = start_scripted("--lanes", 1)
    held = [Pending(daemon, HOLD, PNG) for _ in range(3)]
    wait_for_holds(daemon, 1)
    wait_until(lambda: metrics_of(daemon)["queue_depth"] == 2)
    metrics = metrics_of(daemon)
    assert (metrics["lanes_busy"], metrics["jobs_in_flight"]) == (1, 3)
    assert metrics["memory_host_booked_bytes"] > 3 * len(PNG)
    gate.touch()
    assert all(pending.reply().status == 200 for pending in held)


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs Prometheus's promtool")
def test_promtool_accepts_the_metrics_and_the_alerts(fovea):
    subprocess.run(["promtool", "check", "metrics"], input=fovea.get("/metrics").body, check=True)
    subprocess.run(["promtool", "check", "rules", ROOT / "config/alerts.yml"], check=True)


def test_the_alerts_use_metrics_that_exist(fovea):
    used = set(re.findall(r"fovea_(\w+)", (ROOT / "config/alerts.yml").read_text()))
    assert used <= {name.partition("{")[0] for name in metrics_of(fovea)}


def test_a_request_has_one_line_of_keys_and_values(fovea):
    headers = {"X-Request-Id": "traced", "traceparent": TRACE}
    reply = fovea.request("POST", "/v1/run/invert?depth=8", PNG, headers)
    assert reply.headers["traceparent"] == TRACE
    line = fovea.wait_for_log(r"request (id=traced .*)")[1]
    fields = dict(word.split("=", 1) for word in shlex.split(line))
    assert (fields["path"], fields["status"]) == ("/v1/run/invert", "200")
    assert (int(fields["in"]), int(fields["out"])) == (len(PNG), len(reply.body))
    assert fields["trace_id"] == TRACE[3:35]


@pytest.mark.parametrize("trace", [TRACE[:-1], TRACE.upper(), f"00-{'0' * 32}{TRACE[35:]}"])
def test_an_invalid_traceparent_is_dropped(fovea, trace):
    assert "traceparent" not in fovea.request("GET", "/", headers={"traceparent": trace}).headers
