"""The manual's verifiers, each as a function of its secrets."""

from functools import partial

from clientsmith_runtime.webhooks import Hmac, StandardWebhooks

RECIPES = {
    "github": partial(Hmac, header="X-Hub-Signature-256", prefix="sha256="),
    "stripe": partial(
        Hmac,
        header="Stripe-Signature",
        prefix="v1=",
        timestamp_prefix="t=",
        message="{timestamp}.{body}",
    ),
    "slack": partial(
        Hmac,
        header="X-Slack-Signature",
        prefix="v0=",
        timestamp_header="X-Slack-Request-Timestamp",
        message="v0:{timestamp}:{body}",
    ),
    "standard": StandardWebhooks,
}
