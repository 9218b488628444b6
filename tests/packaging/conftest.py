import shutil
import site
import sys
import sysconfig

import pytest
from support import ROOT
from support.clients import execute


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A git repository of the working tree as it is now, without what git would ignore."""

    def bulk(folder, names):
        at_top = folder == str(ROOT)
        hidden = [name for name in names if name.startswith(".") and (ROOT / name).is_dir()]
        return [*hidden, ".git", *(name for name in names if name.startswith("build"))] * at_top

    folder = shutil.copytree(ROOT, tmp_path_factory.mktemp("git") / "fovea", ignore=bulk)
    author = "-c user.name=test -c user.email=test@localhost -c commit.gpgsign=false"
    execute("sh", "-ec", f"git init -q; git add -A; git {author} commit -qm all", cwd=folder)
    return folder


@pytest.fixture
def clone(repository, tmp_path):
    execute("git", "clone", "--quiet", f"file://{repository}", tmp_path / "clone")
    return tmp_path / "clone"


@pytest.fixture
def venv(tmp_path):
    """An empty environment, whose pip needs no network: it borrows the tests' own packages."""
    folder = tmp_path / "venv"
    execute(sys.executable, "-m", "venv", "--without-pip", folder)
    packages = sysconfig.get_path("purelib", vars={"base": folder})
    with open(f"{packages}/borrowed.pth", "w") as paths:
        paths.write("\n".join(site.getsitepackages()))
    # pip reads the 0 as the value of "build isolation".
    (folder / "pip.conf").write_text(
        "[global]\nno-index = 1\nno-build-isolation = 0\nno-cache-dir = 1\n"
    )
    return folder
