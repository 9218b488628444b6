import pytest
from support.servers import Broker


@pytest.fixture
def broker(tmp_path_factory):
    """The test's own, to kill or to look into."""
    with Broker(tmp_path_factory.mktemp("broker")) as broker:
        yield broker


@pytest.fixture
def join(broker, start_scripted):
    """Starts a daemon of the fleet, on the scripted back end. It runs one job at a time, and a slow
    machine does not pass for a broker that is away."""
    settings = {"FOVEA_BROKER": broker.url, "FOVEA_BROKER_TIMEOUT": "60s", "FOVEA_LANES": 2}
    return lambda *flags, **env: start_scripted(*flags, **settings | env)
