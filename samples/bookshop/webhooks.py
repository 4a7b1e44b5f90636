"""Verifying and parsing the deliveries of this API's webhooks and callbacks."""

from typing import TYPE_CHECKING, Any, TypeAlias

from . import models
from ._runtime.webhooks import (
    UNVERIFIED,
    Hmac,
    StandardWebhooks,
    UnknownEvent,
    VerificationError,
    Verifier,
    Webhook,
    WebhookError,
    Webhooks,
)

if TYPE_CHECKING:
    Event: TypeAlias = models.ProductAdded | models.PriceChanged | UnknownEvent
    """What `parse` returns."""
else:
    # The union would import every event's models. `isinstance` refuses this stand-in.
    Event = Any

EVENTS = Webhooks[Event](
    {
        "product.added": Webhook(
            lambda: models.ProductAdded,
            fields={"type": ["product.added"]},
        ),
        "price.changed": Webhook(
            lambda: models.PriceChanged,
            fields={"type": ["price.changed"]},
        ),
    },
)

parse = EVENTS.parse
identify = EVENTS.identify

__all__ = [
    "UNVERIFIED",
    "Event",
    "Hmac",
    "StandardWebhooks",
    "UnknownEvent",
    "VerificationError",
    "Verifier",
    "WebhookError",
    "identify",
    "parse",
]
