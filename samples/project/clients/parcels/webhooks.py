"""Verifying and parsing the deliveries of this API's webhooks and callbacks."""

from typing import TypeAlias

from ._runtime.webhooks import (
    UNVERIFIED,
    Hmac,
    StandardWebhooks,
    UnknownEvent,
    VerificationError,
    Verifier,
    WebhookError,
    Webhooks,
)

Event: TypeAlias = UnknownEvent
"""What `parse` returns. This client has no model for any event."""

EVENTS = Webhooks[Event]({})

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
