"""A real proxy on 127.0.0.1."""

import subprocess
import sys
from contextlib import contextmanager

from tests.support.waiting import wait_until


@contextmanager
def running_proxy(folder, login):
    """proxy.py. Gives its host and port."""
    port = folder / "port"
    options = "--hostname 127.0.0.1 --port 0 --num-workers 1 --num-acceptors 1"
    command = [sys.executable, "-m", "proxy", *options.split(), "--log-level", "e"]
    process = subprocess.Popen(
        [*command, "--port-file", port, "--basic-auth", login],
        cwd=folder,
        env={"HOME": str(folder)},
    )
    try:
        wait_until(lambda: port.exists() and port.read_text().strip())
        yield f"127.0.0.1:{port.read_text().strip()}"
    finally:
        process.terminate()
        process.wait()
