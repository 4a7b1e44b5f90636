"""The CPU time of `clientsmith extract` beside a bare loop's, and its peak memory.

    python -m tests.benchmarks.extract ratio [--rows 200000] [--runs 5] [FORMAT...]
    python -m tests.benchmarks.extract memory [--rows 1000000] [FORMAT...]

"ratio" lands flat rows with `extract` and with bare_extract.py in turn, and compares the
medians of their CPU times. Each run is a whole process, and the server is in another. It
fails if a ratio for pages of 1,000 is over its limit, if the two wrote other rows, or if
`extract` does not report the one drifted value, which is in the last row.

"memory" lands rows with a nested object and one child row, in pages of 1,000. It fails if
the peak for all the rows is more than half above that for a tenth of them.
"""

import argparse
import datetime as dt
import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from itertools import zip_longest
from pathlib import Path
from statistics import median

from tests.benchmarks.bare_extract import COLUMNS
from tests.extract.support import FORMATS, SPEC
from tests.support.server import Reply, Server

PAGE, SMALL_PAGE = 1000, 100
MOST_TIME = {"jsonl": 1.5, "sqlite": 2.0}
BARE = Path(__file__).with_name("bare_extract.py")
PET = (
    '{"id":%d,"name":"Pet %d","weight":4.5,"alive":true,"born":"2024-01-01T00:00:00Z",'
    '"owner":{"name":"Ann"},"tags":[{"label":"calm"}]}'
)
ORDERS_SPEC = """
paths:
  /orders:
    get:
      operationId: listOrders
      x-clientsmith-pagination: {style: cursor, param: after, cursor: next, items: data}
      parameters: [{name: after, in: query, schema: {type: string}}]
      responses:
        200:
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/Order"}}
                  next: {type: [string, "null"]}
components:
  schemas:
    Order:
      type: object
      required: [id, reference, customer, email, quantity, total, paid, created, status]
      properties:
        id: {type: integer}
        reference: {type: string}
        customer: {type: string}
        email: {type: string}
        quantity: {type: integer}
        total: {type: number}
        paid: {type: boolean}
        created: {type: string, format: date-time}
        status: {type: string, enum: [open, shipped, returned]}
        note: {type: [string, "null"]}
"""
NAMES = ("Ann Lee", "Omar Haddad", "Zoë Müller", "Priya Raman", "John Smith")


def order(number, choose):
    created = dt.datetime(2024, 1, 1) + dt.timedelta(seconds=61 * number)
    return {
        "id": number,
        "reference": f"ORD-{number:08}",
        "customer": choose.choice(NAMES),
        "email": f"user{choose.randrange(50_000)}@example.com",
        "quantity": choose.randrange(1, 20),
        "total": choose.randrange(100, 100_000) / 100,
        "paid": choose.random() < 0.8,
        "created": f"{created.isoformat()}Z",
        "status": choose.choice(["open", "shipped", "returned"]),
        "note": choose.choice([None, "Leave it at the door"]),
    }


def orders(count):
    """The text of each row. The last has drifted."""
    choose = random.Random(1)
    for number in range(1, count + 1):
        row = order(number, choose) | ({"created": "today"} if number == count else {})
        yield json.dumps(row, ensure_ascii=False, separators=(",", ":"))


def pages(text_of, rows, size):
    def answer(seen):
        start = int(seen.query.get("after", 0))
        end = min(start + size, rows)
        data = ",".join(map(text_of, range(start, end)))
        following = f'"{end}"' if end < rows else "null"
        body = f'{{"data":[{data}],"next":{following}}}'.encode()
        return Reply(200, body, {"Content-Type": "application/json"})

    return answer


def python(*arguments):
    """What it wrote to stderr, its CPU seconds and its peak memory in MB."""
    command = [sys.executable, *arguments]
    # An installed program is not compiled again for each run.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, env=env, **streams) as run:
        text = run.stderr.read()
        _, status, usage = os.wait4(run.pid, 0)
    if status:
        sys.exit(text)
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return text, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit


