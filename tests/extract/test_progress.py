import os
import re
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.extract.support import CURSOR, paged

pytestmark = pytest.mark.slow

pty = pytest.importorskip("pty")


def test_a_terminal_gets_a_progress_bar(server):
    server.answer(paged([{"id": n} for n in range(5)]))
    command = [sys.executable, "-m", "clientsmith", "extract", "GET", server.url]
    command += ["--pagination", CURSOR, "--to", "x.jsonl"]
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "PYTHONUTF8": "1", "COLUMNS": "80"}
    environment.pop("NO_COLOR", None)
    shown = b""
    with subprocess.Popen(command, stderr=theirs, env=environment) as process:
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal, suppress(OSError):
            while chunk := terminal.read(4096):  # Linux ends it with an error
                shown += chunk
    text = re.sub(r"\x1b\[[\d;?]*\w", "", shown.decode())
    assert process.returncode == 0, text
    assert re.search(r"━ 5 rows", text)
    assert text.endswith("5 rows, 3 requests, 0 retries, 0 skips, 0 drifted values\r\n")
