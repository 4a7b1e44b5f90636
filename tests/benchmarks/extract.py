"""The time and the peak memory of `clientsmith extract`, for few rows and for many.

    python -m tests.benchmarks.extract [--rows 1000000] [FORMAT...]

Each row has a nested object and one child row, and a page has 1,000 rows. It fails if
the peak for all the rows is more than half above that for a tenth of them.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.extract.support import FORMATS, SPEC
from tests.support.server import Reply, Server

PAGE = 1000
ROW = (
    '{"id":%d,"name":"Pet %d","weight":4.5,"alive":true,"born":"2024-01-01T00:00:00Z",'
    '"owner":{"name":"Ann"},"tags":[{"label":"calm"}]}'
)


def pages(rows):
    def answer(seen):
        start = int(seen.query.get("after", 0))
        end = min(start + PAGE, rows)
        data = ",".join(ROW % (number, number) for number in range(start, end))
        following = f'"{end}"' if end < rows else "null"
        body = f'{{"data":[{data}],"next":{following}}}'.encode()
        return Reply(200, body, {"Content-Type": "application/json"})

    return answer


def clientsmith(*arguments):
    """What it wrote to stderr, its CPU seconds and its peak memory in MB."""
    command = [sys.executable, "-m", "clientsmith", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        text = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(text)
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return text, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit


def measure(client, server, ending, rows):
    server.answer(pages(rows))
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--base-url", server.url, "--to", f"{folder}/pets.{ending}"]
        text, seconds, peak = clientsmith("extract", client, "pets.list_pets", *flags)
    if not text.splitlines()[-1].startswith(f"{rows:,} rows"):
        sys.exit(text)
    print(f"{ending:8}{rows:>10,} rows{seconds:7.1f} CPU s{peak:6.0f} MB", flush=True)
    return peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=FORMATS)
    parser.add_argument("--rows", type=int, default=1_000_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Server() as server:
        client, spec = Path(folder, "pets"), Path(folder, "spec.yaml")
        spec.write_text(f"openapi: 3.1.0\ninfo: {{title: Pets, version: '1'}}{SPEC}")
        clientsmith("generate", spec, "--out", client)
        for ending in given.formats:
            few = measure(client, server, ending, given.rows // 10)
            if measure(client, server, ending, given.rows) > few * 1.5:
                sys.exit(f"{ending}: memory grows with the rows")


if __name__ == "__main__":
    main()
