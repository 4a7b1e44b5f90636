"""Programs that must come to their end. Each runs in a process, which a hang would stop."""

import os
import signal
import subprocess
import sys
import textwrap
import threading
import time

import pytest

from clientsmith_runtime import Client, RateLimit, auth
from tests.support.calls import at_once, get
from tests.support.server import Reply, reply
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")

PRELUDE = """
import asyncio, faulthandler, gc, os, signal, sys, threading, time
from clientsmith_runtime import *
faulthandler.dump_traceback_later(60, exit=True)
url, folder = sys.argv[1:]
control = Client(base_url=url)

def login(**options):
    return auth.OAuth2ClientCredentials("id", "secret", token_url="/token", **options)
"""


@pytest.fixture
def start(server, tmp_path):
    """Starts a program. The first request to /hold or /token waits for one to /release."""
    is_held, is_released = threading.Event(), threading.Event()

    def answer(seen):
        if seen.path in ("/hold", "/token") and not is_held.is_set():
            is_held.set()
            is_released.wait(60)
        elif seen.path == "/until-held":
            is_held.wait(60)
        elif seen.path == "/release":
            is_released.set()
        return (
            Reply(503) if seen.path == "/down" else reply({"access_token": "a-token"})
        )

    def start(program):
        command = [sys.executable, "-c", PRELUDE + textwrap.dedent(program)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([*command, server.url, tmp_path], **pipes)

    server.answer(answer)
    yield start
    is_released.set()


def output_of(process):
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    return output.strip()


HOLDERS = {
    "a slot": "rate_limit=RateLimit(concurrency=1)",
    "a connection": "pool_size=1, timeout=None",
    "a rate": "rate_limit=RateLimit('1/s')",
    "a login": "auth=login()",
    "a token file": "auth=login(store=auth.FileTokenStore(folder + '/tokens'))",
}


@posix_only
@pytest.mark.parametrize("options", HOLDERS.values(), ids=HOLDERS)
def test_a_child_is_not_held_up_by_its_parents_threads(start, options):
    program = f"""
        client = Client(base_url=url, {options})
        for path in ("/hold", "/"):
            threading.Thread(target=client.request, args=("GET", path)).start()
            control.request("GET", "/until-held")
        time.sleep(0.3)
        if not (child := os.fork()):
            signal.alarm(30)
            control.request("GET", "/release")
            os._exit(client.request("GET", "/").status)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    """
    assert output_of(start(program)) == "200"


@pytest.mark.parametrize("holder", ["a slot", "a login", "a token file"])
def test_a_sync_call_that_blocks_the_holders_event_loop_says_so(start, holder):
    program = f"""
        async def main(**options):
            async with AsyncClient(base_url=url, **options) as client:
                task = asyncio.create_task(client.request("GET", "/hold"))
                await asyncio.to_thread(control.request, "GET", "/until-held")
                try:
                    Client(base_url=url, **options).request("GET", "/")
                except ConfigError as error:
                    print(error)
                control.request("GET", "/release")
                print((await task).status)
        asyncio.run(main({HOLDERS[holder]}))
    """
    assert output_of(start(program)).endswith("asyncio.to_thread\n200")


def test_a_sync_call_goes_past_tasks_that_wait_on_its_event_loop(start):
    program = """
        async def main(**options):
            async with AsyncClient(base_url=url, **options) as client:
                tasks = asyncio.gather(*(client.request("GET", "/") for _ in range(6)))
                await asyncio.sleep(0.1)
                print(Client(base_url=url, **options).request("GET", "/").status)
                print(len(await tasks))
        asyncio.run(main(rate_limit=RateLimit("3/s")))
    """
    assert output_of(start(program)) == "200\n6"


def test_maps_that_the_collector_finalizes(start):
    program = """
        client = Client(base_url=url, rate_limit=RateLimit("5000/s", concurrency=1))
        gc.set_threshold(50, 2, 2)
        for _ in range(100):
            cycle = [client.map(Call.to("GET", f"/{n}") for n in range(50))]
            cycle.append(cycle)
            next(iter(cycle[0]))
        del cycle
        gc.collect()
        while threading.active_count() > 1:
            time.sleep(0.01)
        print(client.request("GET", "/").status)
    """
    assert output_of(start(program)) == "200"


def test_a_program_exits_though_its_map_is_retrying(start):
    program = """
        client = Client(base_url=url, retry=Retry(delays=[500]))
        results = iter(client.map(Call.to("GET", path) for path in ["/", "/down"]))
        print(next(results)["access_token"])
    """
    assert output_of(start(program)) == "a-token"


@posix_only
def test_ctrl_c_ends_a_map_whose_server_is_silent(start, server):
    process = start("""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        client = Client(base_url=url, timeout=None, rate_limit=RateLimit(concurrency=1))
        try:
            list(client.map(Call.to("GET", "/hold") for _ in range(9)))
        except KeyboardInterrupt:
            print("stopped")
    """)
    wait_until(lambda: server.requests)
    process.send_signal(signal.SIGINT)
    assert (output_of(process), len(server.requests)) == ("stopped", 1)


@pytest.mark.parametrize("rates", ["concurrency=1", "'1/s'"])
def test_a_client_works_after_an_interruption_at_any_line(start, rates):
    program = f"""
        import itertools, httpx
        now = 0
        async def sleep(_, seconds):
            global now
            now += seconds
            assert now < 1e5, "waiting for ever"
        Sync.now, Sync.sleep = lambda _: now, sleep

        def interrupt(frame, event, _):
            global lines_left
            if event == "line" and (lines_left := lines_left - 1) < 0:
                raise KeyboardInterrupt
            return interrupt if "clientsmith_runtime" in frame.f_code.co_filename else None

        limit = RateLimit({rates})
        client = Client(base_url=url, rate_limit=limit, pool_size=1, timeout=None)
        client.request("GET", "/")
        for line in itertools.count():
            lines_left = line
            try:
                sys.settrace(interrupt)
                client.request("GET", "/")
            except KeyboardInterrupt:
                pass
            sys.settrace(None)
            if lines_left >= 0:
                break
            client.request("GET", "/")
        print(line)
    """
    assert int(output_of(start(program))) > 200


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("deadline.py", "deadline=1000"),
        ("stores.py", "auth=login(store=store)"),
    ],
)
def test_an_interruption_leaves_no_deadline_or_lock_behind(start, file, options):
    program = f"""
        import itertools
        now, store = 0, auth.TokenStore()
        Sync.now, store.load = lambda _: now, lambda _: None
        control.request("GET", "/release")

        def interrupt(frame, event, _):
            global steps_left
            is_ours = frame.f_code.co_filename.endswith("{file}")
            if is_ours and event in ("call", "c_return"):
                if (steps_left := steps_left - 1) < 0:
                    raise KeyboardInterrupt

        for step in itertools.count():
            client, steps_left = Client(base_url=url, {options}), step
            try:
                sys.setprofile(interrupt)
                client.request("GET", "/")
            except KeyboardInterrupt:
                pass
            sys.setprofile(None)
            if steps_left >= 0:
                break
            now += 2000
            Client(base_url=url, {options}).request("GET", "/")
        print(step)
    """
    assert int(output_of(start(program))) > 2


