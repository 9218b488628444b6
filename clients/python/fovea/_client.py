"""The blocking client, and the pipelines and jobs that belong to one."""

from __future__ import annotations

import json
import math
import os
import secrets
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias
from urllib.parse import quote

from ._batch import Batch
from ._bound import BoundChain, query_of
from ._errors import TimedOut
from ._files import format_of
from ._inputs import Body, FilePath, Source, Stored, body_of, edge_list, form, known_options
from ._result import Result, unbundled
from ._steps import Catalog
from ._transport import Transport

if TYPE_CHECKING:
    import PIL.Image
    from numpy.typing import NDArray

Graph: TypeAlias = Source | Iterable[Iterable[float | str]]

_LONGEST_POLL_SECONDS = 20


class Client:
    """Talks to one daemon, over connections that it keeps. Threads may share it.

    `url` is http://HOST:PORT, https://HOST:PORT or unix:PATH; by default FOVEA_URL, or else the
    daemon's default. `token` is by default FOVEA_TOKEN. When the daemon is busy, a request waits
    as Retry-After says, for `patience` seconds in all. `timeout` is the longest silence to bear.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        patience: float = 60,
        timeout: float | None = None,
    ) -> None:
        self._transport = Transport(url, token, patience, timeout)
        self._catalog: Catalog | None = None
        self.url = self._transport.url

    def image(self, source: Source | Stored | Pipeline) -> Pipeline:
        """Begins a pipeline on an image or a signal. Nothing is sent yet."""
        return Pipeline(self, source)

    def batch(self, sources: Iterable[Source]) -> Batch:
        """Begins steps on each of a list of sources, or on an array along its first axis."""
        return Batch(self, sources)

    def outputs(
        self, pipeline: Mapping[str, Any], image: Source | Stored, /, **parts: Source
    ) -> dict[str, Result]:
        """Runs a JSON pipeline, which makes several outputs from one upload, and gives them."""
        image = _fetched(image)
        options = {k: v for k, v in known_options(image).items() if k not in pipeline}
        bodies = {name: self._part(part, options) for name, part in parts.items()}
        if isinstance(image, Stored):
            pipeline = {**pipeline, "image": image.id}
        else:
            bodies["image"] = body_of(image)
        bodies["pipeline"] = _json(pipeline)
        return unbundled(
            self._transport.request("POST", f"/v1/run{query_of(options)}", *form(bodies))
        )

    def graph(self, algorithm: str, graph: Graph, /, **options: Any) -> Any:
        """Runs `bfs`, `sssp`, `pagerank` and the like, and gives the JSON reply.

        `graph` is a file, or rows of (from, to) or (from, to, weight). A vertex is a number or a
        name. With another `format`, this gives a Result.
        """
        is_file = isinstance(graph, str | os.PathLike | bytes | bytearray | memoryview)
        source: Any = graph
        body = body_of(source if is_file or hasattr(graph, "read") else edge_list(source))
        target = f"/v1/graph/{quote(algorithm, safe='')}{query_of(options)}"
        result = self._transport.request("POST", target, body)
        return result.findings if result.format == "json" else result

    def store(self, source: Source) -> Stored:
        """Uploads an image once, for many pipelines."""
        body = self._part(source, {})
        return Stored(self._transport.request("POST", "/v1/images", body).findings["id"])

    def delete(self, stored: Stored) -> None:
        self._transport.request("DELETE", f"/v1/images/{quote(stored.id, safe='')}")

    def job(self, id: str) -> Job:
        """A job that was submitted earlier, perhaps by another process."""
        return Job(self, id)

    def operations(self) -> Catalog:
        """The daemon's operations by name, as /v1/ops describes them."""
        if self._catalog is None:
            rows = self._transport.request("GET", "/v1/ops").findings["ops"]
            self._catalog = {row["name"]: row for row in rows}
        return self._catalog

    def device(self) -> Any:
        """The daemon's back end, GPUs, versions and memory."""
        return self._transport.request("GET", "/v1/device").findings

    def close(self) -> None:
        """Closes the idle connections. The client stays usable."""
        self._transport.close()

    def _part(self, source: Any, options: Mapping[str, Any]) -> Body:
        """A request has one `has_alpha` and one `axes`. An array that differs goes as a TIFF."""
        source = _fetched(source)
        if any(options.get(key) != value for key, value in known_options(source).items()):
            source = self.image(source).run(format="tiff")
        return body_of(source)

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"fovea.Client({self.url!r})"


