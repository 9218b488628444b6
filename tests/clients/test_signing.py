"""Every client makes the same signed URL of a source's file, with no call to the daemon."""

import json
import sys
from pathlib import Path

import pytest
from support import BUILD
from support.clients import CLIENTS, COMMAND, OCTAVE, QUICK_JVM, execute, need
from support.daemon import Daemon
from support.site import KEY, opened, plain_image, signed

# From `openssl dgst -sha256 -hmac KEY`.
WORKED = (
    "/v1/sources/shop/2026/hat.heic?steps=resize:width=640&format=auto&expires=4102444800"
    "&signature=5c85fcc1fc293ff641f9e0c6982d7a020cc8a3ded566be7c426056bb281a35d5"
)
ODD_NAME = "été 100%+a&b=c,d:e?#(it's)*~!.png"
ODD_TARGET = (
    "/v1/sources/shop/%C3%A9t%C3%A9%20100%25%2Ba%26b%3Dc%2Cd%3Ae%3F%23%28it%27s%29%2A~%21.png"
    "?steps=resize:width=8/invert&v=a%20b%2B%27%C3%A9%27%2A~%23"
)
CASES = [
    ("shop/2026/hat.heic", {"steps": "resize:width=640", "format": "auto", "expires": 4102444800}),
    (f"shop/{ODD_NAME}", {"steps": "resize:width=8/invert", "v": "a b+'é'*~#"}),
    ("/shop/a.png", {}),
]
PYTHON = """
import json, sys, fovea
for path, query in json.loads(sys.argv[2]):
    print(fovea.source_url(path, key=sys.argv[1], **query))
"""


def javascript(script, status=0):
    folder = (CLIENTS / "javascript").as_uri()
    Path("main.mjs").write_text(
        f'import {{ nextLoader, sourceUrl, srcset }} from "{folder}/fovea.js";\n'
        f'import {{ signer }} from "{folder}/sign.js";\n{script}'
    )
    env = {"DENO_NO_UPDATE_CHECK": 1, "DENO_DIR": Path("deno").resolve()}
    words = sys.executable, "-m", "deno", "run", "--quiet", "--no-remote", "main.mjs"
    return execute(*words, env=env, status=status).stdout


def in_octave(value):
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)


@pytest.fixture(params=["c", "command", "python", "java", "octave", "javascript"])
def sign(request):
    """Gives a URL for each of the cases."""

    def c(key, cases, status):
        for path, query in cases:
            pairs = (f"{name}={value}" for name, value in query.items())
            yield execute(BUILD / "sign-library", key, path, *pairs, status=status).stdout

    def command(key, cases, status):
        Path("key").write_text(key)
        for path, query in cases:
            words = [query["steps"]] if "steps" in query else []
            for name, value in query.items():
                words += {"steps": [], "v": [f"--query=v={value}"]}.get(name, [f"--{name}", value])
            yield execute(COMMAND, "sign", path, *words, "--key-file=key", status=status).stdout

    def python(key, cases, status):
        words = sys.executable, "-c", PYTHON, key, json.dumps(cases)
        yield execute(*words, env={"PYTHONPATH": CLIENTS / "python"}, status=status).stdout

    def java(key, cases, status):
        rows = ([key.rstrip("\n"), path, *sum(query.items(), ())] for path, query in cases)
        Path("cases").write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
        classes = request.getfixturevalue("java_classes")
        yield execute("java", *QUICK_JVM, "-cp", classes, "Sign", "cases", status=status).stdout

    def octave(key, cases, status):
        need("octave-cli")
        Path("key").write_text(key)
        rows = (map(in_octave, [path, *sum(query.items(), ())]) for path, query in cases)
        calls = (f"disp(fovea.source_url({', '.join(r)}, 'key', fileread('key')));" for r in rows)
        Path("calls.m").write_text("\n".join(calls))
        yield execute(*OCTAVE, "calls.m", status=status).stdout

    def script(key, cases, status):
        yield javascript(
            f"for (const [path, query] of {json.dumps(cases)})"
            f"  console.log(sourceUrl(path, {{ ...query, sign: signer({json.dumps(key)}) }}));",
            status,
        )

    ways = {way.__name__: way for way in (c, command, python, java, octave)}
    way = ways.get(request.param, script)
    return lambda key, cases, status=0: b"".join(way(key, cases, status)).decode().splitlines()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    home = tmp_path_factory.mktemp("site")
    (home / "2026").mkdir()
    for name in ("2026/hat.heic", ODD_NAME, "a.png"):
        (home / name).write_bytes(plain_image((255, 0, 0)))
    secrets = tmp_path_factory.mktemp("secrets")
    (secrets / "key").write_text(f"{KEY}\n")
    (secrets / "tokens").write_text("a-token-for-these-tests\n")
    daemon = Daemon(
        *("--source", f"shop={home.as_uri()}", "--cache-dir", secrets / "cache"),
        *("--signing-key-file", secrets / "key", "--token-file", secrets / "tokens"),
    )
    yield daemon
    daemon.stop()


