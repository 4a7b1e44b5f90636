import os
import secrets
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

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


@pytest.fixture(scope="session")
def gitea():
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
def gitea_client_package(gitea, tmp_path_factory):
    """The client made from the spec that Gitea serves, on the installed runtime."""
    out = tmp_path_factory.mktemp("gitea") / "gitea_client"
    spec = f"{gitea.url}/swagger.v1.json"
    result = cli("generate", spec, "--out", out, "--runtime", "clientsmith_runtime")
    assert result.exit_code == 0, result.output
    return import_from(out.parent, out.name)
