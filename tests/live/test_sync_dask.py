"""`sync --dask` on worker processes, with PostgreSQL and Redis."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing
from email.utils import formatdate
from functools import partial
from urllib.parse import quote

import distributed
import pytest
from dask.config import set as configure_dask

import clientsmith
from clientsmith.extract import connect
from tests.benchmarks.quota import fullest_second
from tests.live import postgres_server, redis_server
from tests.live.servers import free_port
from tests.support.clients import cli, write_spec
from tests.support.environment import python_path
from tests.support.server import reply
from tests.support.waiting import wait_until
from tests.sync.places import Place

WORKERS, PAGE, TOKEN = 3, 4, "t0ken-of-the-depot"
SPEC = """
security: [{token: []}]
paths:
  /orders:
    get:
      operationId: listOrders
      parameters:
        - &after {name: after, in: query, schema: {type: integer}}
        - {name: since, in: query, schema: {type: integer}}
      responses: &page
        "200":
          description: A page.
          content: {application/json: {schema: {$ref: "#/components/schemas/Page"}}}
  /orders/{order_id}/notes:
    get:
      operationId: listNotes
      parameters:
        - *after
        - {name: order_id, in: path, required: true, schema: {type: integer}}
      responses: *page
  /users:
    get: {operationId: listUsers, parameters: [*after], responses: *page}
components:
  securitySchemes: {token: {type: http, scheme: bearer}}
  schemas:
    Page:
      properties:
        next: {type: [integer, "null"]}
        rows:
          type: array
          items:
            properties:
              id: {type: integer}
              text: {type: string}
              version: {type: integer}
              deleted: {type: boolean}
              tags: {type: array, items: {type: string}}
"""
PAGING = {"style": "cursor", "param": "after", "cursor": "next", "items": "rows"}
STREAMS = {
    "orders": {
        "operation": "GET /orders",
        "incremental": {"field": "version", "param": "since"},
        "deleted_when": "deleted",
    },
    "notes": {
        "operation": "GET /orders/{order_id}/notes",
        "parent": {"stream": "orders", "fields": {"order_id": "id"}},
        "concurrency": 2,
    },
    "users": {"operation": "GET /users"},
}
# The workers start in another folder, and must find both this module and the client.
FACTORY = """
import os
import {package} as package

async def name_the_process(request, send):
    request.headers["X-Process"] = str(os.getpid())
    return await send(request)

def client(**options):
    return package.Client.from_env(middleware=[name_the_process], **options)

def limited():
    return client(rate_limit=package.RateLimit("5/s"))
