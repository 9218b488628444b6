import re
import shutil
import sys

from support import BUILD, ROOT
from support.clients import execute


def test_each_client_that_is_there_gets_a_row(tmp_path):
    (tmp_path / "curl").symlink_to(shutil.which("curl"))
    options = f"--build={BUILD}", "--size=hd", "--rounds=1"
    done = execute(sys.executable, ROOT / "bench/run-clients", *options, env={"PATH": tmp_path})
    compared = re.findall(r"^\| (\w+) \| [\d.]+ \| [-+]\d+% \|", done.stdout.decode(), re.M)
    assert compared == ["fovea", "Python"] * 2
