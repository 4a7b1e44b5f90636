"""`clientsmith sync` as a function."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from clientsmith import project as projects
from clientsmith.diagnostics import InputError
from clientsmith.extract.databases import Postgres, database_at
from clientsmith.extract.job import AnyPath, check_prefetch
from clientsmith.syncing import cluster
from clientsmith.syncing.connecting import connecting
from clientsmith.syncing.preparing import check_ownership
from clientsmith.syncing.reports import StreamReport, SyncFailed, SyncReport
from clientsmith.syncing.scheduling import Plan, Scheduler
from clientsmith.syncing.selection import (
    check_distinct,
    family_of,
    read_project,
    select,
)
from clientsmith.syncing.sources import fields_taken, open_source
from clientsmith.syncing.store import create_tables


def sync(
    *names: str,
    to: AnyPath,
    project: AnyPath = projects.FILE_NAME,
    schema: str | None = None,
    full: bool = False,
    client: Any = None,
    rate_limit: str | Sequence[str] = (),
    redis: str | None = None,
    dask: str | None = None,
    prefetch: int = 0,
    on_progress: Callable[[StreamReport], object] | None = None,
) -> SyncReport:
    """Bring a database up to date with the streams of a project file.

        report = clientsmith.sync("shop", to="shop.duckdb")
        print(report.streams["orders"].added)

    Warnings are in the report, and go to the logger "clientsmith.sync".

    Args:
        names: APIs such as "shop" and streams such as "shop.orders". By default, all.
            A stream brings its ancestors with it.
        to: A .sqlite or .duckdb file, or a postgresql:// URL.
        project: The project file.
        schema: The schema for the tables, in DuckDB or PostgreSQL.
        full: Whether to read everything again, and delete the rows that are gone.
        client: A configured sync client, or several by the names of their APIs. The
            others are set up from the environment.
        rate_limit: Rates such as "10/s", in place of each client's own.
        redis: The URL of a Redis server, through which all processes share the rates.
        dask: The address of a Dask scheduler, whose workers then read the streams.
        prefetch: The most pages to request before they are needed, for each stream that
            has no `prefetch` of its own.
        on_progress: Receives a stream's report each time that it changes.

    Raises:
        InputError: The file or an argument is wrong, the database cannot be opened, or
            another run is writing it. Nothing has been fetched.
        SyncFailed: Some streams have failed. The same call goes on with them.
    """
    check_prefetch(prefetch)
    database = database_at(to, schema)
    file = _with_prefetch(read_project(project), prefetch)
    if dask and not isinstance(database, Postgres):
        raise InputError(
            "--dask needs PostgreSQL, which many workers can write at once."
        )
    streams, asked = select(file, names)
    check_distinct(streams)
    rates = [rate_limit] if isinstance(rate_limit, str) else rate_limit
    with ExitStack() as stack:
        apis = list(dict.fromkeys(stream.api for stream in streams))
        connected = stack.enter_context(connecting(file, apis, client, rates, redis))
        plans = []
        for stream in streams:
            family = family_of(file, stream.api)
            opening = open_source(connected[stream.api], stream, family)
            source, children = stack.enter_context(opening), fields_taken(
                stream, family
            )
            plans.append(Plan(source, children, full and stream in asked))
        stack.enter_context(database.lock([stream.name for stream in streams]))
        create_tables(database)
        for plan in plans:
            check_ownership(plan.source.stream, plan.children, database)
        workers = None
        if dask and isinstance(database, Postgres):
            sources = [plan.source for plan in plans]
            joining = cluster.joining(dask, database, file.streams, connected, sources)
            workers = stack.enter_context(joining)
        all_streams = [stream.name for stream in file.streams]
        report = Scheduler(plans, database, all_streams, workers, on_progress).run()
    if not report.ok:
        raise SyncFailed(report)
    return report


def _with_prefetch(file: projects.Project, pages: int) -> projects.Project:
    """Give each stream the run's `prefetch`, unless the file sets one for it."""
    streams = [
        replace(stream, prefetch=pages) if stream.prefetch is None else stream
        for stream in file.streams
    ]
    return replace(file, streams=streams)
