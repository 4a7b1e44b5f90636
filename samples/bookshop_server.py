"""The Bookshop API, in memory. It takes any bearer token, and answers with ETags."""

import hashlib
import itertools
import json
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl

Json = dict[str, Any]

STOCK: list[Json] = [
    {"kind": "book", "title": "Middlemarch", "priceCents": 1299, "pages": 880},
    {"kind": "audiobook", "title": "Kidnapped", "priceCents": 999, "minutes": 470},
    {"kind": "book", "title": "Flatland", "priceCents": 499, "pages": 96},
]


class Shop:
    """The products, and the answers to requests about them."""

    def __init__(self) -> None:
        self.products: dict[int, Json] = {}
        self.ids = itertools.count(1)
        for product in STOCK:
            self.add(product)

    def add(self, fields: Json) -> Json:
        """Store a product, with the fields that the server sets."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        product: Json = fields | {"id": next(self.ids), "addedAt": now}
        self.products[product["id"]] = product
        return product

    def page(self, query: dict[str, str]) -> Json:
        """Return the page of products that a query asks for."""
        after, limit = int(query.get("cursor", 0)), int(query.get("limit", 2))
        rest = [
            product
            for product in list(self.products.values())
            if product["id"] > after and query.get("kind") in (None, product["kind"])
        ]
        cursor = str(rest[limit - 1]["id"]) if rest[limit:] else None
        return {"items": rest[:limit], "nextCursor": cursor}

    def answer(self, method: str, target: str, body: bytes) -> tuple[int, Json | None]:
        """Return the status and the body for a request."""
        path, _, query = target.partition("?")
        found = re.search(r"/products/(\d+)", path)
        product = self.products.get(int(found[1])) if found else None
        match method, re.sub(r"/\d+", "/ID", path):
            case "GET", "/v1/products":
                return 200, self.page(dict(parse_qsl(query)))
            case "POST", "/v1/products":
                return 201, self.add(json.loads(body))
            case "GET", "/v1/products/ID" if product:
                return 200, product
            case "PATCH", "/v1/products/ID" if product:
                product.update(json.loads(body))
                return 200, product
            case "DELETE", "/v1/products/ID" if product:
                del self.products[product["id"]]
                return 204, None
            case "PUT", "/v1/products/ID/cover" if product:
                return 200, {"size": len(body)}
        return 404, {"code": "not_found", "detail": f"There is nothing at {path}."}


@contextmanager
def serve(port: int = 0) -> Iterator[str]:
    """Run a new shop in the background, and give its base URL."""
    shop = Shop()

    class Handler(BaseHTTPRequestHandler):
        def answer(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.headers.get("Authorization", "").startswith("Bearer "):
                status, data = shop.answer(self.command, self.path, body)
            else:
                status, data = 401, {"code": "unauthorized", "detail": "Send a token."}
            content = b"" if data is None else json.dumps(data).encode()
            etag = f'"{hashlib.sha256(content).hexdigest()[:16]}"'
            is_read = self.command == "GET" and status == 200
            if is_read and self.headers.get("If-None-Match") == etag:
                status, content = 304, b""
            self.send_response_only(status)
            if is_read:
                self.send_header("ETag", etag)
            subtype = "json" if status < 400 else "problem+json"
            self.send_header("Content-Type", f"application/{subtype}")
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


if __name__ == "__main__":
    with serve(8321) as url, suppress(KeyboardInterrupt):
        print(f"Serving {url}. Press Ctrl-C to stop.", flush=True)
        while True:
            time.sleep(60)
