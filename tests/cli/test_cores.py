"""A second core changes nothing but the time. Each test has a process without threads."""

import json
import os
import signal
import subprocess
import sys
import textwrap

import pytest

from tests.cli.folders import contents
from tests.project.support import api, get, obj, parameter, ref
from tests.support.server import Reply

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks"),
]

START = """
import os, signal, sys, threading, time
from clientsmith import cores
cores.FEWEST_ITEMS, PARENT = 2, os.getpid()
os.sched_getaffinity = lambda pid: {0, 1}
def used(): return len(set(cores.in_halves(lambda _: [os.getpid()], "ab")))
"""
GENERATE = """
os.sched_getaffinity = lambda pid: range({count})
os.register_at_fork(after_in_parent=lambda: open("../forks{count}", "a").close())
from clientsmith.cli import main
main(["generate", "../spec.json", "--out", "pets", "--edition", "2", "--verbose"])
"""


def start(program, **options):
    command = [sys.executable, "-Werror", "-c", START + textwrap.dedent(program)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, **pipes, **options)


def printed(program):
    output, errors = start(program).communicate()
    assert not errors
    return output.strip()


def test_one_core_and_two_give_the_same_bytes_and_warnings(tmp_path):
    page = obj("next_cursor", data={"type": "array", "items": ref("Pet")})
    extras = [
        {"parameters": [parameter("cursor")], "x-clientsmith-rate-limit": "5/s"},
        {"x-clientsmith-pagination": "wrong", "x-clientsmith-retry": "wrong"},
    ]
    paths = {f"/v{n}/pets": get(f"id{n % 5}", page, **extras[n % 2]) for n in range(8)}
    body = {"requestBody": {"content": {"application/json": {"schema": ref("Pet")}}}}
    spec = api(paths, Pet=obj("name", price={"type": "money"})) | {
        "openapi": "3.1.0",
        "info": {"title": "Pets", "version": "1", "x-padding": " " * 20_000},
        "webhooks": {name: {"post": body} for name in ("pet.born", "pet.sold")},
    }
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    results = []
    for count in 1, 2:
        (folder := tmp_path / str(count)).mkdir()
        run = start(GENERATE.format(count=count), cwd=folder)
        results.append((run.communicate(), run.returncode, contents(folder / "pets")))
    assert results[0] == results[1]
    (_, warnings), exit_code, _ = results[0]
    assert exit_code == 0 and "pagination-invalid" in warnings
    assert [path.name for path in tmp_path.glob("forks*")] == ["forks2"]


def test_a_remote_reference_that_fails_is_requested_once(tmp_path, server):
    server.answer(Reply(404))
    spec = api({}, Pet={"$ref": f"{server.url}/pet.json"}) | {
        "openapi": "3.1.0",
        "info": {"title": "Pets", "version": "1", "x-padding": " " * 20_000},
    }
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    (folder := tmp_path / "work").mkdir()
    program = GENERATE.replace('"--verbose"', f'"--allow-ref", "{server.url}"')
    run = start(program.format(count=2), cwd=folder)
    assert "404" in run.communicate()[1]
    assert (run.returncode, len(server.requests)) == (2, 1)
    assert (tmp_path / "forks2").exists()


@pytest.mark.parametrize(
    ("setup", "processes"),
    [
        ("", "2"),
        ("signal.signal(signal.SIGCHLD, signal.SIG_IGN)", "2"),
        ("import socket; socket.setdefaulttimeout(0)", "2"),
        ("cores.FEWEST_ITEMS = 3", "1"),
        ("sys.platform = 'darwin'", "1"),
        ("sys.modules['greenlet'] = sys", "1"),
        ("threading.Thread(target=time.sleep, args=[9], daemon=True).start()", "1"),
        ("def refuse(): raise PermissionError\nos.fork = refuse", "1"),
    ],
)
def test_it_forks_only_where_that_is_safe(setup, processes):
    assert printed(f"{setup}\nprint(used())") == processes


def test_a_daemonic_worker_may_use_it():
    program = """
    import multiprocessing
    context = multiprocessing.get_context("fork")
    worker = context.Process(target=lambda: print(used()), daemon=True)
    worker.start(), worker.join()
    """
    assert printed(program) == "2"


@pytest.mark.parametrize(
    "mishap",
    [
        "os.kill(os.getpid(), signal.SIGKILL)",
        "raise MemoryError",
        "return [lambda: 'no pickle']",
        "socket.socket.sendall = lambda self, data: self.send(data[:-1])",
    ],
)
def test_the_work_of_a_fork_that_fails_is_done_again(mishap):
    program = f"""
    import socket
    def work(items):
        if os.getpid() != PARENT: {mishap}
        return [(item, os.getpid() == PARENT) for item in items]
    print(cores.in_halves(work, [1, 2]))
    """
    assert printed(program) == "[(1, True), (2, True)]"


@pytest.mark.parametrize(("items", "first"), [("12ab", "a"), ("1abc", "a")])
def test_the_first_error_is_raised(items, first):
    program = f"""
    try: cores.in_halves(lambda half: [*map(int, half)], {items!r})
    except ValueError as error: print(error)
    """
    assert printed(program).endswith(repr(first))


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_the_fork_ends_with_its_parent(name):
    run = start("""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    def work(items):
        if os.getpid() != PARENT: print("started", flush=True)
        time.sleep(60)
    cores.in_halves(work, "ab")
    """)
    assert run.stdout.readline() == "started\n"
    os.kill(run.pid, getattr(signal, name))
    # The pipes stay open for as long as the fork lives.
    _, errors = run.communicate(timeout=20)
    assert errors.count("Traceback") == (name == "SIGINT")
