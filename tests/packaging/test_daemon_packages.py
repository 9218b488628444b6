"""Each way to install the daemon gives one that runs a job, far from the checkout."""

import os
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import BUILD, ROOT
from support.clients import PICTURE, execute, need, pixels
from support.service import encoded, pixels_of


def start_as_the_unit_says(start_daemon, root, prefix):
    """The files lie under `root`, as if it were /."""
    unit = Path(f"{root}{prefix}/lib/systemd/system/fovead.service").read_text()
    program, flag, config = shlex.split(re.search("^ExecStart=(.*)", unit, re.M)[1])
    assert program == f"{prefix}/bin/fovead"
    daemon = start_daemon(flag, f"{root}{config}", program=f"{root}{program}")
    assert np.array_equal(pixels_of(daemon.post("invert", encoded(PICTURE))), 255 - PICTURE)
    return daemon


def test_an_install_under_a_prefix_keeps_an_edited_config(start_daemon, tmp_path):
    execute("cmake", "--install", BUILD, "--prefix", tmp_path)
    config = tmp_path / "etc/fovea/fovea.conf"
    assert config.read_text() == (ROOT / "config/fovea.conf").read_text()
    config.write_text("max-steps = 1\n")
    execute("cmake", "--install", BUILD, "--prefix", tmp_path)
    start_as_the_unit_says(start_daemon, "", tmp_path).refusal(400, "gray/gray", encoded(PICTURE))

    need("groff")
    manual = execute(
        "groff",
        "-man",
        "-ww",
        "-Tascii",
        "-P-cbou",
        "-rLL=400n",
        tmp_path / "share/man/man8/fovead.8",
    )
    flags = re.findall(r"^  (--\S+)", execute(BUILD / "fovead", "--help").stdout.decode(), re.M)
    assert re.findall(r"^ {7}(--\S+)", manual.stdout.decode(), re.M)[-len(flags) :] == flags
    assert not manual.stderr


def test_the_debian_package_installs_runs_and_is_purged(start_daemon, tmp_path):
    need("dpkg-shlibdeps")
    execute("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path / "made")
    [package] = (tmp_path / "made").glob("fovea_*.deb")
    depends = execute("dpkg-deb", "--field", package, "Depends").stdout.decode()
    assert "libmicrohttpd" in depends and "libcurl" in depends and "cuda" not in depends
    assert all(name in depends for name in ("libheif1", "libavif", "librsvg2-2"))

    # A root of its own has none of the dependencies, which the programs take from the machine.
    root = tmp_path / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    forces = "--force-depends,not-root,script-chrootless,bad-path"
    dpkg = "dpkg", f"--root={root}", f"--log={tmp_path}/dpkg.log", forces
    execute(*dpkg, "--install", package)
    for page in ("man1/fovea.1", "man3/libfovea.3", "man8/fovead.8"):
        assert (root / "usr/share/man" / page).stat().st_size > 1000
    if shutil.which("deb-systemd-helper"):
        assert (root / "etc/systemd/system/sockets.target.wants/fovead.socket").is_symlink()

    daemon = start_as_the_unit_says(start_daemon, root, "/usr")
    words = root / "usr/bin/fovea", "run", "invert", "-o", tmp_path / "out.png"
    execute(*words, url=daemon.url, input=encoded(PICTURE))
    assert np.array_equal(pixels(tmp_path / "out.png"), 255 - PICTURE)
    daemon.stop()

    config = root / "etc/fovea/fovea.conf"
    config.write_text("max-steps = 1\n")
    execute(*dpkg, "--install", package)
    assert config.read_text() == "max-steps = 1\n"
    execute(*dpkg, "--purge", "fovea")
    assert not [*root.rglob("fovead*")] and not config.exists()


@pytest.fixture
def without_libcurl(tmp_path):
    """An environment in which pkg-config knows every library but that."""
    folder = tmp_path / "pkgconfig"
    folder.mkdir()
    places = execute("pkg-config", "--variable=pc_path", "pkg-config").stdout.decode().strip()
    for place in reversed(places.split(":")):
        for file in Path(place).glob("*.pc"):
            if file.name != "libcurl.pc":
                (folder / file.name).unlink(missing_ok=True)
                (folder / file.name).symlink_to(file)
    return {"PKG_CONFIG_LIBDIR": folder}


def test_from_a_git_url_and_with_no_libcurl(start_daemon, clone, tmp_path, without_libcurl):
    """The one test that builds the daemon again, and so without optimization."""
    options = "-GNinja", "-DFOVEA_CUDA=OFF", "-DCMAKE_BUILD_TYPE=None"
    execute("cmake", "-B", "build", *options, cwd=clone, env=without_libcurl)
    execute("cmake", "--build", "build", "--parallel", os.cpu_count(), cwd=clone)
    root = tmp_path / "root"
    execute("cmake", "--install", "build", cwd=clone, env={"DESTDIR": root})
    shutil.rmtree(clone)
    assert os.listdir(root / "usr/local/bin") == ["fovead"]
    start_as_the_unit_says(start_daemon, root, "/usr/local")
