"""How the daemon serves the playground's files."""

import re

import pytest
from support import ROOT
from support.service import detail_of

WEB = ROOT / "clients" / "web"
CHROME = "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,*/*;q=0.8"
OLD_JAVA = "text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2"


@pytest.mark.parametrize("accept", [None, "*/*", "application/json", OLD_JAVA])
def test_programs_get_json_at_the_root(fovea, accept):
    reply = fovea.request("GET", "/", None, accept and {"Accept": accept})
    assert reply.json()["ops"] == "/v1/ops"
    assert reply.headers["Vary"] == "Accept"


@pytest.mark.parametrize("accept", [CHROME, "text/html"])
def test_browsers_get_the_page_under_a_strict_policy(fovea, accept):
    reply = fovea.request("GET", "/", None, {"Accept": accept})
    assert reply.body == (WEB / "index.html").read_bytes()
    assert reply.headers["Vary"] == "Accept"
    policy = reply.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert set(re.findall(r"(?<=\S) ([^ ;]+)(?=;|$)", policy)) == {"'none'", "'self'", "'script'"}


def test_every_file_is_built_in_and_revalidated(fovea):
    files = [path for path in WEB.rglob("*.*") if path.name != "deno.json"]
    assert len(files) > 20
    for path in files:
        url = f"/playground/{path.relative_to(WEB)}"
        reply = fovea.get(url)
        assert reply.body == path.read_bytes()
        again = fovea.request("GET", url, None, {"If-None-Match": reply.headers["ETag"]})
        assert (again.status, again.body) == (304, b"")


@pytest.mark.parametrize("path", ["", "/", "/nothing.js", "/css", "/../openapi/base.json"])
def test_other_names_lead_to_the_root(fovea, path):
    assert "The playground is at /." in detail_of(fovea.get(f"/playground{path}"), 404)
