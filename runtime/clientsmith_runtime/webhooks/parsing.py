"""From a delivery's bytes to its event."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar, cast

from ..base.checks import check_function, did_you_mean
from ..base.counts import CallCounts
from ..errors import ArgumentError, ConfigError, Drift
from ..messages.drift import DriftPolicy
from ..operations import JSON
from ..schema.model_shapes import ANY_SHAPE, shape_of
from ..schema.shapes import Shape, ValidationContext
from ..wire.formats import BodyDecoder
from ..wire.media import charset_of, family
from .events import Webhook, candidates
from .verifiers import AnyHeaders, Verifier, WebhookError, read_headers

Event = TypeVar("Event")


@dataclass(frozen=True)
class UnknownEvent:
    """A delivery that has no model, or of which the evidence does not say which it has."""

    data: Any = field(repr=False)
    """The body as JSON data; or as text or bytes, if it is not data."""
    reason: str
    """Why it is not typed, as a sentence for a log."""
    candidates: tuple[str, ...] = ()
    """The names of the spec's events that it may be."""


class Webhooks(Generic[Event]):
    """An API's events by name. A client's `webhooks` module offers its two methods."""

    def __init__(self, events: Mapping[str, Webhook]) -> None:
        self._events = events
        self._reported: dict[tuple[str, str], object] = {}

    def parse(
        self,
        body: bytes | str,
        headers: AnyHeaders,
        *,
        verify: Verifier,
        event: str | None = None,
        validation: Literal["lenient", "strict"] = "lenient",
        on_drift: Callable[[Drift], object] | None = None,
    ) -> Event:
        """Verify a delivery, and return its event's model or else an `UnknownEvent`.

        Args:
            body: The request's body, exactly as it arrived.
            headers: The request's headers, as a mapping or as pairs.
            verify: A verifier, or `UNVERIFIED` to accept a delivery from anyone.
            event: The event's name, if you know it, as from the URL that was called.
            validation: "strict" raises for a body that breaks its schema. By default
                its values are kept, and each place is reported once.
            on_drift: Gets those reports in place of a `DriftWarning`.

        Raises:
            VerificationError: The signature is missing, wrong or stale.
            WebhookError: The body cannot be decoded.
            DriftError: It breaks its schema, under strict validation.
        """
        if not isinstance(verify, Verifier):
            raise ConfigError("verify must be a Verifier, or webhooks.UNVERIFIED")
        if validation not in ("lenient", "strict"):
            raise ConfigError("validation must be 'lenient' or 'strict'")
        check_function("on_drift", on_drift)
        if event is not None:
            find_event(self, event)
        body, given = _as_bytes(body), read_headers(headers)
        # A verifier that returns False, or is async, must not be taken to have agreed.
        if cast(Any, verify).verify(body, given) is not None:
            raise ConfigError("a verifier must raise VerificationError or return None")
        data = self._decode(body, given)
        names = tuple(
            candidates(self._events, data, given) if event is None else [event]
        )
        if not names:
            return cast(Event, UnknownEvent(data, "it fits no event of the spec"))
        listed = ", ".join(names)
        payloads = (self._events[name].payload for name in names)
        kinds = (payload and payload() for payload in payloads)
        kind = next(kinds)
        # Events that share a model need not be told apart for the type to be right.
        if any(other != kind for other in kinds):
            verb = "its items fit" if isinstance(data, list) else "it fits each of"
            return cast(Event, UnknownEvent(data, f"{verb} {listed}", names))
        if kind is None:
            reason = f"this client has no model for {listed}"
            return cast(Event, UnknownEvent(data, reason, names))
        shape, context = shape_of(kind), ValidationContext()
        # In a form or in XML, only the shape says which texts are numbers or lists.
        is_json = family(given.get("Content-Type", JSON)) == "json"
        typed = data if is_json else self._decode(body, given, shape)
        try:
            value = shape.read(typed, context)
        except RecursionError:
            raise WebhookError("the body is nested too deeply") from None
        if context.problems:
            is_strict = validation == "strict"
            policy = DriftPolicy(is_strict, on_drift, CallCounts(), self._reported)
            policy.report(f"webhook {listed}", context.problems)
        if any(not p.steps and p.kind == "wrong_type" for p in context.problems):
            value = UnknownEvent(
                data, f"it is of the wrong JSON type for {listed}", names
            )
        return cast(Event, value)

    def identify(self, body: bytes | str, headers: AnyHeaders) -> str | None:
        """Return the name of a delivery's event, or None if that cannot be told.

        This tells apart events that share a model. It verifies nothing.

        Raises:
            WebhookError: The body cannot be decoded.
        """
        given = read_headers(headers)
        names = candidates(self._events, self._decode(_as_bytes(body), given), given)
        return names[0] if len(names) == 1 else None

    def _decode(
        self, body: bytes, headers: Mapping[str, str], shape: Shape = ANY_SHAPE
    ) -> Any:
        label = headers.get("Content-Type") or JSON
        charset = charset_of(label)
        # JSON is often sent with the label of a form, which is curl's default.
        label = JSON if body.lstrip().startswith((b"{", b"[")) else label
        try:
            data, _ = BodyDecoder(body, label, {JSON: shape}, charset).decode()
        except (ValueError, LookupError, RecursionError) as error:
            raise WebhookError(f"the body cannot be read: {error}") from None
        if family(label) == "form" and data and len(data) == 1:
            # Some senders put the JSON in a form's one field, though their spec is silent.
            [(key, text)] = data.items()
            forms = (e for e in self._events.values() if family(e.media_type) == "form")
            is_declared = any(key in (*e.required, *e.optional) for e in forms)
            if not is_declared and isinstance(text, str) and text.startswith("{"):
                return self._decode(text.encode(), {})
        return data


def find_event(webhooks: Webhooks[Any], name: str) -> Webhook:
    """Return the event of a name, or raise ConfigError."""
    events = webhooks._events  # noqa: SLF001
    if name not in events:
        raise ConfigError(f"there is no event {name!r}{did_you_mean(name, events)}")
    return events[name]


def _as_bytes(body: bytes | str) -> bytes:
    if isinstance(body, str):
        return body.encode(errors="surrogatepass")
    if isinstance(body, bytes | bytearray | memoryview):
        return bytes(body)
    raise ArgumentError(f"body must be the request's bytes, not {type(body).__name__}")
