"""How much of a shared 50/s four Dask workers use: python -m tests.benchmarks.quota"""

import os
import tempfile
import time
from bisect import bisect_left
from contextlib import contextmanager

from distributed import LocalCluster

from clientsmith_runtime import Call, Client, RateLimit
from tests.live.redis_server import RedisServer
from tests.support.server import Server, reply

RATE = 50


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


def fetch(client):
    client.execute(Call.to("GET", "/", query={"worker": os.getpid()}))


def arrivals(dask, server, redis_url, count):
    """When the server saw each request of `count` tasks, an equal share per worker."""
    times = []
    server.answer(lambda _: times.append(time.monotonic()) or reply({}))
    limit = RateLimit(f"{RATE}/s", redis=redis_url, name="four workers")
    workers = list(dask.nthreads())
    with Client(base_url=server.url, rate_limit=limit) as client:
        tasks = [
            dask.submit(fetch, client, workers=workers[n % len(workers)], pure=False)
            for n in range(count)
        ]
        dask.gather(tasks)
    return sorted(times)


def fullest_second(times):
    return max(bisect_left(times, start + 1) - n for n, start in enumerate(times))


def main():
    with RedisServer() as redis, Server() as server, four_workers() as dask:
        times = arrivals(dask, server, redis.url, 21 * RATE)
    # The first second's requests go at once, and would flatter the figure.
    rate = (len(times) - RATE) / (times[-1] - times[RATE - 1])
    print(f"{rate:.1f} requests a second: {rate / RATE:.0%} of the quota")
    print(f"At most {fullest_second(times)} in any second")
    print(f"Load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
