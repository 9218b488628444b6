"""config/kubernetes, as far as that can be tested without a cluster."""

import re

from support import ROOT
from support.jobs import result_of, submit
from support.servers import Broker
from support.service import metrics_of

FOLDER = ROOT / "config/kubernetes"


def test_the_daemon_serves_with_the_deployments_flags(start_daemon, tmp_path):
    text = (FOLDER / "daemons.yaml").read_text()
    flags = [flag.replace("=/", f"={tmp_path}/") for flag in re.findall(r"- (--\S+)", text)]
    (tmp_path / "etc/fovea").mkdir(parents=True)
    (tmp_path / "etc/fovea/tokens").write_text("token\n")
    (tmp_path / "etc/fovea/broker-password").write_text("password")
    flags = [flag for flag in flags if not flag.startswith("--listen")]
    with Broker(tmp_path, "--requirepass", "password") as broker:
        here = [
            "--backend=cpu",
            f"--broker={broker.url}",
            "--broker-timeout=60s",
            "--drain-delay=0",
        ]
        daemon = start_daemon(*flags, *here)
        probes = re.findall(r"httpGet: {path: (\S+),", text)
        assert [daemon.get(path).status for path in probes] == [200] * 3
        client = daemon.with_token("token")
        assert result_of(client, submit(client, "invert")).status == 200


def test_the_autoscaler_uses_metrics_that_exist(fovea):
    used = set(re.findall(r"fovea_(\w+)", (FOLDER / "autoscaler.yaml").read_text()))
    assert used and used <= set(metrics_of(fovea))
