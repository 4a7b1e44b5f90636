"""Reading slices on a Dask cluster, whose workers write to PostgreSQL themselves."""

import importlib
import io
import json
import pickle
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.extract import clients, values
from clientsmith.extract.databases import Postgres
from clientsmith.extract.databases.base import import_driver
from clientsmith.extract.reporting import sync_log
from clientsmith.streams import Stream
from clientsmith.syncing.listening import collecting, listening
from clientsmith.syncing.reports import StreamError
from clientsmith.syncing.sources import Source, open_source
from clientsmith.syncing.staging import Outcome, read_slice
from clientsmith.syncing.store import Slice

# Small slices spread evenly, and each costs a connection to the database.
_SLICES_PER_THREAD = 4
_MOST_PARTS_PER_SLICE = 2000
_SECONDS_BETWEEN_CHECKS = 1
# A machine that vanishes during a commit would otherwise keep its stream's state locked
# for hours, and the worker that takes its place would wait for as long.
_WORKER_SETTINGS = (
    "SET idle_in_transaction_session_timeout = '2min'; SET tcp_keepalives_idle = 60;"
    " SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 6"
)
# A worker outlives upgrades and new clients, but goes on with the code that it imported.
_VERSION = version("clientsmith")
_imported: dict[str, str] = {}


@dataclass(frozen=True, repr=False)
class _Context:
    """What all the slices of an API need. It has no repr, since it holds passwords."""

    version: str
    client: bytes
    package: str
    package_digest: str
    import_folders: Sequence[str]
    family: Sequence[Stream]
    url: str
    schema: str | None
    session: int
    """The number of the command's own connection, which lasts as long as the run."""
    all_streams: Sequence[str]


@dataclass(frozen=True)
class _Call:
    """A call of `sync_slice`, which unpickling makes.

    A worker that cannot unpickle a task dies, and logs its bytes with their passwords. So
    the task names only the standard library, and a missing module is an ordinary error.
    """

    arguments: tuple[_Context, str, int, Slice]

    def __reduce__(self) -> tuple[Any, ...]:
        return sync_slice, self.arguments


def _pack_client(api: str, client: Any, sources: Sequence[Source]) -> bytes:
    """Return a client as workers get it, or raise InputError if they could not share it."""
    runtime, cloudpickle = clients.runtime_of(client), _import("cloudpickle")
    refusal = f"The client of {api} cannot go to Dask's workers"
    with listening(runtime.UnsharedWarning), collecting() as caught:
        try:
            packed: bytes = cloudpickle.dumps(client)
        except (pickle.PicklingError, TypeError, runtime.ConfigError) as error:
            raise InputError(f"{refusal}: {error}") from None
    for warning in caught:
        if str(warning).startswith("RateLimit("):
            raise _unshared(api)
        if isinstance(warning, runtime.UnsharedWarning):
            raise InputError(f"{refusal}: {warning}. --client can do that.")
    if not clients.facts_of(client).has_shared_quota:
        for source in sources:
            if source.stream.api == api and source.tasks.operation.has_unshared_rate:
                raise _unshared(f"{source.tasks.operation.identity} of {api}")
        sync_log.warning("%s: the workers share no quota; --redis gives them one", api)
    return packed


def _unshared(owner: str) -> InputError:
    return InputError(
        f"{owner} has a rate limit, and each of Dask's workers would use all of it."
        " --redis URL lets them share it."
    )


def _import(module: str) -> Any:
    return import_driver(module, "dask")