"""


class Cluster:
    """A scheduler and its workers, which write one log."""

    def __init__(self, folder, stack):
        self._folder, self._stack, self.log = folder, stack, folder / "log"
        port = free_port()
        self.address = f"tcp://127.0.0.1:{port}"
        self._start("scheduler", "--port", str(port))
        self._workers = [self._start_worker() for _ in range(WORKERS)]
        dask = distributed.Client(self.address, timeout=120, set_as_default=False)
        self.dask = stack.enter_context(closing(dask))

    def _start(self, role, *flags):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *flags]
        command += ["--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        settings = {"HOME": str(self._folder), "TMPDIR": str(self._folder)}
        with self.log.open("a") as log:
            process = subprocess.Popen(
                command,
                cwd=self._folder,
                env=settings | python_path(),
                stdout=log,
                stderr=log,
            )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def _start_worker(self):
        return self._start("worker", self.address, "--no-nanny", "--nthreads", "2")

    def need_workers(self, count):
        """Replace the dead only as far as a test needs, since a start takes seconds."""
        self._workers += [
            self._start_worker() for _ in range(len(self._workers), count)
        ]
        wait_until(lambda: len(self.dask.nthreads()) == len(self._workers), 120)

    def kill_worker(self, process_id):
        [worker] = [each for each in self._workers if each.pid == process_id]
        self._workers.remove(worker)
        worker.kill()

    def count_busy(self):
        """Return how many tasks are running, with those that Dask has given up."""
        return sum(
            self.dask.run(lambda dask_worker: len(dask_worker.active_threads)).values()
        )


class Depot:
    """The API. Its `watch` sees each request once the answer has been decided."""

    def __init__(self, server, orders=24):
        self.server, self.times, self.version = server, [], 0
        self.orders, self.notes = {}, {}
        self.users = [{"id": n, "text": f"user {n}"} for n in range(9)]
        self.watch = lambda seen: None
        for number in range(orders):
            self.put(number, "new")
        server.answer(self._answer)

    def put(self, number, text, deleted=False):
        """Add or change an order. It has up to two pages of notes."""
        self.version += 1
        row = {"id": number, "text": text, "version": self.version, "deleted": deleted}
        self.orders.pop(number, None)
        self.orders[number] = row | {"tags": [text, str(number)]}
        count = 0 if deleted else (number + len(text)) % (2 * PAGE)
        self.notes[number] = [
            {"id": 100 * number + n, "text": text} for n in range(count)
        ]

    def _answer(self, seen):
        self.times.append(time.monotonic())
        if seen.headers["Authorization"] != f"Bearer {TOKEN}":
            return reply({}, 401)
        if seen.path == "/orders":
            since, order = int(seen.query.get("since", 0)), "version"
            rows = [row for row in self.orders.values() if row["version"] >= since]
        elif seen.path == "/users":
            rows, order = self.users, "id"
        else:
            rows, order = self.notes[int(seen.path.split("/")[2])], "id"
        rows = [row for row in rows if row[order] > int(seen.query.get("after", -1))]
        last = rows[PAGE - 1][order] if rows[PAGE:] else None
        date = {"Date": formatdate(usegmt=True)}
        answer = reply({"rows": rows[:PAGE], "next": last}, headers=date)
        return self.watch(seen) or answer

    def count_requests(self, ending):
        seen = self.server.requests
        return Counter(each.target for each in seen if each.path.endswith(ending))

    def check(self, place, tables=("orders", "notes", "users")):
        orders = [row for row in self.orders.values() if not row["deleted"]]
        notes = [note for each in self.notes.values() for note in each]
        rows = {"orders": orders, "notes": notes, "users": self.users}
        for table in tables:
            found = place.run(f"SELECT id, text FROM {table}")
            assert sorted(found) == sorted((r["id"], r["text"]) for r in rows[table])
        tags = "SELECT o.id, value FROM orders_tags t LEFT JOIN orders o ON o._row = t._parent_row"
        assert sorted(place.run(tags)) == sorted(
            (row["id"], tag) for row in orders for tag in row["tags"]
        )


class Project:
    """A project with one API, whose `settings` are added to it."""

    def __init__(self, folder, api, has_own_runtime=True, **settings):
        self.folder, self.api, self.file = folder, api, folder / "clientsmith.yaml"
        self.spec = write_spec(folder, SPEC)
        common = {"key": "id", "pagination": PAGING}
        streams = {name: each | common for name, each in STREAMS.items()}
        apis = {api: {"spec": self.spec.name, "streams": streams, **settings}}
        out = f"{api}_clients"
        self.file.write_text(json.dumps({"format": 1, "out": out, "apis": apis}))
        self.package = folder / out / api
        self.generate(has_own_runtime)
        factories = FACTORY.format(package=f"{out}.{api}")
        (folder / f"{api}_settings.py").write_text(factories)
        self.factory = f"{api}_settings:client"

    def generate(self, has_own_runtime=True):
        alone = [self.spec, "--out", self.package]
        result = cli(
            "generate", *alone if has_own_runtime else ["--project", self.file]
        )
        assert result.exit_code == 0, result.output


@pytest.fixture(scope="module")
def running_cluster(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


@pytest.fixture
def cluster(running_cluster):
    """The cluster. No test may leave a password in its logs or in a task's key."""
    dask = running_cluster.dask
    yield running_cluster
    keys = dask.run_on_scheduler(
        lambda dask_scheduler: [each[0] for each in dask_scheduler.transition_log]
    )
    check_for_secrets(f"{running_cluster.log.read_text()} {keys} {dask.get_events()}")


