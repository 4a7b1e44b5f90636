"""An operation's inputs and outputs, as flat lists of named places."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from clientsmith import ir, names
from clientsmith.ir import Scalar
from clientsmith_runtime.schema.json_data import KeyPath, split_path
from clientsmith_runtime.wire.media import family

_DEEPEST = 3
_DEPRECATED = re.compile(r"(?i:^(this \w+ (is|has been) )?deprecated)|Deprecated\.")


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

    @cached_property
    def word(self) -> str:
        """Its own name, in one spelling: "X-Page[Size]" is "page_size"."""
        return (
            "_".join(names.words("".join(self.keys[-1:])))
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
        text = ".".join(self.keys) or "$"
        is_plain = (
            len(self.keys) == 1 and text != "$" and not text.startswith("header:")
        )
        return (
            text
            if is_plain or tuple(split_path(text)) == self.keys
            else list(self.keys)
        )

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
        """`pattern` is matched with the underscores left out of the name."""
        return bool(re.fullmatch(pattern, self.word.replace("_", "")))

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
            fields = self.fields(body.contents[0].type)
            found = [
                s
                for s in fields
                if len(s.keys) == 1
                or re.search("pag|option|cursor|param|query|request|search", s.context)
            ]
        in_body = {slot.keys for slot in found}
        for each in self.operation.parameters:
            if (
                each.location in ("query", "header")
                and (each.wire_name,) not in in_body
            ):
                found.append(
                    self._slot(
                        each.location,
                        (each.wire_name,),
                        each.type,
                        each.description,
                        each.default,
                    )
                )
                for inner in self.fields(each.type) if each.location == "query" else ():
                    if len(inner.keys) == 1 and not each.media_type:
                        is_deep = each.style == "deepObject"
                        name = (
                            f"{each.wire_name}[{inner.keys[0]}]"
                            if is_deep
                            else inner.keys[0]
                        )
                        found.append(
                            Slot("query", (name,), inner.options, inner.description)
                        )
        return found

    @cached_property
    def outputs(self) -> list[Slot]:
        """The whole body first, then its fields from the top down, then the headers."""
        replies = [r for r in self.operation.replies if r.is_success and r.contents]
        if not replies or replies[0].contents[0].is_sequence:
            return []
        kind = replies[0].type
        headers = self.fields(self.operation.reply_headers or Scalar.ANY)
        return [
            self._slot("body", (), kind),
            *sorted(self.fields(kind), key=lambda slot: len(slot.keys)),
            *(
                Slot("header", slot.keys, slot.options, slot.description)
                for slot in headers
            ),
        ]

    def fields(self, kind: ir.Type, keys: tuple[str, ...] = ()) -> Iterator[Slot]:
        """Yield a slot for each field of a type, and for those nested not too deep."""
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
            yield self._slot("body", (*keys, name), own, found[0].description)
            if len(keys) + 1 < _DEEPEST:
                yield from self.fields(own, (*keys, name))

    def _slot(
        self,
        location: str,
        keys: tuple[str, ...],
        kind: ir.Type,
        description: str = "",
        default: object = None,
    ) -> Slot:
        options = [
            o for o in ir.options(kind, self._definitions) if o is not Scalar.NULL
        ]
        least = self._minimum(kind) if default is None else default
        is_deprecated = bool(_DEPRECATED.search(description))
        return Slot(location, keys, tuple(options), description, is_deprecated, least)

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
        options = ir.options(kind, self._definitions)
        return any(isinstance(o, ir.Ref | ir.Map) or o is Scalar.ANY for o in options)

    def item_at(self, path: KeyPath) -> ir.Type:
        """Return the type of the items at `path` in the response, or else Any."""
        keys = tuple(map(str, split_path(path)))
        found = (
            s.item
            for s in self.outputs
            if s.keys in (keys, (path,)) and s.location == "body"
        )
        return next(found, None) or Scalar.ANY
