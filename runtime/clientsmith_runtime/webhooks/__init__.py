"""Receiving webhooks. Only a client's `webhooks` module imports this."""

from .events import Webhook
from .parsing import UnknownEvent, Webhooks
from .verifiers import (
    UNVERIFIED,
    Hmac,
    StandardWebhooks,
    VerificationError,
    Verifier,
    WebhookError,
)

__all__ = [
    "UNVERIFIED",
    "Hmac",
    "StandardWebhooks",
    "UnknownEvent",
    "VerificationError",
    "Verifier",
    "Webhook",
    "WebhookError",
    "Webhooks",
]
