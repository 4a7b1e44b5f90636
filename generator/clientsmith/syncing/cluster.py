"""Reading slices on a Dask cluster, whose workers write to PostgreSQL themselves."""

import pickle
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.extract import clients
from clientsmith.extract.databases import Postgres
from clientsmith.extract.databases.base import import_driver
from clientsmith.extract.reporting import sync_log
from clientsmith.streams import Stream
from clientsmith.syncing.sources import Source, open_source
from clientsmith.syncing.staging import Outcome, read_slice
from clientsmith.syncing.store import Slice

# Small slices spread evenly, and each costs a connection to the database.
_SLICES_PER_THREAD = 4
_MOST_PARTS_PER_SLICE = 2000


@dataclass(frozen=True, repr=False)
class _Context:
    """What all the slices of an API need. It has no repr, because Dask logs arguments."""

    client: bytes
    import_folder: str
    family: Sequence[Stream]
    url: str
    schema: str | None
    all_streams: Sequence[str]
    version: str = field(default_factory=lambda: version("clientsmith"))


def pack_client(api: str, client: Any) -> bytes:
    """Return a client as workers get it, or raise InputError if they could not share it."""
    runtime = clients.runtime_of(client)
    with warnings.catch_warnings():
        warnings.simplefilter("error", runtime.UnsharedWarning)
        try:
            packed: bytes = import_driver("cloudpickle", "dask").dumps(client)
        except (runtime.UnsharedWarning, pickle.PicklingError, TypeError) as error:
            raise InputError(
                f"The client of {api} cannot go to Dask's workers: {error}. --redis URL"
                " shares the rates, and --client can give a login a shared store."
            ) from None
    if not clients.facts_of(client).has_shared_quota:
        sync_log.warning("%s: the workers share no quota; --redis gives them one", api)
    return packed


class Cluster:
    """The `Workers` of a Dask cluster."""

    def __init__(self, dask: Any, contexts: Mapping[str, _Context]) -> None:
        self._dask, self._contexts = dask, contexts
        self._executor = dask.get_executor(pure=False)

    def count_slices(self, parts: int) -> int:
        """Return how many slices to cut so many parts into."""
        threads = max(sum(self._dask.nthreads().values()), 1)
        return max(threads * _SLICES_PER_THREAD, parts // _MOST_PARTS_PER_SLICE)

    def submit(self, source: Source, run: int, within: Slice) -> Future[Outcome]:
        """Start to read a slice. If its worker dies, Dask gives it to another."""
        context, name = self._contexts[source.stream.api], source.stream.name
        future: Future[Outcome] = self._executor.submit(
            sync_slice, context, name, run, *within
        )
        return future


@contextmanager
def joining(
    address: str,
    database: Postgres,
    streams: Sequence[Stream],
    connected: Mapping[str, Any],
) -> Iterator[Cluster]:
    """Provide the cluster at an address, for the APIs that have a client in `connected`."""
    distributed, names = import_driver("distributed", "dask"), [s.name for s in streams]
    contexts = {
        api: _Context(
            pack_client(api, client),
            _import_folder(client),
            [stream for stream in streams if stream.api == api],
            database.url,
            database.schema,
            names,
        )
        for api, client in connected.items()
    }
    try:
        dask = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"The Dask scheduler cannot be reached: {error}") from None
    with closing(dask):
        if not dask.nthreads():
            sync_log.info("The Dask cluster has no workers yet, so the run waits.")
        yield Cluster(dask, contexts)


def _import_folder(client: Any) -> str:
    package = clients.package_of(client)
    return str(
        Path(package.__file__).resolve().parents[package.__name__.count(".") + 1]
    )


def sync_slice(
    context: _Context, name: str, run: int, first: str, last: str
) -> Outcome:
    """Read a slice on a worker. Dask's dashboard shows the work under this name."""
    if context.version != version("clientsmith"):
        return Outcome(error=f"the workers need Clientsmith {context.version}")
    # Workers on the same machine or file system then need no install.
    if context.import_folder not in sys.path:
        sys.path.append(context.import_folder)
    try:
        client = pickle.loads(context.client)
    except ImportError as error:
        return Outcome(error=f"the workers cannot import the client: {error}")
    stream = next(each for each in context.family if each.name == name)
    with (
        closing(Postgres(context.url, context.schema)) as database,
        open_source(client, stream, context.family) as source,
    ):
        within = Slice(first, last)
        return read_slice(source, database, context.all_streams, run, within)
