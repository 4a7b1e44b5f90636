import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pytest

from tests.live.django_server import running_django
from tests.live.kinto_server import running_kinto
from tests.live.listings import DjangoListing, KintoListing
from tests.live.postgres_server import running_postgres
from tests.live.servers import free_port, program, running
from tests.support.clients import cli, import_from

SETTINGS = """\
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Warn
"""


@dataclass(frozen=True)
class Gitea:
    url: str
    """The origin. The API is under /api/v1."""
    user: str
    password: str
    token: str


@contextmanager
def running_gitea():
    """A new Gitea with one user, an administrator."""
    installed, port = program("gitea"), free_port()
    is_root = os.geteuid() == 0
    with tempfile.TemporaryDirectory(dir="/tmp" if is_root else None) as home:
        settings = Path(home, "app.ini")
        settings.write_text(SETTINGS.format(port=port), encoding="utf-8")
        options = {"cwd": home, "env": {"HOME": home, "PATH": os.environ["PATH"]}}
        if is_root:
            # Gitea refuses to run as root, and nobody may be unable to reach the program.
            installed = shutil.copy(installed, home)
            for path in (home, settings):
                shutil.chown(path, "nobody")
            options["user"] = "nobody"
        command = [installed, "--work-path", home, "--config", settings]

        def run(line):
            done = subprocess.run(
                [*command, *line.split()], capture_output=True, text=True, **options
            )
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        user, password = "tester", secrets.token_hex(12)
        run("migrate")
        run(
            f"admin user create --username {user} --password {password} --admin"
            f" --email {user}@example.test --must-change-password=false"
        )
        token = run(
            f"admin user generate-access-token --username {user} --scopes all --raw"
        ).split()[-1]
        with running([*command, "web"], port, **options):
            yield Gitea(f"http://127.0.0.1:{port}", user, password, token)


@pytest.fixture(scope="session")
def gitea():
    with running_gitea() as server:
        yield server


@pytest.fixture
def empty_gitea():
    """A Gitea that no other test has filled."""
    with running_gitea() as server:
        yield server


def _generate(spec_url, name, tmp_path_factory):
    """Return the client made from the spec that a server serves, on the installed runtime."""
    out = tmp_path_factory.mktemp(name) / f"{name}_client"
    runtime = ["--runtime", "clientsmith_runtime"]
    result = cli("generate", spec_url, "--out", out, *runtime)
    assert result.exit_code == 0, result.output
    return import_from(out.parent, out.name)


@pytest.fixture(scope="session")
def gitea_client_package(gitea, tmp_path_factory):
    return _generate(f"{gitea.url}/swagger.v1.json", "gitea", tmp_path_factory)


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture(scope="session")
def kinto():
    with running_kinto() as server:
        yield server


@pytest.fixture(scope="session")
def kinto_client_package(kinto, tmp_path_factory):
    return _generate(kinto.spec_url, "kinto", tmp_path_factory)


@pytest.fixture(scope="session")
def django():
    with running_django() as server:
        yield server


@pytest.fixture(scope="session")
def django_client_package(django, tmp_path_factory):
    return _generate(django.spec_url, "django", tmp_path_factory)


@pytest.fixture
def kinto_listing(kinto, kinto_client_package):
    """An empty collection in Kinto."""
    return KintoListing(kinto, kinto_client_package)


@pytest.fixture
def create_django_listing(django, django_client_package):
    """Makes the app's list of notes in a paging style. The table starts empty."""
    django.clear()
    return partial(DjangoListing, django, django_client_package)


@pytest.fixture(params=DjangoListing.STYLES)
def django_listing(request, create_django_listing):
    return create_django_listing(request.param)


@pytest.fixture(params=["kinto", *DjangoListing.STYLES])
def listing(request):
    """An empty list on each server, in each of its paging styles."""
    if request.param == "kinto":
        return request.getfixturevalue("kinto_listing")
    return request.getfixturevalue("create_django_listing")(request.param)