def test_urls_are_the_worked_ones_and_the_daemon_takes_them(sign, site):
    urls = sign(f" {KEY}\n", CASES)
    assert urls == [WORKED, signed(ODD_TARGET), signed("/v1/sources/shop/a.png")]
    assert [opened(site.get(url)).width for url in urls] == [640, 8, 16]
    assert site.get(urls[2].partition("?")[0]).status == 401


def test_an_empty_key_signs_nothing(sign):
    assert sign(" \n", CASES[:1], status=1) == []


def test_srcset_and_the_next_loader():
    printed = javascript(f"""
        const base = "https://img.example/", sign = signer("{KEY}");
        const expires = new Date(4102444800500);
        console.log([
          srcset("shop/a, b.jpg", [320, 640], {{ base, steps: "unsharp", quality: 70 }}),
          srcset("shop/a.jpg", [8], {{ steps: "crop/resize:width={{width}}", sign, expires }}),
          nextLoader("shop")({{ src: "/a.jpg", width: 640, quality: 75 }}),
          nextLoader("shop", {{ preset: "w{{width}}" }})({{ src: "a.jpg", width: 64, quality: 7 }}),
        ].join("\\n"));""")
    candidate = (
        "https://img.example/v1/sources/shop/a%2C%20b.jpg"
        "?steps=resize:width={0},enlarge=false/unsharp&format=auto&quality=70 {0}w"
    )
    file = "/v1/sources/shop/a.jpg"
    assert printed.decode().splitlines() == [
        f"{candidate.format(320)}, {candidate.format(640)}",
        signed(f"{file}?steps=crop/resize:width=8&format=auto&expires=4102444800") + " 8w",
        f"{file}?steps=resize:width=640,enlarge=false&format=auto&quality=75",
        f"{file}?format=auto&preset=w64",
    ]


def test_the_next_loader_takes_its_src_for_a_url():
    own = ["/é+ 5%.jpg", "/%C3%A9+%205%25.jpg", "/a.jpg?t=7"]
    others = [
        "/_next/static/media/a.0f.png",
        "https://other.example/a.jpg",
        "//other.example/a.jpg",
    ]
    in_cms = ["https://cms.example/files/a.jpg", "https://cms.example/files-2/a.jpg", "/a.jpg"]
    printed = javascript(f"""
        const preset = "w{{width}}", local = nextLoader("shop", {{ preset }});
        const cms = nextLoader("cms", {{ preset, prefix: "https://cms.example/files" }});
        for (const src of {json.dumps(own + others)})
          console.log(local({{ src, width: 64 }}));
        for (const src of {json.dumps(in_cms)}) console.log(cms({{ src, width: 64 }}));""")
    assert printed.decode().splitlines() == [
        *["/v1/sources/shop/%C3%A9%2B%205%25.jpg?format=auto&preset=w64"] * 2,
        "/v1/sources/shop/a.jpg?format=auto&preset=w64&v=t=7",
        *others,
        "/v1/sources/cms/a.jpg?format=auto&preset=w64",
        *in_cms[1:],
    ]