def test_a_slow_credential_lets_no_more_through_than_the_rate(mode, server):
    arrivals, ready_at = [], time.monotonic() + 2.5
    server.answer(lambda _: (arrivals.append(time.monotonic()), Reply(204))[1])

    class Slow(auth.Auth):
        async def sign(self, request, context):
            await context.driver.sleep(max(ready_at - time.monotonic(), 0))

    limit = RateLimit("2/s")
    at_once(mode, 6, {"base_url": server.url, "rate_limit": limit, "auth": Slow()})
    assert len(arrivals) == 6
    assert all(b - a >= 0.74 for a, b in zip(arrivals, arrivals[2:], strict=False))


def test_a_credential_may_call_through_the_limiter_that_it_signs_for(server):
    server.answer(reply("a-token"))
    issuer = Client(base_url=server.url, rate_limit=RateLimit(concurrency=1))
    get(issuer.with_options(auth=auth.Bearer(lambda: get(issuer, "/token"))))
    assert [seen.path for seen in server.requests] == ["/token", "/"]


def test_waiting_tasks_that_nobody_refers_to_are_not_collected(start):
    program = """
        async def main():
            limit, done = RateLimit(concurrency=1), []
            hooks = Hooks(response=done.append)
            client = AsyncClient(base_url=url, rate_limit=limit, hooks=hooks)
            async with client.open_stream(Call.to("GET", "/")):
                for _ in range(9):
                    asyncio.create_task(client.request("GET", "/"))
                await asyncio.sleep(0.5)
                gc.collect()
            await asyncio.wait(asyncio.all_tasks() - {asyncio.current_task()})
            print(len(done))
        asyncio.run(main())
    """
    assert output_of(start(program)) == "10"


