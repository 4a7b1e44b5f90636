"""Checking that a delivery comes from the holder of a secret, and is not stale."""

import base64
import hashlib
import hmac
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Literal, Protocol
from uuid import uuid4

import httpx

from ..base.checks import check_number, check_secret, check_text
from ..base.headers import check_header
from ..base.lazy import require
from ..errors import ArgumentError, ClientsmithError, ConfigError

Secrets = str | bytes | Sequence[str | bytes]
_ALGORITHMS = {n for n in hashlib.algorithms_guaranteed if not n.startswith("shake")}


class WebhookError(ClientsmithError):
    """A delivery cannot be accepted, as when its body is not the JSON that it claims."""


class VerificationError(WebhookError):
    """A delivery's signature is missing, wrong or stale."""


class _HasItems(Protocol):
    """A request's headers, in the class of any web framework."""

    def items(self) -> Iterable[tuple[Any, Any]]:
        """Return each name with its value."""
        ...


AnyHeaders = _HasItems | Iterable[tuple[Any, Any]]


def read_headers(headers: AnyHeaders) -> httpx.Headers:
    """Return headers whose names ignore case, whatever characters a sender put in them."""

    def encode(text: Any) -> bytes:
        return text if isinstance(text, bytes) else str(text).encode(errors="replace")

    pairs = headers.items() if hasattr(headers, "items") else headers
    try:
        return httpx.Headers([(encode(k), encode(v)) for k, v in pairs])
    except (TypeError, ValueError):
        raise ArgumentError(
            "headers must be a mapping, or pairs of name and value"
        ) from None


class Verifier(ABC):
    """A check of a delivery's origin. Subclass it for a scheme of your own."""

    @abstractmethod
    def verify(self, body: bytes, headers: Mapping[str, str]) -> None:
        """Raise `VerificationError` unless the delivery is genuine."""

    def sign(self, body: bytes, timestamp: int) -> dict[str, str]:
        """Return the headers that a sender would add. Only the fake calls this."""
        raise ConfigError(f"{type(self).__name__} has no sign method")


class _Unverified(Verifier):
    def verify(self, body: bytes, headers: Mapping[str, str]) -> None:
        pass

    def sign(self, body: bytes, timestamp: int) -> dict[str, str]:
        return {}


UNVERIFIED: Verifier = _Unverified()
"""Accepts a delivery from anyone, for one that has been verified in another way."""


class Hmac(Verifier):
    """An HMAC of the body, with or without a timestamp, in a header.

        Hmac(secret, header="X-Hub-Signature-256", prefix="sha256=")

    Args:
        secrets: The secret, or a list of those that are valid during a rotation.
        header: The header with the signature. It may hold several, with commas,
            semicolons or spaces between them.
        prefix: What stands before a signature, such as "sha256=".
        message: What is signed, with `{body}` and `{timestamp}` in their places.
        timestamp_header: The header with the time of sending, in Unix seconds.
        timestamp_prefix: What stands before that time, such as "t=". Without
            `timestamp_header`, the time is in the signature's header.
        tolerance: The most seconds by which that time may differ from the clock.
        algorithm: The hash, by hashlib's name for it.
        encoding: How the signature is written.

    Raises:
        ConfigError: A secret is empty, or the settings do not fit together.
    """

    def __init__(
        self,
        secrets: Secrets,
        *,
        header: str,
        prefix: str = "",
        message: str = "{body}",
        timestamp_header: str | None = None,
        timestamp_prefix: str = "",
        tolerance: float = 300,
        algorithm: str = "sha256",
        encoding: Literal["hex", "base64"] = "hex",
    ) -> None:
        self._keys = [s.encode() if isinstance(s, str) else s for s in _list(secrets)]
        self._header, self._time_header = header, timestamp_header or header
        for name in self._header, self._time_header:
            check_header(check_text("header", name), "", ConfigError)
        self._prefix = check_text("prefix", prefix)
        self._time_prefix = check_text("timestamp_prefix", timestamp_prefix)
        self._is_timed = bool(timestamp_header or timestamp_prefix)
        # A timestamp that is not signed could be changed, and so would prove nothing.
        wanted = ["{body}", "{timestamp}"] if self._is_timed else ["{body}"]
        if sorted(re.findall(r"\{\w*\}", check_text("message", message))) != wanted:
            raise ConfigError(
                "message must hold {body}, and hold {timestamp} if and only if"
                " timestamp_header or timestamp_prefix is given"
            )
        if algorithm not in _ALGORITHMS:
            raise ConfigError("algorithm must be a hash's name, such as 'sha256'")
        if encoding not in ("hex", "base64"):
            raise ConfigError("encoding must be 'hex' or 'base64'")
        check_number("tolerance", tolerance)
        self._message, self._tolerance = message, tolerance
        self._algorithm, self._is_hex = algorithm, encoding == "hex"

    def verify(self, body: bytes, headers: Mapping[str, str]) -> None:
        given = _values(headers, self._header, self._prefix)
        sent = self._is_timed and _values(headers, self._time_header, self._time_prefix)
        timestamp = _check_timestamp(sent[0]) if sent else ""
        expected = [self._signature(key, body, timestamp) for key in self._keys]
        _compare(expected, map(str.lower, given) if self._is_hex else given)
        if timestamp:
            _check_age(int(timestamp), self._tolerance)

    def sign(self, body: bytes, timestamp: int) -> dict[str, str]:
        signature = self._prefix + self._signature(self._keys[0], body, str(timestamp))
        stamp = f"{self._time_prefix}{timestamp}"
        if self._time_header != self._header:
            return {self._header: signature, self._time_header: stamp}
        return {self._header: f"{stamp},{signature}" if self._is_timed else signature}

    def _signature(self, key: bytes, body: bytes, timestamp: str) -> str:
        template = self._message.replace("{timestamp}", timestamp).encode()
        digest = hmac.digest(key, template.replace(b"{body}", body), self._algorithm)
        return digest.hex() if self._is_hex else base64.b64encode(digest).decode()


