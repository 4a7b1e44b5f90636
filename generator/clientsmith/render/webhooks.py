"""The statements of a client's `webhooks` module, and the rows of its page of events."""

import json
from collections.abc import Sequence

from clientsmith import ir
from clientsmith.models.declarations import Declarations, Slot
from clientsmith.render import guide, python, reference
from clientsmith.render.html import to_markdown
from clientsmith.render.scope import Scope
from clientsmith_runtime.operations import JSON

# The hyphen keeps it apart from the page of any group.
PAGE = "docs/webhook-events.md"
OFFERED = [
    *("UNVERIFIED", "Hmac", "StandardWebhooks", "Verifier"),
    *("UnknownEvent", "VerificationError", "WebhookError"),
]
"""The runtime's names that the module offers as its own."""
_MOST_VALUES = 4
# pyright refuses an expression that is nested more than 256 deep.
_LONGEST_UNION = 100


def kept(api: ir.Api) -> list[ir.Webhook]:
    """Return the events that the filters keep."""
    return [each for each in api.webhooks if each.is_kept]


def _payload_type(webhook: ir.Webhook) -> ir.Type | None:
    return webhook.payload.whole if webhook.payload and webhook.is_kept else None


def slots(events: Sequence[ir.Webhook]) -> list[Slot]:
    """Return every type that the module annotates."""
    return [Slot(kind) for each in events if (kind := _payload_type(each))]


class WebhookCode:
    """Writes the parts of the `webhooks` module."""

    def __init__(
        self, events: Sequence[ir.Webhook], scope: Scope, declarations: Declarations
    ) -> None:
        self._events = events
        self._scope, self._declarations = scope, declarations
        self.kinds = [slot.type for slot in slots(events)]
        """The types of the payloads."""
        for name in (*OFFERED, "Webhooks", *(["Webhook"] * bool(events))):
            scope.add_import("._runtime.webhooks", name)

    def union(self) -> str:
        """Return the statement that assigns `Event`, for type checkers."""
        members = (member for kind in self.kinds for member in ir.members(kind))
        texts = [*dict.fromkeys(map(self._annotation, members)), "UnknownEvent"]
        texts.sort(key="None".__eq__)
        if len(texts) > _LONGEST_UNION:
            starts = range(0, len(texts), _LONGEST_UNION)
            texts = [f"({' | '.join(texts[i : i + _LONGEST_UNION])})" for i in starts]
        alias = self._scope.name("TypeAlias")
        return python.statement(f"Event: {alias} = {' | '.join(texts)}", 1)

    def table(self) -> str:
        """Return the statement that assigns `EVENTS`."""
        entries = ((each.name, self._entry(each)) for each in self._events)
        code = python.call("EVENTS = Webhooks[Event]", python.mapping(entries))
        return python.statement(code)

    def _entry(self, webhook: ir.Webhook) -> python.Code:
        kind = _payload_type(webhook)
        media_type = webhook.payload.media_type if webhook.payload else JSON
        facts = {
            "media_type": None if media_type == JSON else media_type,
            "headers": webhook.headers,
            "fields": webhook.fields,
            "likely": webhook.likely,
            "required": webhook.required,
            "optional": webhook.optional,
        }
        return python.call(
            "Webhook",
            *([f"lambda: {self._annotation(kind)}"] if kind else []),
            **{key: python.literal(fact) for key, fact in facts.items() if fact},
        )

    def _annotation(self, kind: ir.Type) -> str:
        return self._declarations.text(Slot(kind), self._spell, python.quote)

    def _spell(self, name: str | ir.Ref) -> str:
        """Models are named through their package, which imports each on first use."""
        if not isinstance(name, ir.Ref):
            return self._scope.name(name)
        self._scope.add_import(".", "models")
        return f"models.{self._scope.definitions[name.location].name}"


def payload_text(webhook: ir.Webhook, api: ir.Api) -> str:
    """Return an event's type in words, with links to its models."""
    kind = _payload_type(webhook)
    return reference.type_text(kind, api.definitions) if kind else "`UnknownEvent`"


def evidence(webhook: ir.Webhook) -> str:
    """Return what shows that a delivery is this event, in Markdown."""
    places = [
        *((f"the header {guide.code_span(k)}", v) for k, v in webhook.headers.items()),
        *((guide.code_span(k), v) for k, v in webhook.fields.items()),
    ]
    parts = []
    for place, values in places:
        texts = [guide.code_span(json.dumps(v, ensure_ascii=False)) for v in values]
        if len(texts) > _MOST_VALUES + 1:
            texts[_MOST_VALUES:] = [f"{len(texts) - _MOST_VALUES} more"]
        parts.append(f"{place} is {' or '.join(texts)}")
    parts += [f"{guide.code_span(k)} names no other event" for k in webhook.likely]
    parts += ["its properties"] if webhook.required or webhook.optional else []
    return "; ".join(parts) or "nothing in the spec"


def summary(webhook: ir.Webhook) -> str:
    """Return the first paragraph of what the spec says of an event."""
    return guide.prose(to_markdown(webhook.summary))
