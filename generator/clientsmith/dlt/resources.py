"""One dlt resource for each stream. Only this module uses dlt."""

import importlib
import json
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clientsmith import project as projects
from clientsmith.diagnostics import InputError
from clientsmith.dlt.columns import IS_GONE, Columns, describe_keys
from clientsmith.dlt.spooling import Spool
from clientsmith.dlt.state import State
from clientsmith.extract import values
from clientsmith.extract.job import AnyPath
from clientsmith.extract.layout import Table
from clientsmith.extract.reporting import sync_log
from clientsmith.streams import Stream
from clientsmith.syncing.connecting import connecting
from clientsmith.syncing.messages import reword
from clientsmith.syncing.reports import (
    StreamError,
    StreamReport,
    SyncFailed,
    SyncReport,
)
from clientsmith.syncing.selection import family_of, read_project, select
from clientsmith.syncing.sources import Source, open_source

if TYPE_CHECKING:
    from dlt.extract import DltSource

_MERGE = {"disposition": "merge", "strategy": "delete-insert"}


def source(
    *names: str,
    project: AnyPath = projects.FILE_NAME,
    full: bool = False,
    client: Any = None,
    rate_limit: str | Sequence[str] = (),
    redis: str | None = None,
) -> "DltSource":
    """Return a dlt source, named after an API, with a resource for each of its streams.

        pipeline = dlt.pipeline("shop", destination="bigquery")
        pipeline.run(clientsmith.dlt.source("shop"))

    Warnings go to the logger "clientsmith.sync". A stream that fails raises SyncFailed
    inside the pipeline, which then loads nothing.

    Args:
        names: An API such as "shop", or some of its streams such as "shop.orders". By
            default, all. A stream brings its ancestors with it.
        project: The project file.
        full: Whether to read everything again, and delete the rows that are gone.
        client: A configured sync client. By default, one is set up from the environment.
        rate_limit: Rates such as "10/s", in place of the client's own.
        redis: The URL of a Redis server, through which all processes share the rates.

    Raises:
        InputError: The file or an argument is wrong, or dlt is not installed.
    """
    try:
        dlt: Any = importlib.import_module("dlt")
    except ImportError:
        raise InputError("This needs dlt: pip install 'clientsmith[dlt]'") from None
    if not Path(project).is_file():
        raise InputError(f"There is no {project}. `clientsmith init SPEC` writes one.")
    file = read_project(project)
    streams, asked = select(file, names)
    [api, *others] = dict.fromkeys(stream.api for stream in streams)
    if others:
        raise InputError(
            f"A dlt source is for one API. Give dlt a list, such as [source({api!r}),"
            f" source({others[0]!r})]."
        )
    rates = [rate_limit] if isinstance(rate_limit, str) else rate_limit
    with ExitStack() as stack:
        client = stack.enter_context(connecting(file, [api], client, rates, redis))[api]
        loader = _Loader(dlt, client, family_of(file, api), asked if full else ())
        resources = [loader.build_resource(stream) for stream in streams]
        # dlt copies a source, and may run it twice, so the client lasts while any copy does.
        weakref.finalize(loader, stack.pop_all().close)
    schema = dlt.Schema(dlt.common.schema.utils.normalize_schema_name(api))
    found: DltSource = dlt.extract.DltSource(schema, schema.name, resources)
    # A table that is replaced at first is merged later, for which nested rows need this.
    found.root_key = True
    return found


