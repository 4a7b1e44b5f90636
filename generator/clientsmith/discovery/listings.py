"""The operations that only read, and whose replies are rows."""

import re
from collections.abc import Iterable
from functools import cached_property

from clientsmith import ir
from clientsmith.analyze.pagination.effects import changes_data
from clientsmith.analyze.pagination.replies import is_record, why_no_page
from clientsmith.analyze.pagination.signs import Signs
from clientsmith.analyze.pagination.slots import Slot, Slots
from clientsmith.analyze.resources import vocabulary as english
from clientsmith.discovery.routes import SLOT, Route
from clientsmith.ir import Scalar
from clientsmith_runtime.paging.vocabulary import USUAL_LISTS
from clientsmith_runtime.wire.media import family

_LONGEST_TEXT = 500
_SECRETS = frozenset({"keys", "secrets", "credentials", "tokens"})
_LISTS = frozenset({"list", "search", "query", "filter", "find", "all", "describe"})
# Some rows keep their own facts in an object of such a name.
_WRAPPERS = "meta(data)?|attributes|sys|system(data)?|audit|properties|node"


class Listing:
    """An operation that lists rows, with what its spec says of them."""

    def __init__(self, signs: Signs, row: ir.Type, api: ir.Api) -> None:
        self.signs, self.slots, self.row = signs, signs.slots, row
        self.operation = signs.slots.operation
        self.route = Route(self.operation.path)
        self.definitions = api.definitions

    @cached_property
    def noun(self) -> english.Words:
        """What it lists, in the words of its path, or else of its reply or its name."""
        items = self.signs.items
        is_named = items and items.keys and not items.named(USUAL_LISTS)
        named = english.split(items.name) if items and is_named else ()
        return self.route.noun or named or Route(self.operation.name).noun or ("rows",)

    @cached_property
    def models(self) -> frozenset[str]:
        """The locations of the classes that a row can be."""
        return models_of(self.row, self.definitions)

    @cached_property
    def fields(self) -> list[Slot]:
        """The fields at the top of a row."""
        return _writable(self.slots.fields(self.row, depth=1))

    def fields_in(self, holder: Slot) -> list[Slot]:
        """Return the fields of an object in a row or in the body."""
        return _writable(self.slots.fields(ir.union(holder.options), holder.keys, 1))

    @cached_property
    def facts(self) -> list[Slot]:
        """The single values that speak of a row itself, even inside `metadata`."""
        wrappers = [slot for slot in self.fields if slot.named(_WRAPPERS)]
        inner = [slot for holder in wrappers for slot in self.fields_in(holder)]
        return list(filter(is_single, [*self.fields, *inner]))

    @cached_property
    def is_open(self) -> bool:
        """Whether a row evidently has fields that the spec does not declare."""
        if not self.facts:
            return self.slots.is_object(self.row)
        has_id = any(slot.named(".*id") for slot in self.facts)
        return not has_id and any(slot.parameter == "id" for slot in self.inputs)

    @cached_property
    def hinted_facts(self) -> list[Slot]:
        """The facts, and for open rows the filters, which are named like fields."""
        filters = [
            slot
            for slot in self.inputs
            if slot.location == "query" and is_single(slot) and "__" not in slot.name
        ]
        return self.facts + filters if self.is_open else self.facts

    @cached_property
    def inputs(self) -> list[Slot]:
        """The query parameters, headers and body fields that are not deprecated."""
        return [slot for slot in _writable(self.slots.inputs) if not slot.deprecated]

    @cached_property
    def body_fields(self) -> list[Slot]:
        """The fields at the top of the request's body."""
        body = self.operation.body
        kind = body.contents[0].type if body and body.contents else Scalar.ANY
        return list(self.slots.fields(kind, depth=1))

    def parameter_for(self, slot: Slot) -> ir.Parameter | None:
        """Return the parameter that a slot stands for, if it is a whole one."""
        key = f"{slot.location}:{slot.name}"
        return next((p for p in self.operation.parameters if p.key == key), None)

    def name_of(self, parameter: ir.Parameter) -> str:
        """Return a parameter's wire name, unless another parameter answers to that."""
        others = (p for p in self.operation.parameters if p is not parameter)
        is_shared = any(parameter.wire_name in (p.wire_name, p.name) for p in others)
        is_usable = is_writable(parameter.wire_name) and not is_shared
        return parameter.wire_name if is_usable else parameter.name


