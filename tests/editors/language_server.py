"""Just enough of the Language Server Protocol to ask pyright about one file."""

import contextlib
import itertools
import json
import subprocess
import sys


@contextlib.contextmanager
def pyright_on(path):
    """Yield `ask(method, line, column)`, with lines that count from 1."""
    command = [sys.executable, "-m", "pyright.langserver", "--stdio"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    numbers = itertools.count(1)
    with subprocess.Popen(command, cwd=path.parent, **pipes) as server:

        def send(**message):
            data = json.dumps({"jsonrpc": "2.0", **message}).encode()
            server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(data), data))
            server.stdin.flush()

        def request(method, params):
            send(id=(number := next(numbers)), method=method, params=params)
            while True:
                size = int(server.stdout.readline().split()[1])
                server.stdout.readline()
                message = json.loads(server.stdout.read(size))
                if "method" not in message and message["id"] == number:
                    return message.get("result")

        def ask(method, line, column):
            position = {"line": line - 1, "character": column}
            params = {"textDocument": {"uri": path.as_uri()}, "position": position}
            return request(f"textDocument/{method}", params)

        try:
            request("initialize", {"rootUri": path.parent.as_uri(), "capabilities": {}})
            send(method="initialized", params={})
            document = {"uri": path.as_uri(), "version": 1, "text": path.read_text()}
            send(method="textDocument/didOpen", params={"textDocument": document})
            yield ask
        finally:
            send(method="exit")
