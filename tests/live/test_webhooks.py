"""The manual's verifiers agree with the vendors' own libraries, in both directions."""

import time

import pytest
import stripe
from slack_sdk.signature import SignatureVerifier

from clientsmith_runtime.webhooks import VerificationError
from tests.webhooks.recipes import RECIPES

SECRET, TEXT = "whsec_made-up", '{"id": "evt_1", "note": "é"}'
BODY = TEXT.encode()


def test_stripe():
    verifier, now = RECIPES["stripe"](SECRET), int(time.time())
    [ours] = verifier.sign(BODY, now).values()
    assert stripe.WebhookSignature.verify_header(TEXT, ours, SECRET, 300)
    theirs = stripe.WebhookSignature.generate_signature_header(TEXT, SECRET, now)
    verifier.verify(BODY, {"Stripe-Signature": f"{theirs},v1=00,v0=00"})
    # A right signature under another scheme's name must not count.
    downgraded = theirs.replace("v1=", "v1=00,v0=")
    with pytest.raises(VerificationError):
        verifier.verify(BODY, {"Stripe-Signature": downgraded})


def test_slack():
    verifier, now = RECIPES["slack"](SECRET), int(time.time())
    library = SignatureVerifier(SECRET)
    assert library.is_valid_request(BODY, verifier.sign(BODY, now))
    theirs = library.generate_signature(timestamp=str(now), body=BODY)
    headers = {"X-Slack-Signature": theirs, "X-Slack-Request-Timestamp": str(now)}
    verifier.verify(BODY, headers)