def generate(client, paths):
    spec = client.with_suffix(".yaml")
    spec.write_text(f"openapi: 3.1.0\ninfo: {{title: Shop, version: '1'}}{paths}")
    python("-m", "clientsmith", "generate", spec, "--out", client, "--edition", "2")
    return client


def extract(client, operation, server, path, *flags):
    flags = ["--base-url", server.url, "--to", path, *flags]
    return python("-m", "clientsmith", "extract", client, operation, *flags)


def read_orders(path):
    if path.suffix == ".jsonl":
        with path.open("rb") as file:
            yield from map(json.loads, file)
        return
    with closing(sqlite3.connect(path)) as database:
        for row in database.execute(f"SELECT {','.join(COLUMNS)} FROM orders"):
            yield dict(zip(COLUMNS, row, strict=True))


def check_orders(texts, *paths):
    for sent, *written in zip_longest(map(json.loads, texts), *map(read_orders, paths)):
        if any(row != sent for row in written):
            sys.exit(f"the server sent {sent}, and the programs wrote {written}")


def time_both(client, server, ending, texts, is_first):
    """The CPU seconds of one run of `extract`, and of one of the bare loop."""
    with tempfile.TemporaryDirectory() as folder:
        ours, bare = (Path(folder, f"{name}.{ending}") for name in ("ours", "bare"))
        text, seconds, _ = extract(client, "GET /orders", server, ours)
        bare_seconds = python(BARE, server.url, bare)[1]
        has_warning = "warning: " in text and "created: expected an RFC 3339" in text
        if not (has_warning and text.endswith(" 1 drifted value\n")):
            sys.exit(f"the drifted value was not reported:\n{text}")
        if is_first:
            check_orders(texts, ours, bare)
    return seconds, bare_seconds


def compare(folder, server, given):
    client, texts = generate(folder / "shop", ORDERS_SPEC), list(orders(given.rows))
    # This compiles the client, which only its very first run does.
    server.answer(pages(texts.__getitem__, len(texts), SMALL_PAGE))
    extract(client, "GET /orders", server, folder / "first.db", "--limit", "200")
    misses = []
    for size in (PAGE, SMALL_PAGE):
        server.answer(pages(texts.__getitem__, len(texts), size))
        for ending in given.formats or MOST_TIME:
            runs = [
                time_both(client, server, ending, texts, is_first=not number)
                for number in range(given.runs)
            ]
            ours, bare = map(median, zip(*runs, strict=True))
            print(
                f"{ending:8}pages of {size:<6,}{ours:6.2f} CPU s, bare{bare:6.2f}:"
                f" {ours / bare:.2f} times",
                flush=True,
            )
            if size == PAGE and ours / bare > MOST_TIME[ending]:
                misses.append(f"{ending}: over {MOST_TIME[ending]} times the bare loop")
    if misses:
        sys.exit("\n".join(misses))


def measure_peak(client, server, ending, rows):
    server.answer(pages(lambda number: PET % (number, number), rows, PAGE))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"pets.{ending}")
        text, seconds, peak = extract(client, "GET /pets", server, path)
    if not text.splitlines()[-1].startswith(f"{rows:,} rows"):
        sys.exit(text)
    print(f"{ending:8}{rows:>10,} rows{seconds:7.1f} CPU s{peak:6.0f} MB", flush=True)
    return peak


def check_memory(folder, server, given):
    client = generate(folder / "pets", SPEC)
    for ending in given.formats or FORMATS:
        few = measure_peak(client, server, ending, given.rows // 10)
        if measure_peak(client, server, ending, given.rows) > few * 1.5:
            sys.exit(f"{ending}: memory grows with the rows")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    measures = parser.add_subparsers(required=True)
    ratio, memory = measures.add_parser("ratio"), measures.add_parser("memory")
    ratio.add_argument("--runs", type=int, default=5)
    for measure, run, rows in (ratio, compare, 200_000), (memory, check_memory, 10**6):
        measure.add_argument("formats", nargs="*")
        measure.add_argument("--rows", type=int, default=rows)
        measure.set_defaults(run=run)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Server() as server:
        given.run(Path(folder), server, given)


if __name__ == "__main__":
    main()
