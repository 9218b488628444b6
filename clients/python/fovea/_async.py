"""The client for asyncio. Requests and conversions run on threads, so the loop never waits."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, TypeVar

from ._batch import Batch, items_of
from ._client import Client, Graph, Job, Pipeline
from ._inputs import FilePath, Source, Stored
from ._result import Result
from ._steps import Catalog, Chain
from ._transport import Call, current_call

if TYPE_CHECKING:
    import PIL.Image
    from numpy.typing import NDArray

T = TypeVar("T")
Blocking = TypeVar("Blocking", bound=Chain)


class AsyncClient:
    """A Client whose requests are awaited, up to `connections` of them at once.

    Canceling a task hangs up on its request, and the daemon stops that work.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        patience: float = 60,
        timeout: float | None = None,
        connections: int = 32,
    ) -> None:
        self._client = Client(url, token, patience=patience, timeout=timeout)
        self._threads = ThreadPoolExecutor(connections, "fovea")
        self.url = self._client.url

    def image(self, source: Source | Stored) -> AsyncPipeline:
        return AsyncPipeline(self, source)

    def batch(self, sources: Iterable[Source]) -> AsyncBatch:
        return AsyncBatch(self, sources)

    async def outputs(
        self, pipeline: Mapping[str, Any], image: Source | Stored, /, **parts: Source
    ) -> dict[str, Result]:
        return await self._call(lambda: self._client.outputs(pipeline, image, **parts))

    async def graph(self, algorithm: str, graph: Graph, /, **options: Any) -> Any:
        return await self._call(lambda: self._client.graph(algorithm, graph, **options))

    async def store(self, source: Source) -> Stored:
        return await self._call(lambda: self._client.store(source))

    async def delete(self, stored: Stored) -> None:
        await self._call(lambda: self._client.delete(stored))

    def job(self, id: str) -> AsyncJob:
        return AsyncJob(self, self._client.job(id))

    async def operations(self) -> Catalog:
        return await self._call(self._client.operations)

    async def device(self) -> Any:
        return await self._call(self._client.device)

    async def close(self) -> None:
        """Waits for the requests in flight, and ends the threads and the connections."""
        await asyncio.to_thread(self._threads.shutdown)
        self._client.close()

    async def __aenter__(self) -> AsyncClient:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _call(self, work: Callable[[], T]) -> T:
        call = Call()

        def run() -> T:
            current_call.set(call)
            return work()

        try:
            return await asyncio.wrap_future(self._threads.submit(run))
        except asyncio.CancelledError:
            call.cancel()
            raise


class AsyncPipeline(Chain):
    """A Pipeline whose `run`, `save`, `array`, `pillow`, `findings` and `submit` are awaited."""

    def __init__(self, client: AsyncClient, source: Source | Stored) -> None:
        super().__init__(source, client._client.operations)
        self._client = client

    async def run(self, **options: Any) -> Result:
        return await self._client._call(lambda: self._blocking().run(**options))

    async def save(self, path: FilePath, **options: Any) -> Result:
        return await self._client._call(lambda: self._blocking().save(path, **options))

    async def array(self, **options: Any) -> NDArray[Any]:
        return await self._client._call(lambda: self._blocking().array(**options))

    async def pillow(self, **options: Any) -> PIL.Image.Image:
        return await self._client._call(lambda: self._blocking().pillow(**options))

    async def findings(self, **options: Any) -> Any:
        return await self._client._call(lambda: self._blocking().findings(**options))

    async def submit(self, **options: Any) -> AsyncJob:
        job = await self._client._call(lambda: self._blocking().submit(**options))
        return AsyncJob(self._client, job)

    def _blocking(self) -> Pipeline:
        return _with_steps(self._client._client.image(self._source), self)


class AsyncBatch(Chain):
    """A Batch whose `array`, `run` and `findings` are awaited."""

    def __init__(self, client: AsyncClient, sources: Iterable[Source]) -> None:
        super().__init__(items_of(sources), client._client.operations)
        self._client = client

    async def array(self, failed: list[int] | None = None, **options: Any) -> NDArray[Any]:
        return await self._client._call(lambda: self._blocking().array(failed, **options))

    async def run(self, **options: Any) -> list[Any]:
        return await self._client._call(lambda: self._blocking().run(**options))

    async def findings(self, **options: Any) -> list[Any]:
        return await self._client._call(lambda: self._blocking().findings(**options))

    def _blocking(self) -> Batch:
        return _with_steps(self._client._client.batch(self._source), self)


def _with_steps(chain: Blocking, awaited: Chain) -> Blocking:
    for name, given in awaited._steps:
        values = {
            key: value._blocking() if isinstance(value, AsyncPipeline) else value
            for key, value in given.items()
        }
        chain = chain.step(name, **values)
    return chain


class AsyncJob:
    """A Job whose methods are awaited."""

    def __init__(self, client: AsyncClient, job: Job) -> None:
        self.id = job.id
        self._call = client._call
        self._job = job

    async def status(self) -> Any:
        return await self._call(self._job.status)

    async def result(self, timeout: float = math.inf) -> Result:
        return await self._call(lambda: self._job.result(timeout))

    async def cancel(self) -> None:
        await self._call(self._job.cancel)
