"""A dlt pipeline that loads every page of products into DuckDB."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import dlt
from bookshop import Client, auth
from bookshop_server import serve


def load(url: str, folder: Path) -> None:
    """Load the products into a DuckDB file in `folder`, and print what it holds."""
    os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
    # Even with telemetry off, a trace would leave an ID in dlt's global folder.
    os.environ["ENABLE_RUNTIME_TRACE"] = "false"
    os.environ["DLT_DATA_DIR"] = str(folder)
    pipeline = dlt.pipeline(
        "bookshop",
        destination=dlt.destinations.duckdb(str(folder / "bookshop.duckdb")),
        dataset_name="shop",
    )
    with Client(base_url=url, auth=auth.Bearer("demo-token")) as client:
        products = client.products.list.paginate(limit=2)
        rows = (product.to_dict() for product in products)
        pipeline.run(
            rows, table_name="products", primary_key="id", write_disposition="merge"
        )

    with pipeline.sql_client() as database:
        query = "SELECT title, price_cents FROM products ORDER BY id"
        for title, cents in database.execute_sql(query) or ():
            print(f"Loaded: {title}, {cents} cents")


if __name__ == "__main__":
    with serve() as base_url, TemporaryDirectory() as scratch:
        load(base_url, Path(scratch))