@pytest.fixture(scope="module")
def redis():
    with redis_server.RedisServer() as server:
        yield server


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Its client has a runtime of its own."""
    return Project(tmp_path_factory.mktemp("depot"), "dask_depot")


@pytest.fixture(scope="module")
def shared_project(tmp_path_factory):
    """Its client is on `_clientsmith_runtime`, so only other processes may import it."""
    folder = tmp_path_factory.mktemp("shared")
    return Project(folder, "dask_shared", has_own_runtime=False, rate_limit="20/s")


@pytest.fixture
def depot(server):
    return Depot(server)


@pytest.fixture
def place(postgres):
    return Place(postgres.create_database())


@pytest.fixture
def flags(cluster, place, server, monkeypatch):
    """Enters a project, and returns the arguments that sync it on the cluster."""

    def flags(project):
        monkeypatch.chdir(project.folder)
        monkeypatch.setenv(f"{project.api.upper()}_BASE_URL", server.url)
        monkeypatch.setenv(f"{project.api.upper()}_TOKEN", TOKEN)
        return ["sync", "--to", place.address, "--dask", cluster.address, "--json"]

    return flags


def check_for_secrets(text):
    for secret in (TOKEN, postgres_server.PASSWORD, redis_server.PASSWORD):
        assert secret not in text
        assert quote(secret, safe="") not in text


def sync(*arguments, exit_code=0):
    result = cli(*arguments)
    check_for_secrets(result.output)
    assert result.exit_code == exit_code, result.output
    return result


def streams_of(output):
    return {each["stream"]: each for each in json.loads(output)["streams"]}


def start(*arguments):
    """Start the command in a process of its own."""
    command = [sys.executable, "-m", "clientsmith", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A background job of a shell inherits an order to ignore Ctrl-C.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(command, text=True, preexec_fn=heed, **pipes)


def test_workers_share_the_work_and_the_projects_quota(
    cluster, flags, shared_project, depot, place, redis
):
    cluster.need_workers(WORKERS)
    with start(*flags(shared_project), "--redis", redis.url) as command:
        output, notes = command.communicate()
    assert command.returncode == 0, notes
    check_for_secrets(output + notes)
    depot.check(place)
    streams = streams_of(output)
    assert sum(each["requests"] for each in streams.values()) == len(depot.times) > 40
    assert streams["notes"]["added"] == streams["notes"]["fetched"] == 84
    assert fullest_second(sorted(depot.times)) <= 20
    assert redis.admin.exists("clientsmith:quota:dask_shared")


def test_a_second_night_reads_only_what_has_changed(
    cluster, flags, project, depot, place, redis, server
):
    cluster.need_workers(WORKERS)
    arguments = [*flags(project), "--client", project.factory]
    arguments += ["--redis", redis.url, "--rate-limit", "1000/s"]
    senders, all_have_come = set(), threading.Event()

    def wait_for_the_others(seen):
        if seen.path.endswith("/notes"):
            senders.add(int(seen.headers["X-Process"]))
            if len(senders) == WORKERS:
                all_have_come.set()
            all_have_come.wait(20)

    depot.watch = wait_for_the_others
    sync(*arguments)
    assert senders == set(cluster.dask.run(os.getpid).values())
    depot.check(place)

    depot.put(3, "edited"), depot.put(4, "gone", deleted=True), depot.put(30, "new")
    server.requests.clear()
    orders = streams_of(sync(*arguments).stdout)["orders"]
    assert (orders["added"], orders["changed"], orders["deleted"]) == (1, 1, 1)
    parents = {target.split("/")[2] for target in depot.count_requests("/notes")}
    # The bound is inclusive, so the last order of the first night comes again.
    assert parents == {"3", "30", "23"}
    depot.check(place)


@pytest.mark.parametrize(
    ("ending", "target"),
    [("/orders", "/orders?after=12"), ("/notes", "/orders/10/notes?after=1003")],
)
def test_a_workers_death_loses_and_repeats_nothing(
    cluster, flags, project, depot, place, ending, target
):
    cluster.need_workers(2)
    killed = []

    def kill_the_sender(seen):
        if seen.target == target and not killed:
            killed.append(int(seen.headers["X-Process"]))
            cluster.kill_worker(killed[0])

    depot.watch = kill_the_sender
    sync(*flags(project), "--client", project.factory)
    depot.check(place)
    requests = depot.count_requests(ending)
    assert requests[target] == 2
    # What the worker had committed is not read again.
    assert requests["/orders" if ending == "/orders" else "/orders/0/notes"] == 1


def test_the_tasks_of_a_killed_command_cannot_spoil_the_next_run(
    cluster, flags, project, depot, place
):
    is_held, may_go_on = threading.Event(), threading.Event()

    def hold_one_answer(seen):
        if seen.path == "/orders/0/notes" and not is_held.is_set():
            is_held.set()
            may_go_on.wait(120)

    def let_the_old_task_end(report):
        # The parent has just made its children due, and they have not begun yet.
        if (report.stream, report.status) == ("orders", "complete"):
            may_go_on.set()
            wait_until(lambda: not cluster.count_busy())

    depot.watch = hold_one_answer
    with start(*flags(project)) as command:
        wait_until(lambda: is_held.is_set() or command.poll() is not None)
        command.kill()
    assert is_held.is_set()
    depot.put(0, "edited"), depot.put(1, "gone", deleted=True)
    clientsmith.sync(
        to=place.address, dask=cluster.address, on_progress=let_the_old_task_end
    )
    depot.check(place)


def test_workers_stop_reading_when_their_command_is_interrupted(
    cluster, flags, project, depot, place
):
    def go_on_for_ever(seen):
        number = int(seen.query.get("after", 0)) + 1
        time.sleep(0.02)
        return reply({"rows": [{"id": number}], "next": number})

    depot.watch = go_on_for_ever
    with start(*flags(project), f"{project.api}.users") as command:
        try:
            wait_until(lambda: depot.times[3:] or command.poll() is not None)
            command.send_signal(signal.SIGINT)
            assert "Aborted!" in command.communicate(timeout=60)[1]
        finally:
            command.kill()
    assert depot.times[3:]
    try:
        wait_until(lambda: not cluster.count_busy(), 20)
    finally:
        depot.watch = lambda seen: None


@pytest.mark.parametrize(
    ("path", "statuses"),
    [
        ("/orders/7/notes", ["complete", "failed", "complete"]),
        ("/users", ["complete", "complete", "failed"]),
    ],
)
def test_a_streams_failure_leaves_the_others_complete(
    flags, project, depot, place, path, statuses
):
    refusal = reply({"error": f"{TOKEN} may not see this"}, 400)
    depot.watch = lambda seen: refusal if seen.path == path else None
    streams = streams_of(sync(*flags(project), exit_code=1).stdout)
    assert [streams[name]["status"] for name in STREAMS] == statuses
    [failed] = [name for name in STREAMS if streams[name]["status"] == "failed"]
    assert "400" in streams[failed]["error"]
    assert place.run(f"SELECT * FROM {failed}") == []
    depot.check(place, STREAMS.keys() - {failed})

    depot.watch = lambda seen: None
    sync(*flags(project))
    depot.check(place)


@pytest.mark.parametrize("option", ["--rate-limit", "--client"])
def test_a_rate_without_redis_is_refused(flags, project, server, option):
    value = "5/s" if option == "--rate-limit" else f"{project.api}_settings:limited"
    result = sync(*flags(project), option, value, exit_code=2)
    assert "--redis" in result.stderr
    assert server.requests == []


def test_an_endpoints_rate_without_redis_is_refused(flags, server, tmp_path):
    project = Project(tmp_path, "dask_endpoint")
    rate = "operationId: listUsers, x-clientsmith-rate-limit: 5/s"
    write_spec(tmp_path, SPEC.replace("operationId: listUsers", rate))
    project.generate()
    result = sync(*flags(project), exit_code=2)
    assert "GET /users" in result.stderr
    assert "--redis" in result.stderr
    assert server.requests == []


def test_redis_does_not_lift_the_rate_of_a_given_client(flags, project, depot, redis):
    arguments = ["--client", f"{project.api}_settings:limited", "--redis", redis.url]
    assert "--rate-limit" in sync(*flags(project), *arguments, exit_code=2).stderr
    assert depot.times == []


def test_a_client_that_does_not_pickle_is_refused(cluster, flags, project, place):
    flags(project)
    lock = threading.Lock()

    async def hold_a_lock(request, send):
        with lock:
            return await send(request)

    with connect(project.package) as client:
        client = client.with_options(middleware=[hold_a_lock])
        with pytest.raises(clientsmith.InputError, match="cannot go to Dask's workers"):
            clientsmith.sync(to=place.address, dask=cluster.address, client=client)


def test_an_unreachable_scheduler(flags, project, server, refusing):
    with configure_dask({"distributed.comm.timeouts.connect": "200ms"}):
        result = sync(*flags(project), "--dask", refusing, exit_code=2)
    assert "scheduler cannot be reached" in result.stderr
    assert server.requests == []


def test_workers_that_cannot_import_the_client(cluster, flags, depot, place, tmp_path):
    project = Project(tmp_path, "dask_absent")
    flags(project)

    def take_the_client_away(report):
        if project.package.exists():
            project.package.rename(tmp_path / "elsewhere")

    with pytest.raises(clientsmith.SyncFailed, match="cannot be imported") as caught:
        clientsmith.sync(
            "dask_absent.users",
            to=place.address,
            dask=cluster.address,
            on_progress=take_the_client_away,
        )
    assert "dask_absent" in caught.value.report.streams["users"].error


def test_workers_without_clientsmith(cluster, flags, project):
    def hide(name="clientsmith.syncing.cluster"):
        sys.modules["hidden"], sys.modules[name] = sys.modules.get(name), None

    def restore(name="clientsmith.syncing.cluster"):
        del sys.modules[name]
        if hidden := sys.modules.pop("hidden"):
            sys.modules[name] = hidden

    cluster.need_workers(1)
    cluster.dask.run(hide)
    try:
        assert "need clientsmith[dask]" in sync(*flags(project), exit_code=1).stderr
    finally:
        cluster.dask.run(restore)


def test_workers_that_hold_an_earlier_client(flags, depot, tmp_path):
    project = Project(tmp_path, "dask_earlier")
    sync(*flags(project), "dask_earlier.users")
    write_spec(tmp_path, SPEC.replace("text: {type: string}", "text: {}"))
    project.generate()
    assert "restart" in sync(*flags(project), exit_code=1).stderr


def test_workers_read_again_before_rows_are_deleted(
    cluster, flags, project, depot, place
):
    cluster.need_workers(1)
    sync(*flags(project), f"{project.api}.users")
    faults = [reply({"rows": None})]
    depot.watch = lambda seen: "after" in seen.query and faults and faults.pop()
    report = streams_of(sync(*flags(project), f"{project.api}.users").stdout)["users"]
    assert (report["deleted"], report["fetched"]) == (0, PAGE + len(depot.users))
    assert len(place.column("SELECT id FROM users")) == len(depot.users)
