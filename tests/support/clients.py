"""Runs the clients as a user would: as programs, with FOVEA_URL in their environment."""

import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from .daemon import BUILD, PATIENCE, ROOT, environment
from .service import noise

CLIENTS = ROOT / "clients"
COMMAND = BUILD / "fovea"
OCTAVE = ["octave-cli", "--quiet", "--norc", "--no-history", "--path", CLIENTS / "octave"]
# A short run does not repay the optimizing compiler.
QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
PICTURE = noise(0, 40, 56)


def need(program):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")


def execute(*command, url=None, env=None, status=0, **options):
    """The finished process, which must end with `status`. Its `stderr` is text."""
    done = subprocess.run(
        list(map(str, command)),
        env=environment({"FOVEA_URL": url} | (env or {})),
        stdin=None if "input" in options else subprocess.DEVNULL,
        capture_output=True,
        timeout=5 * PATIENCE,
        check=False,
        **options,
    )
    done.stderr = done.stderr.decode(errors="replace")
    assert done.returncode == status, done.stdout.decode(errors="replace")[-3000:] + done.stderr
    assert "Sanitizer" not in done.stderr, done.stderr  # its status may be the expected one
    return done


def compile_java(folder, *sources, class_path=""):
    need("javac")
    quick = [f"-J{flag}" for flag in QUICK_JVM]
    execute("javac", *quick, "-cp", class_path or folder, "-d", folder, *sources)


def pixels(path):
    with Image.open(path) as picture:
        return np.asarray(picture)


def names_in(folder):
    """Of every file in and below it, hidden ones too."""
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())
