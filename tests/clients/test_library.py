import json
import re

import pytest
from support import BUILD
from support.clients import CLIENTS, execute


def test_bytes_parts_headers_and_other_routes_on_one_client(fovea):
    printed = execute(BUILD / "check-library", url=fovea.url).stdout.decode()
    added, refused, job, stored, device, absent = (
        line.split("|") for line in printed.splitlines() if line
    )
    assert json.loads(added[4])["mean"] == [pytest.approx(0.6)]
    assert refused[:4] == ["0", "400", "gaussian", "sigma"]
    assert job[:2] == ["1", "202"]
    assert json.loads(stored[4])["width"] == 2
    assert "backend" in json.loads(device[4])
    assert absent == ["0", "-1", "", "", "Cannot read absent.png: No such file or directory."]


def test_it_exports_what_its_header_and_its_manual_name():
    def functions(text):
        return set(re.findall(r"(?<![A-Za-z0-9_])fv_[a-z_]+", text.replace(r"\fB", "")))

    exported = execute("nm", "--dynamic", "--defined-only", BUILD / "libfovea.so").stdout.decode()
    assert functions(exported) == functions((CLIENTS / "c/fovea.h").read_text())
    assert functions(exported) == functions((CLIENTS / "c/man/libfovea.3").read_text())
