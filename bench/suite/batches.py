"""The section `batches`: 256 small JPEGs in one request, beside torchvision in its own process."""

import io
import re
import tarfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from . import load, pictures
from .load import Request
from .options import Failure, Options
from .processes import Child, python_command
from .report import Report
from .servers import Fovea

COUNT, CLIENTS = 256, 8
SIZES = [(500, 375), (500, 333), (375, 500), (500, 375)]  # ImageNet's commonest
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
IMAGENET = (
    "resize:short=256,filter=linear/crop:width=224,height=224,gravity=center/"
    f"standardize:mean={':'.join(map(str, MEAN))},std={':'.join(map(str, STD))}"
)


@dataclass(frozen=True)
class BatchRow:
    key: str
    name: str
    target: str
    has_peer: bool = True


ROWS = [
    BatchRow(
        "resized",
        "Resized to 224×224, as uint8",
        "resize:width=224,height=224,filter=linear?layout=chw&depth=8",
    ),
    BatchRow(
        "imagenet", "ImageNet's preparation, as float16", f"{IMAGENET}?layout=chw&dtype=float16"
    ),
    BatchRow("files", "Thumbnails 224 wide, as JPEG", "resize:width=224?format=jpeg", False),
]


def tarred(files: list[bytes]) -> bytes:
    body = io.BytesIO()
    with tarfile.open(fileobj=body, mode="w") as archive:
        for index, file in enumerate(files):
            entry = tarfile.TarInfo(str(index))
            entry.size = len(file)
            archive.addfile(entry, io.BytesIO(file))
    return body.getvalue()


def _write_files(options: Options) -> Path:
    sheet, random = pictures.named(options.photos, "4k"), np.random.default_rng(0)
    path, files = options.scratch / "batch.tar", []
    for index in range(COUNT):
        width, height = SIZES[index % len(SIZES)]
        top, left = random.integers(np.subtract(sheet.shape[:2], (height, width)))
        files.append(pictures.encode(sheet[top : top + height, left : left + width], "jpeg"))
    path.write_bytes(tarred(files))
    return path


def read_files(path: Path) -> list[bytes]:
    with tarfile.open(path) as archive:
        return [file.read() for file in map(archive.extractfile, archive) if file]


def _levels_from_torchvision(fovea: Fovea, upload: Path) -> float:
    """The largest difference from the reference that the peer has left beside the upload."""
    theirs = np.load(upload.with_suffix(".npy"))
    reply = fovea.send(f"/v1/batch/{IMAGENET}?layout=chw", upload.read_bytes())
    ours = np.load(io.BytesIO(reply.body))[: len(theirs)]
    return float(np.abs((ours - theirs) * np.reshape(STD, (3, 1, 1))).max() * 255)


def _measure(options: Options, fovea: Fovea, request: Request) -> dict[str, float]:
    with fovea.client() as client:
        reply = client.send(request.path, request.upload.read_bytes())
        ms = load.median_ms(load.series(client, request, 0.2 if options.quick else 2))
    load.apply(options, fovea, request, 0.3, clients=CLIENTS)  # its pools grow
    loaded = load.apply(options, fovea, request, 0.8 if options.quick else 5, clients=CLIENTS)
    return {"ms": ms, "rate": loaded.rate * COUNT, "megabytes": len(reply.body) / 1e6}


def run(options: Options, report: Report) -> None:
    with ExitStack() as stack:
        fovea = Fovea(options, options.backend)
        stack.callback(fovea.stop)
        upload, peer = _write_files(options), None
        if options.peers and options.on_gpu:
            peer = Child(python_command("torchvision_batches", str(upload)), talks=True)
            stack.callback(peer.stop)
        fovea.wait_until_ready(45)
        report.about["device"] = fovea.device()["name"]
        if peer:
            with report.attempt("torchvision"):
                report.about["torchvision"] = peer.read_line(90)
                report.about["levels"] = round(_levels_from_torchvision(fovea, upload), 3)
                report.score("batch/levels", report.about["levels"])
                report.save()
        if not fovea.wait_until_warm(60):
            raise Failure("the daemon did not warm up")

        for row in (row for row in ROWS if re.search(options.only, row.key)):
            with report.attempt(row.name):
                found = _measure(options, fovea, Request(f"/v1/batch/{row.target}", upload))
                if peer and row.has_peer and "torchvision" in report.about:
                    peer.write_line(row.key)
                    found["peer_rate"] = float(peer.read_line(60))
                    found["lead"] = found["rate"] / found["peer_rate"]
                    report.score("batch/throughput", found["lead"])
                report.row("batches", name=row.name, **found)
