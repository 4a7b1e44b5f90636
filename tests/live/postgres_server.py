"""A PostgreSQL of our own on 127.0.0.1, with a password."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import psycopg

from tests.live.servers import START_SECONDS, free_port, program, running

PASSWORD = "s3cret/@pw"


class PostgresServer:
    def __init__(self, port):
        self.port, self._serial = port, itertools.count()

    def url(self, database="postgres"):
        login = f"tester:{quote(PASSWORD, safe='')}"
        return f"postgresql://{login}@127.0.0.1:{self.port}/{database}"

    def create_database(self):
        """Return the URL of a new, empty database."""
        name = f"test_{next(self._serial)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def wait_until_ready(self):
        deadline = time.monotonic() + START_SECONDS
        while True:
            try:
                return psycopg.connect(self.url()).close()
            except psycopg.OperationalError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)


def _programs_for_nobody(folder, home):
    """Return `folder`, or its copy in `home` if the user nobody cannot reach it."""
    if all(each.stat().st_mode & 0o001 for each in [folder, *folder.parents]):
        return folder
    for part in ("lib", "share"):
        shutil.copytree(folder.parent / part, home / part, symlinks=True)
    (home / "bin").mkdir()
    for name in ("initdb", "postgres"):
        shutil.copy(folder / name, home / "bin")
    return home / "bin"


@contextmanager
def running_postgres():
    programs, port = Path(program("initdb")).resolve().parent, free_port()
    is_root = os.geteuid() == 0
    with tempfile.TemporaryDirectory(dir="/tmp" if is_root else None) as folder:
        home = Path(folder)
        options = {"cwd": home, "env": {"PATH": os.environ["PATH"]}}
        # PostgreSQL refuses to run as root.
        if is_root:
            programs = _programs_for_nobody(programs, home)
            shutil.chown(home, "nobody")
            options["user"] = "nobody"
        (home / "password").write_text(PASSWORD)
        flags = "-D data -U tester -A scram-sha-256 --pwfile password -E UTF8 --no-sync"
        command = [programs / "initdb", *flags.split()]
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        flags = f"-D data -h 127.0.0.1 -p {port} -F -c unix_socket_directories="
        with running(
            [programs / "postgres", *flags.split()], port, **options
        ) as process:
            server = PostgresServer(port)
            server.wait_until_ready()
            yield server
            # After SIGTERM it would wait for its clients to leave.
            process.send_signal(signal.SIGQUIT)
