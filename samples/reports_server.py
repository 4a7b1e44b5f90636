"""The API of reports.yaml, in memory. The job for a year before 2000 fails."""

import json
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Reports:
    """The jobs, each of which runs for `seconds`, and the answers about them."""

    def __init__(self, seconds: float = 10) -> None:
        self.seconds = seconds
        self.jobs: dict[str, tuple[int, float]] = {}
        """Each job's year and the time of its start, by its ID."""

    def status(self, job: str) -> dict[str, str]:
        """Return what the API says of a job."""
        year, started_at = self.jobs[job]
        if time.monotonic() < started_at + self.seconds:
            return {"id": job, "state": "running"}
        if year < 2000:
            return {"id": job, "state": "failed", "error": f"No sales in {year}."}
        return {"id": job, "state": "complete"}

    def answer(self, method: str, path: str, body: bytes) -> tuple[int, object]:
        """Return the status and the body for a request."""
        match method, path.split("/")[1:]:
            case "POST", ["reports"]:
                job = uuid.uuid4().hex
                self.jobs[job] = json.loads(body)["year"], time.monotonic()
                return 202, {"id": job, "state": "running"}
            case "GET", ["reports", job] if job in self.jobs:
                return 200, self.status(job)
            case "GET", ["reports", job, "rows"] if job in self.jobs:
                if self.status(job)["state"] == "complete":
                    year, _ = self.jobs[job]
                    return 200, [
                        {"month": f"{year}-{month:02}", "totalCents": 1000 * month}
                        for month in range(1, 13)
                    ]
        return 404, {"detail": f"There is nothing at {path}."}


@contextmanager
def serve(reports: Reports, port: int = 0) -> Iterator[str]:
    """Run the API in the background, and give its base URL."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, data = reports.answer(self.command, self.path, body)
            self.send_response_only(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(data).encode())

        do_GET = do_POST = answer

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


if __name__ == "__main__":
    with serve(Reports(), 8322) as url, suppress(KeyboardInterrupt):
        print(f"Serving {url}. Press Ctrl-C to stop.", flush=True)
        while True:
            time.sleep(60)