class Cluster:
    """The `Workers` of a Dask cluster."""

    def __init__(self, dask: Any, contexts: Mapping[str, _Context]) -> None:
        self._dask, self._contexts = dask, contexts
        self._executor = dask.get_executor(pure=False)
        self._tasks: dict[Future[Outcome], Future[Outcome]] = {}

    def count_slices(self, parts: int) -> int:
        """Return how many slices to cut so many parts into."""
        with self._asking():
            threads = max(sum(self._dask.nthreads().values()), 1)
        return max(threads * _SLICES_PER_THREAD, parts // _MOST_PARTS_PER_SLICE)

    def submit(self, source: Source, run: int, within: Slice) -> Future[Outcome]:
        """Start to read a slice. If its worker dies, Dask gives it to another."""
        context, name = self._contexts[source.stream.api], source.stream.name
        call = _import("cloudpickle").dumps(_Call((context, name, run, within)))
        future, key = Future[Outcome](), f"sync_{name}-{uuid.uuid4().hex}"
        with self._asking():
            # Dask may log the repr of an argument, and that of bytes would show them.
            task = self._executor.submit(pickle.load, io.BytesIO(call), key=key)
        # The caller gets a stand-in, so that Dask's task is dropped when it ends. If
        # kept, it would run again on its worker's death, even during the stream's merge.
        self._tasks[future] = task
        future.add_done_callback(lambda ended: self._tasks.pop(ended).cancel())
        task.add_done_callback(partial(_pass_on, future))
        return future

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # Dask's errors for a lost scheduler have no narrower class in common.
            raise StreamError(f"the Dask scheduler is lost: {error}") from None


def _pass_on(future: Future[Outcome], task: Future[Outcome]) -> None:
    # The stream may have failed meanwhile, which cancels its other slices.
    with suppress(InvalidStateError):
        future.set_result(_outcome_of(task))


def _outcome_of(task: Future[Outcome]) -> Outcome:
    if task.cancelled():
        return Outcome(error="the Dask scheduler is lost, or has cancelled the work")
    if (error := task.exception()) is None:
        return task.result()
    if isinstance(error, ImportError):
        return Outcome(error=f"the workers need clientsmith[dask] {_VERSION}: {error}")
    if isinstance(error, _import("distributed").KilledWorker):
        return Outcome(error="one worker after another has died while reading it")
    return Outcome(error=f"Dask has failed: {type(error).__name__}: {error}")


@contextmanager
def joining(
    address: str,
    database: Postgres,
    streams: Sequence[Stream],
    connected: Mapping[str, Any],
    sources: Sequence[Source],
) -> Iterator[Cluster]:
    """Provide the cluster at an address, for the APIs that have a client in `connected`.

    `streams` has all those of the project, and `sources` has those of the run.
    """
    distributed, contexts = _import("distributed"), {}
    [(session,)] = database.execute("SELECT pg_backend_pid()")
    for api, client in connected.items():
        package = clients.package_of(client)
        above = Path(package.__file__).resolve().parents
        contexts[api] = _Context(
            _VERSION,
            _pack_client(api, client, sources),
            package.__name__,
            _digest_of(package),
            # The module of a --client factory is in the current folder.
            [str(above[package.__name__.count(".") + 1]), str(Path.cwd())],
            [stream for stream in streams if stream.api == api],
            database.url,
            database.schema,
            session,
            [stream.name for stream in streams],
        )
    try:
        dask = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"The Dask scheduler cannot be reached: {error}") from None
    with closing(dask):
        if not dask.nthreads():
            sync_log.info("The Dask cluster has no workers yet, so the run waits.")
        yield Cluster(dask, contexts)


def _digest_of(package: Any) -> str:
    with suppress(OSError, ValueError):
        manifest = Path(package.__file__).with_name(clients.MANIFEST)
        return values.digest(json.loads(manifest.read_bytes()))
    return ""


def sync_slice(context: _Context, name: str, run: int, within: Slice) -> Outcome:
    """Read a slice on a worker."""
    try:
        client = _unpack_client(context)
        stream = next(each for each in context.family if each.name == name)
        with (
            closing(Postgres(context.url, context.schema)) as database,
            open_source(client, stream, context.family) as source,
        ):
            database.execute(_WORKER_SETTINGS)
            watch = _watching(database, context.session)
            return read_slice(source, database, context.all_streams, run, within, watch)
    except InputError as error:
        return Outcome(error=f"on a worker: {error}")


def _unpack_client(context: _Context) -> Any:
    if context.version != _VERSION:
        raise InputError(f"Clientsmith is {_VERSION}, and must be {context.version}")
    # Workers on the same machine or file system then need no install.
    sys.path += [each for each in context.import_folders if each not in sys.path]
    importlib.invalidate_caches()
    try:
        package = importlib.import_module(context.package)
        digest = _imported.setdefault(context.package, _digest_of(package))
        if digest != context.package_digest:
            raise InputError(
                f"another version of {context.package} has been imported, from"
                f" {Path(package.__file__ or '').parent}. Give the workers this one,"
                " and restart them"
            )
        return pickle.loads(context.client)
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"the client cannot be imported: {error}. Install it there, or put it at"
            " the same path as here"
        ) from None


def _watching(database: Postgres, session: int) -> Callable[[Outcome], None]:
    """Return a function that stops a slice once its command has ended.

    Dask cannot stop a task that has begun, which would go on spending the API's quota.
    """
    checked_at = time.monotonic()

    def check(_: Outcome) -> None:
        nonlocal checked_at
        if time.monotonic() - checked_at < _SECONDS_BETWEEN_CHECKS:
            return
        checked_at = time.monotonic()
        if not database.count("pg_stat_activity WHERE pid = $1", session):
            raise StreamError("the command has lost its connection to the database")

    return check
