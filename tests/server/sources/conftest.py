import pytest
from support import servers
from support.site import Origin, plain_image


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path / "photos"
    (folder / "2026").mkdir(parents=True)
    (folder / "2026/red.png").write_bytes(plain_image((255, 0, 0)))
    return folder


@pytest.fixture
def start_site(start_daemon, photos, tmp_path):
    """A daemon with the source `shop`, and a result cache that is the test's own."""

    def start(*flags, **options):
        own = ("--source", f"shop={photos.as_uri()}", "--cache-dir", tmp_path / "cache")
        return start_daemon(*own, *flags, **options)

    return start


@pytest.fixture
def origin():
    servers.skip_unless_built_with("libcurl")
    with Origin() as server:
        server.files["/media/red.png"] = plain_image((255, 0, 0))
        yield server
