"""/openapi.json is valid, complete and true.

$FOVEA_TEST_EXAMPLES makes Schemathesis try every operation, with that many random cases each.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode

import pytest
from openapi_spec_validator import OpenAPIV31SpecValidator
from support import ROOT
from support.playground import TOKEN

METHODS = {"get", "head", "post", "put", "delete"}


@pytest.fixture(scope="module")
def document(fovea):
    return fovea.get("/openapi.json").json()


def own_parameters(item):
    return [parameter for parameter in item["parameters"] if "$ref" not in parameter]


def filled(path):
    return re.sub(r"{\w+}", "x", path)


def test_it_is_valid_openapi_3_1(document):
    OpenAPIV31SpecValidator(document).validate()


def test_every_route_is_in_it(document):
    table = (ROOT / "server/http/routes.c").read_text().partition("routes[] = {")[2]
    patterns = re.findall(r'"(/[^"]*)"', table.partition("};")[0])
    assert len(patterns) > 15
    for pattern in patterns:
        shape = re.escape(pattern).replace(r"\*\*", ".+").replace(r"\*", "{[a-z]+}")
        found = any(re.fullmatch(shape, path) for path in document["paths"])
        assert found, f"describe {pattern} in server/openapi/paths.json"


def test_each_path_has_the_methods_that_the_daemon_allows(fovea, document):
    for path, item in document["paths"].items():
        allowed = fovea.request("PATCH", filled(path)).headers["Allow"]
        assert set(allowed.lower().split(", ")) == METHODS & set(item), path


def test_it_says_which_paths_need_a_token(start_guarded, document):
    assert not any(item["get"]["security"] for item in document["paths"].values() if "get" in item)
    daemon = start_guarded()
    for path, item in daemon.with_token(TOKEN).get("/openapi.json").json()["paths"].items():
        for method in METHODS & set(item):
            is_refused = daemon.request(method.upper(), filled(path)).status == 401
            assert is_refused == ({"token": []} in item[method]["security"]), (method, path)


def test_each_operation_has_a_path_with_its_parameters_and_parts(fovea, document):
    for op in fovea.get("/v1/ops").json()["ops"]:
        item = document["paths"][f"/v1/run/{op['name']}"]
        assert item["post"]["summary"] == op["summary"]
        assert [p["name"] for p in own_parameters(item)] == [p["name"] for p in op["params"]]
        if parts := {p["name"] for p in op["params"] if p["type"] == "image"} - {"image"}:
            form = item["post"]["requestBody"]["content"]["multipart/form-data"]["schema"]
            assert set(form["properties"]) == {"image", *parts}


def test_a_pipeline_has_every_option_of_the_query(document):
    names = (p["$ref"].rpartition("/")[2] for p in document["paths"]["/v1/run"]["parameters"])
    parameters = document["components"]["parameters"]
    options = {name for name in names if parameters[name]["in"] == "query"}
    assert {"samples", "has_alpha", "icc", "header"} < options
    assert options < set(document["components"]["schemas"]["Pipeline"]["properties"])


def test_each_range_and_choice_is_the_one_that_the_daemon_holds_to(fovea, document):
    def is_refused(path, name, value):
        problem = fovea.request("POST", f"{path}?{urlencode({name: value})}").json()
        return re.match(f"{name} must be (a|one of|true)[^,]*(from|, not|,)", problem["detail"])

    checked = 0
    for path, item in document["paths"].items():
        for parameter in own_parameters(item) if "post" in item and "parameters" in item else []:
            name, schema = parameter["name"], parameter["schema"]
            good, bad = schema.get("enum", []), ["nonsense"] * ("enum" in schema)
            if "minimum" in schema:
                good = schema["minimum"], schema["maximum"]
                bad = schema["minimum"] - 1, schema["maximum"] + 1
            assert not any(is_refused(path, name, value) for value in good), (path, name)
            assert all(is_refused(path, name, value) for value in bad), (path, name)
            checked += len(bad)
    assert checked > 200


def test_schemathesis_finds_nothing(start_guarded, tmp_path):
    daemon = start_guarded("--max-pixels", "1M", "--job-timeout", "10s")
    examples = os.environ.get("FOVEA_TEST_EXAMPLES")
    # The fixed routes, and operations that between them have each type of parameter.
    few = ["--include-path-regex", "^(?!/v1/(run|graph)/[a-z])|/(convolve|gaussian|sssp)$"]
    command = [
        *(sys.executable, "-m", "schemathesis.cli"),
        *("--config-file", Path(__file__).with_name("schemathesis.toml")),
        *("run", f"{daemon.url}/openapi.json", "--header", f"Authorization: Bearer {TOKEN}"),
        *("--checks", "all", "--seed", "1", "--max-examples", examples or "10"),
        *("--exclude-method", "PUT", "--suppress-health-check", "too_slow", "--no-color"),
        *([] if examples else few),
    ]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
    assert int(re.search(r"(\d+) generated", run.stdout)[1]) > 500
