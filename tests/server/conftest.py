"""A test marked `every_store` runs on each kind of store, unless it is marked `local_store` too.

$FOVEA_TEST_STORES  which of local, broker and bucket (default: all)
"""

import contextlib
import os

import pytest
from support import Daemon

STORES = os.environ.get("FOVEA_TEST_STORES", "local,broker,bucket").split(",")


def pytest_generate_tests(metafunc):
    marks = {mark.name for mark in metafunc.definition.iter_markers()}
    if "every_store" in marks and "local_store" not in marks:
        metafunc.parametrize("store_kind", STORES)


@pytest.fixture
def store_kind():
    return "local"


@pytest.fixture
def store_settings(request, store_kind):
    """Of an empty store, which all of the test's daemons use."""
    if store_kind == "local":
        return {}
    url = request.getfixturevalue("shared_broker").unused_url()
    settings = {"FOVEA_BROKER": url, "FOVEA_BROKER_TIMEOUT": "60s"}
    if store_kind == "bucket":
        settings |= request.getfixturevalue("shared_bucket").unused_settings()
    return settings


@pytest.fixture
def start_daemon(store_settings, start_daemon):
    def start(*flags, env=None, **options):
        return start_daemon(*flags, env=store_settings | (env or {}), **options)

    return start


@pytest.fixture(scope="session")
def fleet_daemons():
    daemons = {}
    with contextlib.ExitStack() as stack:
        yield daemons
        for daemon in daemons.values():
            stack.callback(daemon.stop)


@pytest.fixture
def fovea(fovea, store_kind, store_settings, fleet_daemons):
    if store_kind != "local" and store_kind not in fleet_daemons:
        fleet_daemons[store_kind] = Daemon(env=store_settings)
    return fleet_daemons.get(store_kind, fovea)