class StandardWebhooks(Verifier):
    """The `v1` signatures of Standard Webhooks. This needs the `webhooks` extra.

    Args:
        secrets: The secret, such as "whsec_...", or a list of those that are valid
            during a rotation. Text is base64, and bytes are the key itself.
        tolerance: The most seconds by which a timestamp may differ from the clock.
        header_prefix: What stands before "id", "timestamp" and "signature" in the
            names of the headers.

    Raises:
        ConfigError: A secret is empty or is not base64, or the library is missing.
    """

    def __init__(
        self,
        secrets: Secrets,
        *,
        tolerance: float = 300,
        header_prefix: str = "webhook-",
    ) -> None:
        library = require("standardwebhooks", "StandardWebhooks")
        # The library skips what is not base64, and would sign with a key that nobody has.
        self._signers = [library.Webhook(_decode_key(each)) for each in _list(secrets)]
        check_number("tolerance", tolerance)
        self._tolerance = tolerance
        self._names = [header_prefix + n for n in ("id", "timestamp", "signature")]

    def verify(self, body: bytes, headers: Mapping[str, str]) -> None:
        # The library's own `verify` takes one secret, and has a fixed tolerance.
        id_, timestamp, given = (_header(headers, name) for name in self._names)
        sent = datetime.fromtimestamp(int(_check_timestamp(timestamp)), UTC)
        text = _as_text(body)
        _compare([each.sign(id_, sent, text) for each in self._signers], given.split())
        _check_age(int(timestamp), self._tolerance)

    def sign(self, body: bytes, timestamp: int) -> dict[str, str]:
        id_, sent = f"msg_{uuid4().hex}", datetime.fromtimestamp(timestamp, UTC)
        values = id_, str(timestamp), self._signers[0].sign(id_, sent, _as_text(body))
        return dict(zip(self._names, values, strict=True))


def _list(secrets: Secrets) -> list[str | bytes]:
    given: list[Any] = [*secrets] if isinstance(secrets, list | tuple) else [secrets]
    return [
        (
            each
            if each and isinstance(each, bytes)
            else check_secret("a secret", each or "")
        )
        for each in given or [""]
    ]


def _decode_key(secret: str | bytes) -> bytes:
    if isinstance(secret, bytes):
        return secret
    text = secret.removeprefix("whsec_").rstrip("=")
    if not re.fullmatch("[A-Za-z0-9+/]+", text) or len(text) % 4 == 1:
        raise ConfigError("a secret is not base64; if it is the key, pass it as bytes")
    return base64.b64decode(f"{text}==")


def _as_text(body: bytes) -> str:
    """Return a body as text, which is all that the library's earlier versions can sign."""
    try:
        return body.decode()
    except UnicodeDecodeError:
        raise VerificationError("the body is not UTF-8") from None


def _header(headers: Mapping[str, str], name: str) -> str:
    if value := read_headers(headers).get(name):
        return str(value)
    raise VerificationError(f"the delivery has no {name} header")


def _values(headers: Mapping[str, str], name: str, prefix: str) -> list[str]:
    """Return what follows `prefix` in each of a header's items that has it."""
    pattern = rf"(?:^|[,;\s]){re.escape(prefix)}([^,;\s]+)"
    if values := re.findall(pattern, _header(headers, name)):
        return values
    raise VerificationError(f"the {name} header has no value after {prefix!r}")


def _check_timestamp(text: str) -> str:
    if not re.fullmatch("[0-9]{1,11}", text):
        raise VerificationError("the timestamp is not a time in Unix seconds")
    return text


def _check_age(timestamp: int, tolerance: float) -> None:
    if abs(age := time.time() - timestamp) > tolerance:
        when = f"{abs(age):.0f} s {'old' if age > 0 else 'ahead of this clock'}"
        raise VerificationError(f"the timestamp is {when}; {tolerance:g} s are allowed")


def _compare(expected: list[str], given: Iterable[str]) -> None:
    pairs = ((own.encode(), sent.encode()) for sent in given for own in expected)
    if not any(hmac.compare_digest(*pair) for pair in pairs):
        raise VerificationError(
            "no signature matches; check the secret, and pass the body as it arrived"
        )
