"""Deliveries as a sender would make them, for tests of a receiver."""

import importlib
import json
import time
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any, NamedTuple

from ..errors import ConfigError
from ..operations import Body
from ..schema.json_data import to_json_data
from ..schema.model_shapes import ANY_SHAPE, shape_of
from ..webhooks.events import Webhook, value_at
from ..webhooks.parsing import find_event
from ..webhooks.verifiers import Verifier, read_headers
from ..wire.bodies import encode_body
from .data import DataBuilder


class Delivery(NamedTuple):
    """A webhook's request, to post to a receiver or to pass to `webhooks.parse`."""

    body: bytes
    """The bytes that are signed."""
    headers: dict[str, str]
    """The Content-Type, those that name the event, and the signature's."""


class WebhookSender:
    """The part of a fake that sends webhooks."""

    _package: str

    def webhook(
        self,
        event: str | None = None,
        payload: Any = None,
        *,
        sign: Verifier,
        headers: Mapping[str, str] | None = None,
        timestamp: float | None = None,
    ) -> Delivery:
        """Return a signed delivery. Nothing is sent.

        Args:
            event: The event's name in the spec. Leave it out for one that it lacks.
            payload: A model, JSON data or bytes. By default, the event's example.
            sign: The verifier whose first secret signs it, or `UNVERIFIED`.
            headers: Further headers, which replace those of the same names.
            timestamp: The time of sending in Unix seconds, if it is not now.

        Raises:
            ConfigError: There is no such event, or it has no example and no `payload`.
        """
        if not isinstance(sign, Verifier):
            raise ConfigError("sign must be a Verifier, or webhooks.UNVERIFIED")
        declared = Webhook()
        if event is not None:
            module = importlib.import_module(f"{self._package}.webhooks")
            declared = find_event(module.EVENTS, event)
        shape = shape_of(declared.payload()) if declared.payload else ANY_SHAPE
        if payload is None and not declared.payload:
            raise ConfigError("an event that has no model needs a payload")
        if payload is None:
            file = resources.files(self._package).joinpath("examples.json")
            examples, key = json.loads(file.read_bytes()), f"webhook {event}"
            builder = DataBuilder(examples, [key] if key in examples else [])
            payload = builder.build(shape)
            # Events that share a schema share its example, which names only one of them.
            for path, allowed in declared.fields.items():
                payload = _with_one_of(payload, path, allowed)
        given = read_headers(headers or {})
        label = given.pop("Content-Type", declared.media_type)
        if not isinstance(payload, bytes):
            data = to_json_data(payload)
            payload, label = encode_body(data, label, Body(), shape, None)
        own = {name: values[0] for name, values in declared.headers.items()}
        own |= sign.sign(payload, int(time.time() if timestamp is None else timestamp))
        sent = read_headers({"Content-Type": label, **own})
        sent.update(given)
        return Delivery(payload, {k.decode(): v.decode() for k, v in sent.raw})


def _with_one_of(data: Any, path: str, allowed: Sequence[Any]) -> Any:
    if isinstance(data, list):
        return [_with_one_of(item, path, allowed) for item in data]
    is_right = value_at(data, path) in allowed
    return data if is_right else _with_value(data, path, allowed[0])


def _with_value(data: Any, path: str, value: Any) -> Any:
    data = data if isinstance(data, dict) else {}
    key, dot, rest = path.partition(".")
    if not dot or path in data:
        return data | {path: value}
    return data | {key: _with_value(data.get(key), rest, value)}