def find_listings(api: ir.Api) -> list[Listing]:
    """Return the reads that give rows, in the order of their paths."""
    found = []
    for operation in sorted(api.operations, key=lambda each: (each.path, each.method)):
        # A watch is a reply that never ends.
        is_watch = "/watch/" in f"{operation.path}/"
        if _only_reads(operation) and is_writable(operation.key) and not is_watch:
            signs = Signs(Slots(operation, api.definitions))
            if row := _find_row(signs):
                found.append(Listing(signs, row, api))
    return found


def models_of(kind: ir.Type, definitions: ir.Definitions) -> frozenset[str]:
    """Return the locations of the classes that a value can be."""
    return frozenset(
        definitions[option.location].same_as or option.location
        for option in ir.options(kind, definitions)
        if isinstance(option, ir.Ref)
    )


def is_single(slot: Slot) -> bool:
    """Return whether a slot can hold a value that is no object and no list."""
    return any(isinstance(option, Scalar | ir.Constants) for option in slot.options)


def is_writable(text: object) -> bool:
    """Return whether a spec's name is text that the project file can hold."""
    is_text = isinstance(text, str) and text.isprintable()
    return is_text and 0 < len(str(text)) <= _LONGEST_TEXT


def choices_of(slot: Slot) -> list[object]:
    """Return the values of a slot's enum, or of the enum of its items."""
    kinds = [*slot.options, *ir.leaves(slot.item)]
    return [v for kind in kinds if isinstance(kind, ir.Constants) for v in kind.values]


def _writable(slots: Iterable[Slot]) -> list[Slot]:
    return [s for s in slots if is_writable(s.name) and isinstance(s.path, str)]


def _only_reads(operation: ir.Operation) -> bool:
    if changes_data(operation, is_declared_paged=operation.pagination is not None):
        return False
    # A stream runs unattended, so one verb of change is enough to rule a call out.
    last = re.split(r"[/:.=#]", operation.path.rstrip("/"))[-1]
    action = () if "{" in last else english.split(last)
    summary = english.split(operation.summary[:40])
    is_change = any(
        words and words[0] in english.CHANGING and words[1:2] != ("ons",)
        for words in (english.split(operation.name), summary)
    )
    return not is_change and not (len(action) == 1 and action[0] in english.CHANGING)


def _find_row(signs: Signs) -> ir.Type | None:
    """Return the type of an operation's rows, or None if its reply is no list."""
    slots, subject, items = signs.slots, signs.subject, signs.items
    operation = slots.operation
    if operation.pagination:
        # One record may hold the first page of a list that has a path of its own.
        has_id = any(slot.keys == ("id",) for slot in slots.outputs)
        is_held = has_id and items and len(items.keys) > 1
        takes_position = signs.counter or signs.token or signs.size
        return None if is_held and not takes_position else operation.pagination.item
    if why_no_page(signs) or not slots.content:
        return None
    # Other POSTs look up the things that their bodies name, or hand out secrets.
    called = english.split(f"{operation.name} {operation.path.rpartition('/')[2]}")
    is_plain_list = _LISTS.intersection(called) and not _SECRETS.intersection(called)
    if operation.method == "POST" and not is_plain_list:
        return None
    if family(slots.content.media_type) not in ("json", "xml", "any"):
        return None
    if slots.outputs[0].options in ((Scalar.ANY,), (ir.Map(Scalar.ANY),)):
        route = Route(operation.path)
        is_plural = route.noun and english.is_plural(route.noun)
        is_list = operation.method == "GET" and is_plural and route.shape[-1] != SLOT
        return Scalar.ANY if is_list else None
    if not items or not slots.is_object(items.item or Scalar.ANY):
        return None
    if not items.keys:
        return items.item or Scalar.ANY
    is_own = subject.ends_path(items.name) or subject.heads_name(items.name)
    is_plain = items.named(USUAL_LISTS) and not subject.takes_own_id
    is_rows = is_own or is_plain or (subject.is_listing and len(items.keys) == 1)
    if is_rows and is_writable(items.path) and not is_record(signs):
        return items.item or Scalar.ANY
    return None
