"""A client of the Fovea daemon, which processes images, signals and graphs on a GPU.

    photo = fovea.image("in.jpg")  # or bytes, an open file, a Pillow image, a NumPy array
    photo.deblur().resize(width=800).save("out.jpg")
    edges = photo.gray().sobel().array()
    help(photo.resize)

Each of the daemon's operations is a method of a Pipeline. FOVEA_URL and FOVEA_TOKEN say where the
daemon is, unless a Client or an AsyncClient is told otherwise.
"""

from collections.abc import Iterable
from functools import cache

from ._async import AsyncBatch, AsyncClient, AsyncJob, AsyncPipeline
from ._batch import Batch
from ._client import Client, Job, Pipeline
from ._errors import BadInput, BadRequest, Busy, Denied, Error, NotFound, TimedOut, Unreachable
from ._inputs import Source, Stored, stack
from ._result import Result
from ._sources import source_url

__version__ = "0.1.0"
__all__ = [
    "AsyncBatch",
    "AsyncClient",
    "AsyncJob",
    "AsyncPipeline",
    "BadInput",
    "BadRequest",
    "Batch",
    "Busy",
    "Client",
    "Denied",
    "Error",
    "Job",
    "NotFound",
    "Pipeline",
    "Result",
    "Source",
    "Stored",
    "TimedOut",
    "Unreachable",
    "batch",
    "image",
    "source_url",
    "stack",
]

# So that a traceback says fovea.BadInput.
for _kind in (Error, *Error.__subclasses__()):
    _kind.__module__ = __name__


@cache
def _shared_client() -> Client:
    return Client()


def image(source: Source | Stored | Pipeline) -> Pipeline:
    """Begins a pipeline, on a shared Client that the environment configures."""
    return _shared_client().image(source)


def batch(sources: Iterable[Source]) -> Batch:
    """Begins steps on each of a list of sources, or on an array along its first axis."""
    return _shared_client().batch(sources)
