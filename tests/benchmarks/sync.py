"""The wall time, peak memory and requests of `clientsmith sync`, beside those of dlt.

    python -m tests.benchmarks.sync [--rows 100000] [--most-rows 1000000] [peer|memory]

"peer" loads DuckDB with each tool on two nights, between which 1% of the rows change.
It fails unless sync takes at most half of dlt's time and a quarter of its memory on the
first night, and makes no more requests on the second. "memory" loads each kind of
database with `--rows` and with `--most-rows`, with increments and without. It fails if
a peak grows by more than a quarter.

Each load is a whole process with its default settings, and the server is in another.
The tables are compared with the server after every load.
"""

import argparse
import datetime as dt
import json
import multiprocessing
import os
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from email.utils import formatdate
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.support.server import Reply, Server
from tests.sync.places import Place

MOST_TIME, MOST_MEMORY, MOST_GROWTH = 0.5, 0.25, 1.25
CHANGE_EVERY = 100
CREATED, CHANGED = dt.datetime(2020, 1, 1), dt.datetime(2024, 1, 1)
SPEC = """\
openapi: 3.1.0
info: {title: Shop, version: "1"}
paths:
  /orders:
    get:
      operationId: listOrders
      parameters:
        - {name: limit, in: query, schema: {type: integer}}
        - {name: cursor, in: query, schema: {type: string}}
        - {name: updated_since, in: query, schema: {type: string, format: date-time}}
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/Order"}}
                  next_cursor: {type: [string, "null"]}
components:
  schemas:
    Order:
      type: object
      required: [id, updated_at]
      properties:
        id: {type: integer}
        reference: {type: string}
        status: {type: string, enum: [placed, shipped]}
        revision: {type: integer}
        currency: {type: string}
        total: {type: string, format: decimal}
        weight: {type: number}
        is_gift: {type: boolean}
        note: {type: [string, "null"]}
        deliver_on: {type: string, format: date}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        customer:
          type: object
          properties:
            name: {type: string}
            email: {type: string}
            country: {type: string}
        lines:
          type: array
          items:
            type: object
            properties:
              sku: {type: string}
              quantity: {type: integer}
              price: {type: string, format: decimal}
"""
ORDER = (
    '{"id":%(id)d,"reference":"ORD-%(noise)08X","status":"%(status)s",'
    '"revision":%(revision)d,"currency":"EUR","total":"%(small)d.95",'
    '"weight":%(small)d.25,"is_gift":%(is_gift)s,"note":%(note)s,'
    '"deliver_on":"%(created).10s","created_at":"%(created)sZ","updated_at":"%(updated)sZ",'
    '"customer":{"name":"Customer %(noise)d","email":"c%(noise)d@example.test",'
    '"country":"DE"},"lines":[%(lines)s]}'
)
LINE = '{"sku":"SKU-%05d","quantity":%d,"price":"%d.50"}'
DLT_PROGRAM = """\
import sys

import dlt
from dlt.sources.rest_api import rest_api_source

url, file, page_size = sys.argv[1:]
orders = {
    "name": "orders",
    "primary_key": "id",
    "write_disposition": "merge",
    "endpoint": {
        "path": "orders",
        "data_selector": "data",
        "params": {"limit": page_size, "updated_since": "{incremental.start_value}"},
        "incremental": {
            "cursor_path": "updated_at",
            "initial_value": "1970-01-01T00:00:00Z",
        },
        "paginator": {
            "type": "cursor",
            "cursor_path": "next_cursor",
            "cursor_param": "cursor",
        },
    },
}
source = rest_api_source({"client": {"base_url": url}, "resources": [orders]})
destination = dlt.destinations.duckdb(file)
dlt.pipeline("orders", destination=destination, dataset_name="shop").run(source)
"""


