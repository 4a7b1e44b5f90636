"""A FastAPI app that receives the shop's webhooks.

Run this file to see it take deliveries from the fake. To serve it, set
BOOKSHOP_WEBHOOK_SECRET and run `uvicorn --factory bookshop_receiver:from_env`.
"""

import os
import time
from typing import assert_never

from bookshop import webhooks
from bookshop.models import PriceChanged, ProductAdded
from fastapi import FastAPI, HTTPException, Request


def describe(event: webhooks.Event) -> str:
    """Return a line about an event. A type checker notices a case that is missing."""
    match event:
        case ProductAdded(data=product):
            return f"Added: {product.title}"
        case PriceChanged(data=change):
            return f"Product {change.product_id} now costs {change.price_cents}"
        case webhooks.UnknownEvent():
            return f"Kept for later: {event.data}"
        case _:
            assert_never(event)


def create_app(verifier: webhooks.Verifier) -> FastAPI:
    """Return an app that accepts the deliveries which `verifier` does."""
    app = FastAPI()

    @app.post("/webhooks", status_code=204)
    async def receive(request: Request) -> None:
        # The signature covers the bytes, so FastAPI must not parse the body first.
        body = await request.body()
        try:
            event = webhooks.parse(body, request.headers, verify=verifier)
        except webhooks.WebhookError as error:
            raise HTTPException(400, str(error)) from None
        print(describe(event))

    return app


def from_env() -> FastAPI:
    """Return the app for the secrets in the environment, with spaces between them."""
    secrets = os.environ["BOOKSHOP_WEBHOOK_SECRET"].split()
    return create_app(webhooks.StandardWebhooks(secrets))


def main() -> None:
    """Post good and bad deliveries to the app, as a test of it would."""
    from bookshop.testing import Fake
    from fastapi.testclient import TestClient

    fake, verifier = Fake(), webhooks.StandardWebhooks(os.urandom(24))
    deliveries = [
        fake.webhook("product.added", sign=verifier),
        fake.webhook("price.changed", sign=verifier),
        fake.webhook(payload={"type": "shop.closed"}, sign=verifier),
        fake.webhook("product.added", sign=webhooks.StandardWebhooks(b"another key")),
        fake.webhook("product.added", sign=verifier, timestamp=time.time() - 3600),
    ]
    with TestClient(create_app(verifier)) as client:
        for body, headers in deliveries:
            response = client.post("/webhooks", content=body, headers=headers)
            if response.is_error:
                print(f"Refused: {response.json()['detail']}")


if __name__ == "__main__":
    main()
