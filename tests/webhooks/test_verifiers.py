"""A verifier accepts what its secret signed lately, and nothing else."""

import sys
import time

import pytest
import standardwebhooks

from clientsmith_runtime import ArgumentError, ConfigError
from clientsmith_runtime.webhooks import (
    UNVERIFIED,
    Hmac,
    StandardWebhooks,
    VerificationError,
    Verifier,
    Webhooks,
)
from tests.webhooks.recipes import RECIPES

OLD, NEW, OTHER = "whsec_b2xkIHNlY3JldA==", "whsec_bmV3IHNlY3JldA==", "whsec_b3RoZXI="
BODY = '{"text": "é {timestamp} {body}"}'.encode()
parse = Webhooks({}).parse


@pytest.fixture(params=RECIPES)
def make(request):
    return RECIPES[request.param]


def signed(verifier, age=0):
    return verifier.sign(BODY, int(time.time() - age))


def test_any_of_the_secrets_is_accepted(make):
    for secret in OLD, NEW:
        headers = {k.upper(): v for k, v in signed(make(secret)).items()}
        event = parse(BODY, headers, verify=make([NEW, OLD]))
        assert event.data == {"text": "é {timestamp} {body}"}


def test_another_secret_or_body_is_refused_and_no_secret_is_shown(make):
    verifier = make([NEW, OLD])
    genuine = signed(verifier)
    for body, headers in (BODY, signed(make(OTHER))), (BODY + b" ", genuine):
        with pytest.raises(VerificationError, match="no signature matches") as caught:
            parse(body, headers, verify=verifier)
        shown = f"{caught.value!r} {verifier!r}"
        assert not any(text in shown for text in (NEW[6:], *genuine.values()))


@pytest.mark.parametrize(
    "value", [None, "", ",", "v1,", "t=,v1=", "é\udcff", "9" * 5000]
)
def test_a_missing_or_broken_header_is_refused(make, value):
    verifier = make(NEW)
    for name in signed(verifier):
        headers = {k: v for k, v in signed(verifier).items() if k != name}
        with pytest.raises(VerificationError):
            verifier.verify(BODY, headers if value is None else headers | {name: value})


@pytest.mark.parametrize("name", ["stripe", "slack", "standard"])
def test_a_stale_timestamp_is_refused_and_cannot_be_renewed(name):
    verifier = RECIPES[name](NEW)
    verifier.verify(BODY, signed(verifier, 290))
    RECIPES[name](NEW, tolerance=900).verify(BODY, signed(verifier, 600))
    for age, message in (310, "s old"), (-310, "ahead"):
        with pytest.raises(VerificationError, match=message):
            verifier.verify(BODY, signed(verifier, age))
    now = str(int(time.time()))
    stale = verifier.sign(BODY, 1_600_000_000)
    renewed = {k: v.replace("1600000000", now) for k, v in stale.items()}
    with pytest.raises(VerificationError, match="no signature matches"):
        verifier.verify(BODY, renewed)


@pytest.mark.parametrize("secrets", ["", b"", None, [], [NEW, ""], " ", f"{NEW}\n"])
def test_an_empty_secret_is_refused(make, secrets):
    with pytest.raises(ConfigError, match="a secret") as caught:
        make(secrets)
    assert NEW not in str(caught.value)


@pytest.mark.parametrize("secret", ["whsec_", "whsec_====", "my pass-word", "abcde"])
def test_a_standard_secret_must_be_base64(secret):
    with pytest.raises(ConfigError, match="not base64"):
        StandardWebhooks(secret)


@pytest.mark.parametrize(
    "settings",
    [
        {"message": "{timestamp}", "timestamp_header": "T"},
        {"timestamp_header": "T"},
        {"message": "{timestamp}.{body}"},
        {"message": "{id}.{body}"},
        {"algorithm": "rot13"},
        {"encoding": "base32"},
        {"tolerance": float("nan")},
        {"header": ""},
    ],
)
def test_settings_that_cannot_work_are_refused(settings):
    with pytest.raises(ConfigError):
        Hmac(NEW, **{"header": "S"} | settings)


def test_a_vector_of_rfc_2202_in_both_encodings():
    body, digest = b"what do ya want for nothing?", "effcdf6ae5eb2fa2d27416d5f184df9c"
    in_hex = Hmac("Jefe", header="S", algorithm="sha1")
    assert in_hex.sign(body, 0) == {"S": f"{digest}259a7c79"}
    in_hex.verify(body, {"s": f"00; {digest.upper()}259A7C79"})
    in_base64 = Hmac(b"Jefe", header="S", algorithm="sha1", encoding="base64")
    assert in_base64.sign(body, 0) == {"S": "7/zfauXrL6LSdBbV8YTfnCWafHk="}


def test_the_standards_library_accepts_our_signature():
    headers = signed(StandardWebhooks(NEW))
    assert standardwebhooks.Webhook(NEW).verify(BODY, headers)["text"].startswith("é")
    headers["webhook-signature"] = f"v1a,abc v1,abc {headers['webhook-signature']}"
    renamed = {k.replace("webhook", "svix"): v for k, v in headers.items()}
    StandardWebhooks(NEW, header_prefix="svix-").verify(BODY, renamed)


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "standardwebhooks", None)
    with pytest.raises(ConfigError, match="pip install standardwebhooks"):
        StandardWebhooks(NEW)


def test_skipping_must_be_written_out():
    with pytest.raises(TypeError, match="verify"):
        parse(BODY, {})
    for value in None, False, "secret", Hmac:
        with pytest.raises(ConfigError, match="UNVERIFIED"):
            parse(BODY, {}, verify=value)
    assert parse("{}", {}, verify=UNVERIFIED).data == {}


def test_a_verifier_that_returns_false_lets_nothing_through():
    class Own(Verifier):
        def verify(self, body, headers):
            return headers["x-token"] == "right"

    with pytest.raises(ConfigError, match="must raise"):
        parse(BODY, {"X-Token": "wrong"}, verify=Own())


def test_a_body_is_verified_before_it_is_read_and_must_be_raw(make):
    with pytest.raises(VerificationError):
        parse(b"{\xff", signed(make(NEW)), verify=make(NEW))
    with pytest.raises(ArgumentError, match="bytes, not dict"):
        parse({}, {}, verify=make(NEW))
