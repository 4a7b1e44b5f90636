"""A fan-out on a Dask cluster, under one quota. It takes the URL of a running Redis."""

import sys
from tempfile import TemporaryDirectory

from bookshop import Client, RateLimit, auth
from bookshop.api.products.get import get as get_product
from bookshop_server import serve
from distributed import LocalCluster


def fan_out(url: str, redis_url: str, folder: str) -> None:
    """Fetch 30 products on two workers that share a rate limit through Redis."""
    quota = RateLimit("10/s", redis=redis_url, name="bookshop")
    calls = [get_product(number) for number in [1, 2, 3] * 10]
    with (
        Client(base_url=url, auth=auth.Bearer("demo-token"), rate_limit=quota) as shop,
        LocalCluster(  # type: ignore[no-untyped-call]
            n_workers=2,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=folder,
        ) as cluster,
        cluster.get_client() as dask,
    ):
        # The client and the calls go to the workers as they are, and models come back.
        products = dask.gather(dask.map(shop.execute, calls, pure=False))
    titles = sorted({product.title for product in products})
    print(f"Fetched {len(products)} products: {', '.join(titles)}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(f"Usage: python {sys.argv[0]} redis://127.0.0.1:6379")
    with serve() as base_url, TemporaryDirectory() as scratch:
        fan_out(base_url, sys.argv[1], scratch)
