"""A tour of the generated Bookshop client, against the sample server."""

import asyncio
from datetime import date

from bookshop import AsyncClient, Client, NotFoundError, auth, models
from bookshop_server import serve

TOKEN = auth.Bearer("demo-token")


def describe(product: models.Product) -> str:
    """Return a product's title and its length."""
    if isinstance(product, models.Book):
        return f"{product.title}, {product.pages} pages"
    return f"{product.title}, {product.minutes} minutes"


def tour(url: str) -> None:
    """List, create, update and upload, and handle an error, with the sync client."""
    with Client(base_url=url, auth=TOKEN) as client:
        # Two to a page; the cursor is followed to the end.
        for product in client.products.list.paginate(limit=2):
            print("In stock:", describe(product))

        # The server sets the read-only id and added_at.
        book = client.products.create(
            body=models.Book(
                kind="book",
                title="Persuasion",
                price_cents=799,
                pages=272,
                published_on=date(1817, 12, 20),
                note="Start here.",
            )
        )
        print(f"Added: {book.title}, as number {book.id}, at {book.added_at:%H:%M} UTC")

        # A body may be a dict too. This sends {"note": null} and nothing else.
        book = client.products.update(book.id, body={"note": None})
        print(f"Updated: the note is {book.note}, the price still {book.price_cents}")

        cover = client.covers.upload(book.id, body=b"\x89PNG...")
        print(f"Uploaded: a cover of {cover.size} bytes")

        try:
            client.products.get(999)
        except NotFoundError as error:
            problem: models.Problem = error.body
            print(f"Refused: {error.status} {problem.code}. {problem.detail}")


async def tour_async(url: str) -> None:
    """Fetch three products at once with the async client."""
    async with AsyncClient(base_url=url, auth=TOKEN) as client:
        products = await asyncio.gather(*map(client.products.get, [1, 2, 3]))
        print("Fetched at once:", ", ".join(product.title for product in products))


if __name__ == "__main__":
    with serve() as base_url:
        tour(base_url)
        asyncio.run(tour_async(base_url))
