"""An operation's inputs and outputs, as flat lists of named places."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from clientsmith import ir, names
from clientsmith.ir import Scalar
from clientsmith_runtime.paging.paths import EACH, Step, Where, path_from, steps_of
from clientsmith_runtime.paging.vocabulary import is_named
from clientsmith_runtime.schema.json_data import KeyPath
from clientsmith_runtime.wire.media import family

_DEEPEST = 3
_INPUT_GROUPS = "pag|option|cursor|param|query|request|search"
# The word must be said of the slot itself, unlike in "replaces the deprecated `start`".
_DEPRECATED = re.compile(
    r"(^|[.\n(\[>]| - )\W{0,8}"
    r"((this|it|(this|the) (\S+ )?(param\w*|field|option|property)) (is|has been) )?"
    r"(now )?(deprecated|obsolete|no longer (supported|used)|legacy[.:])",
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)
def _says_deprecated(description: str) -> bool:
    return bool(_DEPRECATED.search(description))


@dataclass(frozen=True)
class Slot:
    """A parameter, header or body field that may play a part in pagination."""

    location: str
    """query, header or body."""
    keys: tuple[str, ...]
    options: tuple[ir.Type, ...]
    """What its value can be, without null."""
    description: str = ""
    deprecated: bool = False
    least: object = None
    required: bool = False

    @property
    def name(self) -> str:
        """Its own name on the wire, which is empty for the whole body."""
        return "".join(self.keys[-1:])

    @cached_property
    def word(self) -> str:
        """Its own name, in one spelling: "X-Page[Size]" is "page_size"."""
        return (
            "_".join(names.words(self.name))
            .lower()
            .removeprefix("x_")
            .removeprefix("ms_")
        )

    @cached_property
    def context(self) -> str:
        """The names of the objects around it, likewise."""
        return "_".join(
            word for key in self.keys[:-1] for word in names.words(key)
        ).lower()

    @property
    def parameter(self) -> str:
        """As a style names a part of the request."""
        name = ".".join(self.keys)
        return (
            name
            if self.location == "query" and ":" not in name
            else f"{self.location}:{name}"
        )

    @property
    def path(self) -> KeyPath:
        """As a style names a part of the reply."""
        if self.location == "header":
            return f"header:{self.keys[0]}"
        return path_from(self.keys)

    def can_be(self, *kinds: Scalar) -> bool:
        """Return whether its value can be of one of these types."""
        return any(kind in (*kinds, Scalar.ANY) for kind in self.options)

    @property
    def is_number(self) -> bool:
        """Whether it is declared as an integer or another number."""
        return any(kind in (Scalar.INTEGER, Scalar.NUMBER) for kind in self.options)

    @property
    def item(self) -> ir.Type | None:
        """The type of its items, if it is an array."""
        found = [kind.item for kind in self.options if isinstance(kind, ir.Array)]
        return ir.union(found) if found else None

    def named(self, pattern: str) -> bool:
        """Return whether its name, in lower case and without separators, matches."""
        return is_named(self.name, pattern)

    def says(self, pattern: str) -> bool:
        """Return whether its description matches `pattern`, in any case."""
        return bool(re.search(pattern, self.description, re.IGNORECASE))


class Slots:
    """The inputs and outputs of one operation, as slots."""

    def __init__(self, operation: ir.Operation, definitions: ir.Definitions) -> None:
        self.operation, self._definitions = operation, definitions

    @cached_property
    def inputs(self) -> list[Slot]:
        """The query parameters, headers and body fields that could choose a page."""
        found = []
        body = self.operation.body
        if body and family(body.contents[0].media_type) in (
            "json",
            "form",
            "xml",
            "any",
        ):
            found = list(self._body_inputs(body.contents[0].type))
        in_body = {slot.keys for slot in found}
        for each in self.operation.parameters:
            if (
                each.location in ("query", "header")
                and (each.wire_name,) not in in_body
            ):
                found += self._parameter_inputs(each)
        return found

    def _body_inputs(self, kind: ir.Type) -> Iterator[Slot]:
        for slot in self.fields(kind):
            if len(slot.keys) == 1 or re.search(_INPUT_GROUPS, slot.context):
                yield slot

    def _parameter_inputs(self, parameter: ir.Parameter) -> Iterator[Slot]:
        """Yield the parameter, and the fields of one that is an object in the query."""
        name = parameter.wire_name
        slot = self._slot(parameter.location, (name,), parameter.type, parameter)
        default = parameter.default
        yield slot if default is None else replace(slot, least=default)
        if parameter.location == "query" and not parameter.media_type:
            for inner in self.fields(parameter.type, depth=1):
                is_deep = parameter.style == "deepObject"
                key = f"{name}[{inner.name}]" if is_deep else inner.name
                yield Slot("query", (key,), inner.options, inner.description)

    @cached_property
    def content(self) -> ir.Content | None:
        """The body of its first success that has one."""
        replies = (r for r in self.operation.replies if r.is_success and r.contents)
        return next((reply.contents[0] for reply in replies), None)

    @cached_property
    def outputs(self) -> list[Slot]:
        """The whole body first, then its fields from the top down, then the headers."""
        if not self.content or self.content.is_sequence:
            return []
        kind = self.content.type
        headers = self.fields(self.operation.reply_headers or Scalar.ANY)
        return [
            self._slot("body", (), kind),
            *sorted(self.fields(kind), key=lambda slot: len(slot.keys)),
            *(
                Slot("header", slot.keys, slot.options, slot.description)
                for slot in headers
            ),
        ]

    def fields(
        self, kind: ir.Type, keys: tuple[str, ...] = (), depth: int = _DEEPEST
    ) -> Iterator[Slot]:
        """Yield a slot for each field of a type, down to `depth` levels."""
        by_name: dict[str, list[ir.Field]] = {}
        for option in ir.options(kind, self._definitions):
            for field in (
                self._definitions[option.location].fields
                if isinstance(option, ir.Ref)
                else ()
            ):
                by_name.setdefault(field.wire_name, []).append(field)
        for name, found in by_name.items():
            own = ir.union(field.type for field in found)
            yield self._slot("body", (*keys, name), own, found[0])
            if depth > 1:
                yield from self.fields(own, (*keys, name), depth - 1)

    def _slot(
        self,
        location: str,
        keys: tuple[str, ...],
        kind: ir.Type,
        declared: ir.Field | ir.Parameter | None = None,
    ) -> Slot:
        options = tuple(self._options(kind))
        if declared is None:
            return Slot(location, keys, options)
        text = declared.description
        return Slot(
            location,
            keys,
            options,
            text,
            deprecated=declared.deprecated or _says_deprecated(text),
            least=self._minimum(kind),
            required=declared.required,
        )

    def _options(self, kind: ir.Type) -> list[ir.Type]:
        found = [o for o in ir.options(kind, self._definitions) if o is not Scalar.NULL]
        # An operation pages in the same way whether or not its UUIDs are objects.
        return [Scalar.STRING if each is Scalar.UUID else each for each in found]

    def _minimum(self, kind: ir.Type) -> object:
        first = ir.members(kind)[0]
        alias = (
            self._definitions[first.location].alias
            if isinstance(first, ir.Ref)
            else None
        )
        if alias:
            return self._minimum(alias)
        # A minimum of 0 is often only "not negative", so it does not name the first page.
        return (
            dict(first.limits).get("minimum") or None
            if isinstance(first, ir.Limited)
            else None
        )

    def is_object(self, kind: ir.Type) -> bool:
        """Return whether a value of this type can be a JSON object."""
        options = self._options(kind)
        return any(isinstance(o, ir.Ref | ir.Map) or o is Scalar.ANY for o in options)

    def steps_to(self, path: KeyPath) -> Sequence[Step]:
        """Split a path into the reply, unless it is one key that has dots in it."""
        if isinstance(path, str) and any(s.keys == (path,) for s in self.outputs):
            return [path]
        return steps_of(path)

    def step_into(self, kind: ir.Type, step: Step) -> ir.Type | None:
        """Return the type that one step of a path leads to, if the spec declares it."""
        is_member = isinstance(step, Where) or re.fullmatch(r"\*|-?\d+", str(step))
        found = []
        for option in self._options(kind):
            if isinstance(option, ir.Ref):
                model = self._definitions[option.location]
                own = [f.type for f in model.fields if step in (EACH, f.wire_name)]
                is_open = step == EACH or not own
                found += own + (
                    [model.additional] if is_open and model.additional else []
                )
            elif isinstance(option, ir.Map) or (
                isinstance(option, ir.Array) and is_member
            ):
                found.append(option.item)
        return ir.union(found) if found else None

    def item_at(self, path: KeyPath) -> ir.Type:
        """Return the type of the items at `path` in the response, or else Any."""
        if not self.content or self.content.is_sequence:
            return Scalar.ANY
        kind, steps = self.content.type, self.steps_to(path)
        for step in steps:
            kind = self.step_into(kind, step) or Scalar.ANY
        if steps and steps[-1] == EACH:
            return kind
        items = [o.item for o in self._options(kind) if isinstance(o, ir.Array)]
        # Below a `*`, lists are joined, and any other value is an item itself.
        return ir.union(items) if items else kind if EACH in steps else Scalar.ANY