class Pipeline(BoundChain):
    """Steps on a source. Each operation is a method, which gives a longer pipeline.

    `run`, `save`, `array`, `pillow`, `findings` and `submit` send it, in one request. Their
    keywords are the API's query, such as `format`, `depth`, `quality`, `page`, `icc`, `samples`,
    `axes`, `voxel`, `series` and `rate`. A parameter of type image takes any source, or another
    pipeline.
    `array` and `pillow` give no findings, so they log a warning, a scale and a truncated list.
    """

    def run(self, **options: Any) -> Result:
        """Gives the reply, by default a PNG, or JSON after a measurement."""
        return self._send(options)

    def save(self, path: FilePath, **options: Any) -> Result:
        """Writes the result in the format of the file's extension, whole or not at all."""
        target = Path(path).expanduser()
        return self._send({"format": format_of(target), **options}, into=target)

    def array(self, **options: Any) -> NDArray[Any]:
        """Gives float32, in 0..1 for an integer input; `depth=8` or 16 gives integers."""
        return self._send({**options, "format": "npy"})._logged().array()

    def pillow(self, **options: Any) -> PIL.Image.Image:
        return self._send({"format": "png", **options})._logged().pillow()

    def findings(self, **options: Any) -> Any:
        """Gives what the last step measured, with every step's findings under `steps`."""
        return self._send({**options, "format": "json"}).findings

    def submit(self, **options: Any) -> Job:
        """Leaves the work with the daemon, as a job that outlasts this process and its restarts."""
        headers = {"Prefer": "respond-async", "Idempotency-Key": secrets.token_hex(16)}
        return Job(self._client, self._send(options, headers).findings["id"])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """So that NumPy, Matplotlib and `Client.image` take a pipeline as they take an array."""
        array = self.array()
        return array if dtype is None else array.astype(dtype)

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, Any]:
        measures = self._steps and self._entry(self._steps[-1][0]).get("measures")
        return self.run(format="json" if measures else "png")._repr_mimebundle_()

    def _send(
        self,
        options: Mapping[str, Any],
        headers: Mapping[str, str] | None = None,
        into: Path | None = None,
    ) -> Result:
        source = _fetched(self._source)
        known = known_options(source)
        options = {**options, **{k: v for k, v in known.items() if options.get(k) is None}}
        steps, parts = self._steps_and_parts(options)
        query = query_of(options)
        path = quote(steps, safe="/:,=")
        request = self._client._transport.request
        if not isinstance(source, Stored):
            target = f"/v1/run/{path}{query}"
            body, kind = (
                form({"image": body_of(source), **parts}) if parts else (body_of(source), {})
            )
        elif parts or headers:  # which a GET cannot have
            target = f"/v1/run{query}"
            body, kind = form({"pipeline": _json({"image": source.id, "steps": steps}), **parts})
        else:
            return request(
                "GET", f"/v1/images/{quote(source.id, safe='')}/{path}{query}", into=into
            )
        return request("POST", target, body, {**kind, **(headers or {})}, into)


class Job:
    """Work that the daemon keeps on its disk. `Client.job(id)` finds it again."""

    def __init__(self, client: Client, id: str) -> None:
        self.id = id
        self._request = client._transport.request
        self._path = f"/v1/jobs/{quote(id, safe='')}"

    def status(self) -> Any:
        """`state`, `progress` (0 to 1), `error` and `expires`."""
        return self._request("GET", self._path).findings

    def result(self, timeout: float = math.inf) -> Result:
        """Waits for the end, and gives or raises what `run` would have."""
        deadline = time.monotonic() + timeout
        while True:
            seconds = min(max(deadline - time.monotonic(), 0), _LONGEST_POLL_SECONDS)
            state = self._request("GET", f"{self._path}?wait={seconds:.3f}").findings["state"]
            if state not in ("queued", "running"):
                return self._request("GET", f"{self._path}/result")
            if time.monotonic() >= deadline:
                raise TimedOut(f"Job {self.id} is still {state} after {timeout} s.")

    def cancel(self) -> None:
        """Stops the job, or removes one that has ended."""
        self._request("DELETE", self._path)

    def __repr__(self) -> str:
        return f"<fovea.Job {self.id}>"


def _fetched(source: Any) -> Any:
    """The source, or the array that a pipeline or an NPY reply stands for."""
    if isinstance(source, Result) and known_options(source):
        return source.array()
    return source.array() if isinstance(source, Pipeline) else source


def _json(document: Mapping[str, Any]) -> Body:
    return body_of(json.dumps(document).encode())
