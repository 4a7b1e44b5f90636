"""Real worker processes, and the samples that use them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from clientsmith_runtime import Call, Client, NotFoundError, auth
from tests.benchmarks.quota import RATE, arrivals, four_workers, fullest_second
from tests.live.redis_server import RedisServer
from tests.support.environment import python_path
from tests.support.oauth2 import CLIENT_SECRET, Provider, serving
from tests.support.server import reply

ROOT = Path(__file__).parents[2]
# Runs a program, and stops it before it reaches for another host or writes outside TMPDIR.
AT_HOME = """
import os, runpy, sys

def refuse(*what):
    print(*what, file=sys.stderr, flush=True)
    os._exit(3)

def watch(event, details):
    if event == "os.mkdir" or event == "open" and details[2] & os.O_CREAT:
        path = os.path.abspath(str(details[0]))
        is_new = not isinstance(details[0], int) and not os.path.exists(path)
        if is_new and not path.startswith(os.environ["TMPDIR"]):
            refuse(event, path)
    if event in ("socket.connect", "socket.getaddrinfo"):
        host = details[1][0] if event == "socket.connect" else details[0]
        if host != "127.0.0.1":
            refuse(event, host)

sys.addaudithook(watch)
del sys.argv[0]
sys.path.insert(0, os.path.dirname(sys.argv[0]))
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.fixture(scope="module")
def redis():
    with RedisServer() as running:
        yield running


@pytest.fixture(scope="module")
def dask():
    with four_workers() as client:
        yield client


def test_four_workers_never_exceed_a_shared_rate(dask, redis):
    times, workers = arrivals(dask, redis.url, 5 * RATE)
    assert len(times) == 5 * RATE
    assert len(workers) == 4
    assert fullest_second(times) <= RATE
    assert redis.admin.info()["connected_clients"] < 20  # not one for each task


def test_workers_share_one_login_and_one_refresh(dask, redis):
    provider = Provider()
    with serving(provider.app) as provider.url:
        credentials = auth.OAuth2Token(
            refresh_token=provider.issue()["refresh_token"],  # it works once
            client_id="header",
            client_secret=CLIENT_SECRET,
            token_url="/token",
            store=auth.RedisTokenStore(redis.url),
        )
        client = Client(base_url=provider.url, auth=credentials)
        for renewals in (1, 2):
            calls = [Call.to("GET", "/me")] * 24
            found = dask.gather(dask.map(client.execute, calls, pure=False))
            assert {me["user"] for me in found} == {"ann"}
            assert provider.grants == ["refresh_token"] * renewals
            provider.revoke()


def test_a_workers_error_comes_back_whole(dask, server):
    server.answer(reply({"why": "gone"}, 404))
    task = dask.submit(Client(base_url=server.url).execute, Call.to("GET", "/"))
    with pytest.raises(NotFoundError, match="404 Not Found") as caught:
        task.result()
    assert (caught.value.status, caught.value.body) == (404, {"why": "gone"})


def test_the_cluster_listens_only_on_this_machine(dask):
    ours = [psutil.Process(), *map(psutil.Process, dask.run(os.getpid).values())]
    sockets = [each for process in ours for each in process.net_connections()]
    assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}


def run_sample(name, folder, *arguments):
    home, scratch = folder / "home", folder / "scratch"
    home.mkdir(), scratch.mkdir()
    settings = {"HOME": str(home), "TMPDIR": str(scratch), "PATH": os.environ["PATH"]}
    command = [sys.executable, "-Bc", AT_HOME, ROOT / "samples" / name, *arguments]
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        cwd=home,
        env=settings | python_path(),
    )
    assert done.returncode == 0, done.stderr
    assert "UnsharedWarning" not in done.stderr
    assert list(home.iterdir()) == []
    return done.stdout.splitlines()


def test_the_dask_sample(redis, tmp_path):
    assert run_sample("bookshop_dask.py", tmp_path, redis.url) == [
        "Fetched 30 products: Flatland, Kidnapped, Middlemarch"
    ]
    assert redis.admin.exists("clientsmith:quota:bookshop")


def test_the_dlt_sample(tmp_path):
    assert run_sample("bookshop_dlt.py", tmp_path) == [
        "Loaded: Middlemarch, 1299 cents",
        "Loaded: Kidnapped, 999 cents",
        "Loaded: Flatland, 499 cents",
    ]


def test_the_example_in_the_docs(redis, server, tmp_path):
    page = (ROOT / "docs" / "workers.md").read_text("utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, re.S)
    (tmp_path / "example.py").write_text(example, "utf-8")
    server.answer(reply({"access_token": "t"}), reply("a pet"))
    settings = {"BASE_URL": server.url, "REDIS_URL": redis.url}
    output = subprocess.check_output(
        [sys.executable, tmp_path / "example.py"],
        env=settings | {"CLIENT_ID": "id", "CLIENT_SECRET": "secret"} | python_path(),
        text=True,
    )
    assert output == "a pet\n" * 20
    assert [seen.path for seen in server.requests].count("/token") == 1