class Orders(NamedTuple):
    """What the server has on a night. Rows are computed, so that it holds none."""

    rows: int
    night: int

    def revision(self, number):
        return self.night if number % CHANGE_EVERY == 0 else 1

    def quantities(self, number):
        revision = self.revision(number)
        return range(revision, revision + 1 + (number + revision) % 3)

    def text_of(self, number):
        revision, noise = self.revision(number), number * 2654435761 % 2**32
        age = dt.timedelta(seconds=number)
        lines = (LINE % (noise % 9973 + q, q, q * 7) for q in self.quantities(number))
        return ORDER % {
            "id": number,
            "noise": noise,
            "small": noise % 997,
            "status": "placed" if revision == 1 else "shipped",
            "revision": revision,
            "is_gift": "false" if number % 7 else "true",
            "note": "null" if number % 4 else '"Leave it with a neighbour."',
            "created": (CREATED + age).isoformat(),
            "updated": ((CREATED if revision == 1 else CHANGED) + age).isoformat(),
            "lines": ",".join(lines),
        }

    def find(self, first, since):
        """Yield the ids from `first` on that were updated at `since` or later."""
        old, new = (int((since - each).total_seconds()) for each in (CREATED, CHANGED))
        old = min(max(old, first), self.rows)
        if self.night > 1:
            first += -first % CHANGE_EVERY
            yield from (n for n in range(first, old, CHANGE_EVERY) if n >= new)
        yield from range(old, self.rows)

    def answer(self, seen):
        query = seen.query
        since = dt.datetime.fromisoformat(query.get("updated_since", "1970-01-01"))
        found = self.find(int(query.get("cursor", 0)), since.replace(tzinfo=None))
        page = zip(range(int(query["limit"])), found, strict=False)
        data = ",".join(self.text_of(number) for _, number in page)
        following = json.dumps(next(map(str, found), None))
        body = f'{{"data":[{data}],"next_cursor":{following}}}'.encode()
        headers = {"Content-Type": "application/json", "Date": formatdate(usegmt=True)}
        return Reply(200, body, headers)

    def add_up(self):
        """Return what `sum_tables` finds in tables that equal the server."""
        numbers = range(self.rows)
        return [
            (self.rows, sum(n * self.revision(n) for n in numbers)),
            (
                sum(len(self.quantities(n)) for n in numbers),
                sum((n + 1) * sum(self.quantities(n)) for n in numbers),
            ),
        ]


def sum_tables(address, prefix, lines, join):
    place, orders = Place(address), f"{prefix}orders"
    return [
        *place.run(f"SELECT count(*), sum(id * revision) FROM {orders}"),
        *place.run(
            f"SELECT count(*), sum((o.id + 1) * l.quantity) FROM {prefix}{lines} l"
            f" LEFT JOIN {orders} o ON {join}"
        ),
    ]


def run_apart(function, *arguments):
    """Call a function in a new process. Children inherit this one's peak memory."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    requests: int

    def __str__(self):
        return "{:7.1f} s{:7.1f} CPU s{:7.0f} MB{:7,} requests".format(*self)


def watch_memory(process, has_ended, peaks):
    """Sample the sum for a process and its descendants, which the system does not keep."""
    while not has_ended.wait(0.1):
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peaks.append(sum(each.memory_info().rss for each in family))


class Bench(NamedTuple):
    server: Server
    folder: Path
    page_size: int

    def run(self, *arguments, **variables):
        """Run Python to its end, and return what that has cost."""
        self.server.requests.clear()
        has_ended, peaks, began = threading.Event(), [], time.monotonic()
        with subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            cwd=self.folder,
            env=os.environ | {"SHOP_BASE_URL": self.server.url} | variables,
        ) as process:
            watched = psutil.Process(process.pid), has_ended, peaks
            threading.Thread(target=watch_memory, args=watched, daemon=True).start()
            text = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - began
        has_ended.set()
        if status:
            sys.exit(text or f"A load ended with the status {status}.")
        peaks.append(usage.ru_maxrss * (1 if sys.platform == "darwin" else 2**10))
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Cost(seconds, cpu_seconds, max(peaks) / 2**20, len(self.server.requests))

    def write_project(self, has_increments=True):
        stream = {"operation": "GET /orders", "key": "id"}
        stream["params"] = {"limit": self.page_size}
        if has_increments:
            stream["incremental"] = {"field": "updated_at", "param": "updated_since"}
        apis = {"shop": {"spec": "shop.yaml", "streams": {"orders": stream}}}
        project = {"format": 1, "out": "clients", "apis": apis}
        (self.folder / "clientsmith.yaml").write_text(json.dumps(project))

    def load(self, label, orders, command, tables, **variables):
        """Measure a load, and check the tables that it leaves."""
        self.server.answer(orders.answer)
        cost = self.run(*command, **variables)
        print(f"{label:32}{orders.rows:>10,} rows, night {orders.night}{cost}")
        if (found := run_apart(sum_tables, *tables)) != (wanted := orders.add_up()):
            sys.exit(f"{label}: the tables add up to {found}, the server to {wanted}")
        return cost

    def measure_sync(self, kind, rows, has_increments=True):
        """Return the costs of two nights. `kind` is a file's ending or a URL."""
        self.write_project(has_increments)
        with self.providing_database(kind) as (address, schema):
            command = [
                "-m",
                "clientsmith",
                "sync",
                *(["--schema", schema] * bool(schema)),
            ]
            prefix = schema and f"{schema}."
            tables = address, prefix, "orders_lines", "l._parent_row = o._row"
            label = (
                f"sync, {Place(address).kind}{', no increments' * (not has_increments)}"
            )
            variables = {"CLIENTSMITH_DESTINATION": address}
            return [
                self.load(label, Orders(rows, night), command, tables, **variables)
                for night in (1, 2)
            ]

    def measure_dlt(self, rows):
        """Return the costs of two nights."""
        with self.providing_database("duckdb") as (address, _):
            command = ["-c", DLT_PROGRAM, self.server.url, address, self.page_size]
            tables = address, "shop.", "orders__lines", "l._dlt_parent_id = o._dlt_id"
            variables = {
                "RUNTIME__DLTHUB_TELEMETRY": "false",
                # A trace would leave an ID in dlt's global folder.
                "ENABLE_RUNTIME_TRACE": "false",
                "DLT_DATA_DIR": str(Path(address).parent),
            }
            return [
                self.load("dlt, duckdb", Orders(rows, n), command, tables, **variables)
                for n in (1, 2)
            ]

    @contextmanager
    def providing_database(self, kind):
        """Provide the address of an empty place, and its schema if it has one."""
        if "://" not in kind:
            with tempfile.TemporaryDirectory(dir=self.folder) as folder:
                yield f"{folder}/warehouse.{kind}", ""
            return
        schema = f"benchmark_{secrets.token_hex(4)}"
        try:
            yield kind, schema
        finally:
            run_apart(Place(kind).run, f"DROP SCHEMA IF EXISTS {schema} CASCADE")