@pytest.mark.parametrize("store", ["None", "auth.FileTokenStore(folder + '/tokens')"])
def test_a_renewal_that_outlives_its_event_loop_ends_quietly(start, server, store):
    server.answer(Reply(503), reply({"access_token": "a-token"}))
    program = f"""
        ignored = []
        sys.unraisablehook = lambda event: ignored.append(repr(event.exc_value))
        token = auth.OAuth2Token(
            refresh_token="r", client_id="id", token_url="/token", store={store}
        )
        async def leave_it_waiting_to_retry():
            client = AsyncClient(base_url=url, auth=token, retry=Retry(delays=[99]))
            asyncio.create_task(client.request("GET", "/"))
            while not client.call_counts.retries:
                await asyncio.sleep(0.01)
            await client.close()
        loop = asyncio.new_event_loop()
        loop.run_until_complete(leave_it_waiting_to_retry())
        loop.close()
        gc.collect()
        print(ignored, Client(base_url=url, auth=token).request("GET", "/").status)
    """
    assert output_of(start(program)) == "[] 200"


@pytest.mark.parametrize("store", ["None", "auth.FileTokenStore(folder + '/tokens')"])
def test_a_login_goes_past_one_whose_event_loop_has_closed(start, store):
    program = f"""
        token = login(store={store})
        async def leave_it_waiting_for_the_token():
            client = AsyncClient(base_url=url, auth=token)
            task = asyncio.create_task(client.request("GET", "/"))
            await asyncio.to_thread(control.request, "GET", "/until-held")
            task.cancel()
            await asyncio.wait([task])
        loop = asyncio.new_event_loop()
        loop.run_until_complete(leave_it_waiting_for_the_token())
        loop.close()
        print(Client(base_url=url, auth=token).request("GET", "/").status)
    """
    assert output_of(start(program)) == "200"


@posix_only
def test_a_child_reads_a_response_while_its_parents_thread_reads_one(start):
    program = """
        is_reading, response = threading.Event(), control.request("GET", "/")

        class Slow(bytes):
            def __getattribute__(self, name):
                is_reading.set()
                time.sleep(100)

        response.content = Slow(b"{}")
        threading.Thread(target=lambda: response.text, daemon=True).start()
        is_reading.wait()
        if not (child := os.fork()):
            signal.alarm(10)
            os._exit(len(control.request("GET", "/").text))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    """
    assert output_of(start(program)) == "27"


@posix_only
def test_a_fork_waits_for_a_part_that_a_thread_is_importing(start):
    program = """
        import importlib.machinery
        is_importing = threading.Event()
        run_module = importlib.machinery.SourceFileLoader.exec_module

        def run_slowly(loader, module):
            if module.__name__.endswith(".request_body"):
                is_importing.set()
                time.sleep(0.03)
            run_module(loader, module)

        def post():
            return control.request("POST", "/", body={}).status

        importlib.machinery.SourceFileLoader.exec_module = run_slowly
        threading.Thread(target=post, daemon=True).start()
        is_importing.wait()
        if not (child := os.fork()):
            signal.alarm(10)
            os._exit(post())
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    """
    assert output_of(start(program)) == "200"
