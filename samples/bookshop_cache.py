"""An ETag cache as middleware. Copy the class into your project, and adapt it."""

import asyncio
import threading
from collections import OrderedDict
from collections.abc import Hashable

from bookshop import AsyncClient, Client, Request, Response, Send, auth, models
from bookshop_server import serve


class EtagCache:
    """Asks the server whether a body has changed, and reuses the stored one if not.

    Every call still reaches the server, so no stale body is served. A header that a 304
    leaves out keeps its stored value, so do not use this where an object is paged by its
    headers alone. One cache may serve sync and async clients at once.
    """

    def __init__(self, max_entries: int = 1000) -> None:
        self.hits = 0
        self._max_entries = max_entries
        self._responses: OrderedDict[Hashable, Response] = OrderedDict()
        self._lock = threading.Lock()

    async def __call__(self, request: Request, send: Send) -> Response:
        """Send a GET with its stored ETag, and answer a 304 with the stored body."""
        if request.method != "GET" or "If-None-Match" in request.headers:
            return await send(request)
        # The request is not signed yet, so only its credentials tell one user from another.
        key = request.url, tuple(request.headers.items()), request.credentials
        stored = self._responses.get(key)
        if stored:
            request.headers["If-None-Match"] = stored.headers["ETag"]
        response = await send(request)
        if stored and response.status == 304:
            with self._lock:
                self.hits += 1
            # The body is the same, but a header such as Link may be newer.
            fresh = {k: v for k, v in response.headers.items() if not _is_about_body(k)}
            response = Response(200, {**stored.headers, **fresh}, stored.content)
        if _is_storable(response):
            self._store(key, response)
        return response

    def _store(self, key: Hashable, response: Response) -> None:
        with self._lock:
            self._responses[key] = response
            self._responses.move_to_end(key)
            if len(self._responses) > self._max_entries:
                self._responses.popitem(last=False)


def _is_about_body(header: str) -> bool:
    return header.lower().startswith("content-")


def _is_storable(response: Response) -> bool:
    if response.status != 200 or response.is_streamed or "ETag" not in response.headers:
        return False
    # A bare list may be a page whose headers say if more follow. Its ETag covers only the
    # body, and a 304 need not repeat those headers, so a new page could go unnoticed.
    is_list = response.content.lstrip().startswith(b"[")
    return not is_list and "no-store" not in response.headers.get("Cache-Control", "")


async def _read_async(url: str, token: auth.Auth, cache: EtagCache) -> models.Product:
    async with AsyncClient(base_url=url, auth=token, middleware=[cache]) as client:
        return await client.products.get(1)


def main() -> None:
    """Read one product four times, and change it once in between."""
    cache, token = EtagCache(), auth.Bearer("demo-token")
    with serve() as url, Client(base_url=url, auth=token, middleware=[cache]) as client:
        for _ in range(2):
            print(client.products.get(1).price_cents, f"(hits: {cache.hits})")
        client.products.update(1, body=models.ProductPatch(price_cents=999))
        print(client.products.get(1).price_cents, f"(hits: {cache.hits})")
        product = asyncio.run(_read_async(url, token, cache))
        print(product.price_cents, f"(hits: {cache.hits})")


if __name__ == "__main__":
    main()
