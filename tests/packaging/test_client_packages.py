"""The clients, installed as docs/clients.md says, and each example there as it is written."""

import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import BUILD, ROOT
from support.clients import CLIENTS, OCTAVE, PICTURE, QUICK_JVM, execute, need, pixels
from support.service import encoded

SECTIONS = dict(
    re.findall(r"^## (.*?)\n(.*?)(?=^## |\Z)", (ROOT / "docs/clients.md").read_text(), re.M | re.S)
)
DEBIAN_MAVEN = Path("/usr/share/maven-repo")


def blocks(section):
    return re.findall(r"^```(\w+)\n(.*?)^```", SECTIONS[section], re.M | re.S)


@pytest.fixture
def follow(fovea, clone, venv, tmp_path):
    """Runs the blocks of these sections in turn, in a clone that has the files which they name."""
    photo = Image.open(ROOT / "docs/deblur/before.jpg").crop((160, 40, 288, 168))
    (clone / "photos").mkdir()
    for name in ("in.jpg", "photos/a.jpg", "photos/b.png"):
        photo.save(clone / name)
    shutil.copy(ROOT / "docs/deblur/psf.png", clone)
    (clone / "edges.txt").write_text("1 2\n2 3\n3 1\n")
    (clone / "sizes.json").write_text('{"outputs": {"small.webp": "resize:width=32"}}')
    home = tmp_path / "home"
    env = {
        "HOME": home,
        "PATH": f"{home}/.local/bin:{venv}/bin:{os.environ['PATH']}",
        "CMAKE_GENERATOR": "Ninja",
        "CMAKE_BUILD_TYPE": "None",
        "JAVA_TOOL_OPTIONS": " ".join(QUICK_JVM),
    }
    runners = {
        "sh": ["bash", "-e", "-o", "pipefail", "-c"],
        "python": [venv / "bin/python", "-c"],
        "matlab": [*OCTAVE[:-2], "--eval"],
    }

    def run(*sections):
        printed = ""
        for language, text in (block for section in sections for block in blocks(section)):
            if language in runners:
                done = execute(*runners[language], text, url=fovea.url, env=env, cwd=clone)
                printed += done.stdout.decode()
            else:
                (clone / {"c": "example.c", "java": "Example.java"}[language]).write_text(text)
        return printed

    return run


def test_every_example_is_run():
    tested = ["The command", "C", "Python", "Java", "Octave and MATLAB", "JavaScript"]
    assert [section for section in SECTIONS if blocks(section)] == tested


def test_javascript(tmp_path):
    shutil.copytree(ROOT / "clients/javascript", tmp_path / "node_modules/fovea")
    (tmp_path / "package.json").write_text('{"dependencies": {"fovea": "*"}}')
    (_, page), (_, loader) = blocks("JavaScript")
    (tmp_path / "loader.mjs").write_text(loader)
    (tmp_path / "main.mjs").write_text(
        f'import loader from "./loader.mjs";\n{page}'
        'console.log(img);\nconsole.log(loader({ src: "/hat.heic", width: 640 }));\n'
    )
    env = {"DENO_NO_UPDATE_CHECK": 1, "DENO_DIR": tmp_path / "deno", "FOVEA_KEY": "k" * 32}
    deno = sys.executable, "-m", "deno", "run", "--quiet", "--no-remote", "--allow-env"
    img, url = execute(*deno, "main.mjs", env=env, cwd=tmp_path).stdout.decode().splitlines()
    original = "https://img.example/v1/sources/shop/hat.heic"
    widths = re.findall(rf"{original}\?\S*width=(\d+)\S*signature=\S+ \1w", img)
    assert widths == ["320", "640", "1280"]
    assert url == f"{original}?format=auto&preset=w640"


def test_the_command_and_the_library_without_the_daemon(follow, clone, tmp_path):
    assert '"values"' in follow("The command", "C")
    assert os.listdir(tmp_path / "home/.local/bin") == ["fovea"]
    assert pixels(clone / "out.jpg").shape == (800, 800, 3)
    assert pixels(clone / "small/b.webp").shape == (400, 400, 3)
    assert pixels(clone / "gray.png").shape == (128, 128)


def test_python_from_a_git_url(follow, clone):
    assert "git+file://" in SECTIONS["Python"]
    assert "[0, 0.5, 2.5]" in follow("Python")
    assert pixels(clone / "out.jpg").shape == (800, 800, 3)
    assert pixels(clone / "200.webp").shape == (200, 200, 3)


def test_python_from_its_wheel_needs_nothing_else(fovea, venv, tmp_path):
    pip = venv / "bin/python", "-m", "pip"
    execute(*pip, "wheel", CLIENTS / "python", "--wheel-dir", tmp_path)
    execute(*pip, "install", *tmp_path.glob("fovea_client-*-py3-none-any.whl"))
    next(venv.rglob("borrowed.pth")).unlink()
    script = "import fovea, sys; fovea.image(sys.stdin.buffer).invert().save('out.png')"
    words = venv / "bin/python", "-I", "-c", script
    execute(*words, url=fovea.url, input=encoded(PICTURE), cwd=tmp_path)
    assert np.array_equal(pixels(tmp_path / "out.png"), 255 - PICTURE)
    assert [*venv.rglob("fovea/py.typed")]


def test_java_with_plain_javac(follow, clone):
    need("javac")
    assert "2.5" in follow("Java")
    assert pixels(clone / "out.jpg").shape == (800, 800, 3)


def test_maven_builds_the_jar_from_debians_plugins(clone, tmp_path):
    need("mvn")
    pom = (CLIENTS / "java/pom.xml").read_text()
    for plugin, version in re.findall(r"(maven-\w+-plugin)<.*\s*<version>([^<]*)", pom):
        if not (DEBIAN_MAVEN / "org/apache/maven/plugins" / plugin / version).exists():
            pytest.skip(f"needs {plugin} {version} in {DEBIAN_MAVEN}")
    # Links, since Maven writes into its repository.
    execute("cp", "--recursive", "--symbolic-link", DEBIAN_MAVEN, tmp_path / "repository")
    offline = "--offline", "--batch-mode", f"-Dmaven.repo.local={tmp_path}/repository"
    env = {"MAVEN_OPTS": " ".join(QUICK_JVM)}
    execute("mvn", *offline, "-f", "clients/java", "package", cwd=clone, env=env)
    [jar] = clone.glob("clients/java/target/fovea-client-*.jar")
    assert b"exports fovea.client" in execute("jar", "--describe-module", "--file", jar).stdout


def test_octave(follow, clone):
    need("octave-cli")
    follow("Octave and MATLAB")
    assert pixels(clone / "out.jpg").shape == (800, 800, 3)


def test_the_clients_have_the_daemons_version():
    version = execute(BUILD / "fovead", "--version").stdout.decode().split()[1]
    assert f'__version__ = "{version}"' in (CLIENTS / "python/fovea/__init__.py").read_text()
    assert re.search("<version>(.*?)<", (CLIENTS / "java/pom.xml").read_text())[1] == version
