"""The time for 200 pages from a slow server, with prefetching and without it.

    python -m tests.benchmarks.prefetch [NAME]...

The server takes 100 ms for each page of 100 rows, and states no total. Each measure is a
whole process, whose rows are checked. It fails if a ratio is over its limit.
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.benchmarks.peers import show, timed
from tests.support.server import Server, reply

PAGES, SIZE, DELAY, AHEAD = 200, 100, 0.1, 8
LIMIT = 0.2
# If writing a page takes as long as fetching it, half the time is the least there can be.
CURSOR_LIMIT = 0.6
STYLES = {
    "offset": {"style": "offset", "param": "offset"},
    "page": {"style": "page", "param": "page", "first": 1},
    "cursor": {"style": "cursor", "param": "cursor", "cursor": "next"},
}
SYNC_LOOP = """
with rows.Client() as client:
    ids = []
    for page in client.rows.{style}.paginate().prefetch({ahead}).pages():
        ids += [row.id for row in page.items]
        time.sleep({work})
"""
ASYNC_LOOP = """
async def read():
    async with rows.AsyncClient() as client:
        return [row.id async for row in client.rows.{style}.paginate().prefetch({ahead})]
ids = asyncio.run(read())
"""


def answer(seen):
    query = seen.query
    start = int(query.get("offset", 0)) + int(query.get("cursor", "c0")[1:])
    start += (int(query.get("page", 1)) - 1) * SIZE
    end = min(start + SIZE, PAGES * SIZE)
    body = {"data": [{"id": n, "name": f"Row {n}"} for n in range(start, end)]}
    if seen.path == "/cursor" and end < PAGES * SIZE:
        body["next"] = f"c{end}"
    time.sleep(DELAY)
    return reply(body)


def write_project(folder, url):
    fields = {"id": {"type": "integer"}, "name": {"type": "string"}}
    data = {"type": "array", "items": {"type": "object", "properties": fields}}
    page = {"type": "object", "properties": {"data": data, "next": {"type": "string"}}}
    content = {"application/json": {"schema": page}}
    paths = {
        f"/{name}": {
            "get": {
                "operationId": name,
                "tags": ["rows"],
                "x-clientsmith-pagination": style | {"items": "data"},
                "responses": {"200": {"description": "A page", "content": content}},
            }
        }
        for name, style in STYLES.items()
    }
    info = {"title": "Rows", "version": "1"}
    spec = {"openapi": "3.1.0", "info": info, "servers": [{"url": url}], "paths": paths}
    streams = {name: {"operation": f"GET /{name}", "key": "id"} for name in STYLES}
    api = {"spec": "spec.json", "streams": streams}
    (folder / "spec.json").write_text(json.dumps(spec))
    project = {"format": 1, "out": ".", "apis": {"rows": api}}
    (folder / "clientsmith.yaml").write_text(json.dumps(project))
    command = [sys.executable, "-m", "clientsmith", "generate"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def run_loop(loop, folder, style, ahead):
    work = DELAY if style == "cursor" else 0
    program = "import asyncio, time, rows\n"
    program += loop.format(style=style, ahead=ahead, work=work)
    program += f"assert ids == list(range({PAGES * SIZE}))"
    return timed([sys.executable, "-W", "error", "-c", program], folder)[0]


def run_command(arguments, folder, style, ahead):
    path = folder / "out.sqlite"
    arguments = [each.format(style=style) for each in arguments]
    command = [sys.executable, "-m", "clientsmith", *arguments]
    seconds, _ = timed([*command, "--to", path, "--prefetch", str(ahead)], folder)
    with closing(sqlite3.connect(path)) as database:
        ids = database.execute(f'SELECT id FROM "{style}" ORDER BY _row').fetchall()
    assert ids == [(number,) for number in range(PAGES * SIZE)]
    os.remove(path)
    return seconds


EXTRACT = ["extract", "rows", "GET /{style}", "--table", "{style}"]
MEASURES = {
    "offset": (run_loop, SYNC_LOOP, "offset"),
    "page": (run_loop, SYNC_LOOP, "page"),
    "async": (run_loop, ASYNC_LOOP, "offset"),
    "extract": (run_command, EXTRACT, "offset"),
    "sync": (run_command, ["sync", "rows.{style}"], "page"),
    "cursor": (run_loop, SYNC_LOOP, "cursor"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(MEASURES))
    names, missed = parser.parse_args().names or MEASURES, []
    with tempfile.TemporaryDirectory() as place, Server() as server:
        server.answer(answer)
        write_project(Path(place), server.url)
        for name in names:
            run, how, style = MEASURES[name]
            plain = run(how, Path(place), style, 0)
            server.requests.clear()
            ahead = run(how, Path(place), style, AHEAD)
            what = f"{name}, {len(server.requests)} requests"
            show(what, ahead, plain, "s", "one at a time")
            if ahead / plain > (CURSOR_LIMIT if style == "cursor" else LIMIT):
                missed.append(name)
    if missed:
        sys.exit(f"over the limit: {', '.join(missed)}")


if __name__ == "__main__":
    main()
