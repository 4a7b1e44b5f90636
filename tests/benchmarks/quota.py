"""How much of a shared 50/s four Dask workers use: python -m tests.benchmarks.quota"""

import os
import subprocess
import sys
import tempfile
from bisect import bisect_left
from contextlib import contextmanager
from pathlib import Path

from distributed import LocalCluster

from clientsmith_runtime import Call, Client, RateLimit
from tests.live.redis_server import RedisServer

RATE = 50
ROOT = Path(__file__).parents[2]
CLOCK_SERVER = """
import sys, time
from tests.support.server import Server, reply

with Server() as server:
    server.answer(lambda _: reply(time.monotonic()))
    print(server.url, flush=True)
    sys.stdin.read()
"""


@contextmanager
def four_workers():
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(
            n_workers=4,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=folder,
        ) as cluster,
        cluster.get_client() as dask,
    ):
        yield dask


@contextmanager
def clock_server():
    """Answers with the time that it saw the request.

    It has a process of its own: here, a garbage collection could hold it up for longer
    than the limiter allows a request to travel, and bunch the times.
    """
    command = [sys.executable, "-c", CLOCK_SERVER]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, text=True, **pipes) as process:
        yield process.stdout.readline().strip()


def fetch(client):
    return client.execute(Call.to("GET", "/")), os.getpid()


def arrivals(dask, redis_url, count):
    """When the server saw each request of `count` tasks, and the workers' ids."""
    limit = RateLimit(f"{RATE}/s", redis=redis_url, name="four workers")
    workers = list(dask.nthreads())
    with clock_server() as url, Client(base_url=url, rate_limit=limit) as client:
        tasks = [
            dask.submit(fetch, client, workers=workers[n % len(workers)], pure=False)
            for n in range(count)
        ]
        times, senders = zip(*dask.gather(tasks), strict=True)
    return sorted(times), set(senders)


def fullest_second(times):
    return max(bisect_left(times, start + 1) - n for n, start in enumerate(times))


def main():
    with RedisServer() as redis, four_workers() as dask:
        times, _ = arrivals(dask, redis.url, 21 * RATE)
    # The first second's requests go at once, and would flatter the figure.
    rate = (len(times) - RATE) / (times[-1] - times[RATE - 1])
    print(f"{rate:.1f} requests a second: {rate / RATE:.0%} of the quota")
    print(f"At most {fullest_second(times)} in any second")
    print(f"Load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