@dataclass
class _Loader:
    dlt: Any
    client: Any
    family: Sequence[Stream]
    in_full: Sequence[Stream]

    def build_resource(self, stream: Stream) -> Any:
        """Return a stream's resource, or raise InputError at a wrong setting's line."""
        with open_source(self.client, stream, self.family):
            pass

        # dlt starts resources in their order, and each reads all its rows at once, so a
        # child finds its parent done. It would put a generator function in a thread.
        def start() -> Iterator[Any]:
            return self._load(stream)

        return self.dlt.resource(
            start,
            name=stream.name,
            write_disposition=dict(_MERGE),
            columns=describe_keys(stream),
        )

    def _load(self, stream: Stream) -> Iterator[Any]:
        """Yield a stream's rows. dlt stores its state with them, or not at all."""
        resource, data = self.dlt.current.resource(), self.dlt.current.resource_state()
        self._check_table_name(stream)
        if stream.incremental or stream.parent:
            self._check_merging(stream, resource)
        state, tables = State.load(stream.name, data), self._restore_tables(stream)
        columns = Columns(stream.name, tables)
        with open_source(self.client, stream, self.family) as opened:
            subject = values.digest([opened.subject, opened.linked])
            if state.subject != subject:
                if state.subject:
                    reason = "its settings, its children or its server have changed"
                    sync_log.info("%s: %s, so it is read in full.", stream.name, reason)
                state = State()
            elif stream in self.in_full:
                state.make_whole()
            spool = self._fill_spool(opened, columns, state)
            if not spool.replaces:
                self._check_merging(stream, resource)
            self._find_layouts()[stream.name] = json.dumps(tables)
            # If a limit stops the rows halfway, the next run has to read them all again.
            data.update(State("", state.parts).dump())
            try:
                yield self._describe(columns, spool.replaces)
                yield from spool.drain()
            finally:
                # dlt would clear the state before it runs a replacing resource again.
                resource.write_disposition = dict(_MERGE)
            data.update(State(subject, state.parts).dump())

    def _fill_spool(self, opened: Source, columns: Columns, state: State) -> Spool:
        stream, parent = opened.stream, None
        if stream.parent:
            name = stream.parent.stream
            if not (data := self.dlt.current.resource_state(name)):
                raise stream.error("parent", f"load {name} with it, or before it")
            parent = State.load(name, data)
        spool = Spool(opened, columns, state)
        try:
            spool.fill(parent)
        except (
            StreamError,
            InputError,
            opened.tasks.runtime.ClientsmithError,
        ) as error:
            report = StreamReport(
                api=stream.api, stream=stream.name, status="failed", error=reword(error)
            )
            raise SyncFailed(SyncReport({stream.name: report})) from None
        return spool

    def _describe(self, columns: Columns, replaces: bool) -> Any:
        """Return the item that gives dlt a stream's tables, even if no row follows."""
        mark, hints = self.dlt.mark, columns.list_hints()
        # dlt warns of this hint on a table that it replaces.
        hints[()][IS_GONE] = {"data_type": "bool", "hard_delete": not replaces}
        described = mark.make_hints(
            write_disposition="replace" if replaces else dict(_MERGE),
            columns=hints.pop(()),
            nested_hints={
                path: mark.make_nested_hints(columns=each)
                for path, each in hints.items()
            },
        )
        nothing = mark.materialize_table_schema() if replaces else []
        return mark.with_hints(nothing, described)

    def _name_table(self, stream: Stream) -> str:
        naming = self.dlt.current.source_schema().naming
        return str(naming.normalize_tables_path(stream.name))

    def _check_table_name(self, stream: Stream) -> None:
        name = self._name_table(stream)
        for other in self.family:
            if other is not stream and f"{name}__".startswith(
                f"{self._name_table(other)}__"
            ):
                problem = f"dlt would mix its table {name} with those of {other.name}"
                raise stream.error("", f"{problem}. Rename one of the streams")

    def _check_merging(self, stream: Stream, resource: Any) -> None:
        """Refuse a destination that would append rows in place of merging them."""
        table = resource.compute_table_schema()
        resolve = self.dlt.common.destination.utils.resolve_merge_strategy
        if not resolve({table["name"]: table}, table):
            raise stream.error(
                "",
                f"{stream.name} needs a dlt destination that can merge rows, by the"
                " strategy delete-insert",
            )

    def _find_layouts(self) -> dict[str, str]:
        """Return the streams' layouts, which outlast a refresh that only drops data."""
        layouts: dict[str, str] = self.dlt.current.source_state().setdefault(
            "layouts", {}
        )
        return layouts

    def _restore_tables(self, stream: Stream) -> list[Table]:
        schema, name = self.dlt.current.source_schema(), self._name_table(stream)
        text = self._find_layouts().get(stream.name)
        if not text and name in schema.data_table_names(seen_data_only=True):
            raise stream.error(
                "",
                f"the pipeline has a table {name}, which is not from this stream. Rename"
                ' the stream, or run once with refresh="drop_resources"',
            )
        tables: list[Table] = json.loads(text) if text and name in schema.tables else []
        return tables