def judge(label, ours, other, most=None):
    """Print a ratio, and return whether it is within its limit, if it has one."""
    is_met = most is None or ours <= other * most
    verdict = f" ({'met' if is_met else 'MISSED'}: at most {most})" if most else ""
    print(f"  {label}: {ours / other:.2f}{verdict}")
    return is_met


def compare_with_dlt(bench, rows):
    (first, second), theirs = bench.measure_sync("duckdb", rows), bench.measure_dlt(
        rows
    )
    return [
        judge("night 1, time", first.seconds, theirs[0].seconds, MOST_TIME),
        judge("night 1, memory", first.megabytes, theirs[0].megabytes, MOST_MEMORY),
        judge("night 2, time", second.seconds, theirs[1].seconds),
        judge("night 2, memory", second.megabytes, theirs[1].megabytes),
        judge("night 2, requests", second.requests, theirs[1].requests, 1),
    ]


def compare_sizes(bench, kind, sizes, has_increments):
    few, many = (bench.measure_sync(kind, rows, has_increments) for rows in sizes)
    return [
        judge(f"night {night}, growth", large.megabytes, small.megabytes, MOST_GROWTH)
        for night, small, large in zip((1, 2), few, many, strict=True)
    ]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", nargs="?", choices=["peer", "memory"])
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--most-rows", type=int, default=1_000_000)
    parser.add_argument("--page-size", type=int, default=1000)
    parser.add_argument(
        "--to",
        action="append",
        metavar="duckdb|sqlite|URL",
        help="a database for `memory`, where a URL gets a schema that is dropped again;"
        " by default the first two",
    )
    given = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as folder, Server() as server:
        bench, verdicts = Bench(server, Path(folder), given.page_size), []
        Path(folder, "shop.yaml").write_text(SPEC)
        bench.write_project()
        bench.run("-m", "clientsmith", "generate")
        if given.part != "memory":
            verdicts += compare_with_dlt(bench, given.rows)
        if given.part != "peer":
            sizes = given.rows, given.most_rows
            for kind in given.to or ["duckdb", "sqlite"]:
                for has_increments in (True, False):
                    verdicts += compare_sizes(bench, kind, sizes, has_increments)
    if not all(verdicts):
        sys.exit(f"Missed: {verdicts.count(False)}.")


if __name__ == "__main__":
    main()
