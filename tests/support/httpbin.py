"""httpbin under gunicorn: Flask's own server refuses chunked uploads."""

import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager

import httpx


@contextmanager
def running_httpbin():
    """Gives the URL. httpbin's spec names a public host, so pass it as `base_url`."""
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        tempfile.TemporaryDirectory() as home,
    ):
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        options = f"--bind fd://{listener.fileno()} --threads 8 --graceful-timeout 1"
        process = subprocess.Popen(
            [sys.executable, "-m", "gunicorn", *options.split(), "httpbin:app"],
            pass_fds=[listener.fileno()],
            cwd=home,
            env={"HOME": home},
        )
        listener.close()  # so that a gunicorn that dies fails the request at once
        try:
            httpx.get(f"{url}/get", timeout=60, trust_env=False).raise_for_status()
            yield url
        finally:
            process.terminate()
            process.wait()
