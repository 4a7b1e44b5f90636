"""Types as pydantic declarations, written by datamodel-code-generator.

It gets each distinct field once, as a flat schema in which numbered blanks stand for
names and strings. So it chooses no name, and no text from a spec passes through it.
"""

import json
import re
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any, NamedTuple

from clientsmith import ir
from clientsmith.ir import Scalar

_JSON_TYPES = {
    Scalar.NULL: ["null"],
    Scalar.STRING: ["string"],
    Scalar.INTEGER: ["integer"],
    Scalar.NUMBER: ["integer", "number"],  # a float alone would round large integers
    Scalar.BOOLEAN: ["boolean"],
}
_TOKEN = re.compile(r"Blank(\d+)|'blank(\d+)'|'alias-\d+'|\b[A-Za-z]\w*\b(?!=)")
_FIELDS_PER_CLASS = 50


class Slot(NamedTuple):
    """A field, an argument or a bare type."""

    type: ir.Type
    optional: bool = False
    alias: str | None = None
    deprecated: bool = False


class Declarations:
    """Writes type annotations, and remembers those that it has written."""

    def __init__(self) -> None:
        self._forms: dict[Slot, tuple[str, list[Any]]] = {}
        self._written: dict[str, str] = {}
        # A type's last text, with the spellings of names that it was written with.
        self._last: dict[Slot, tuple[str, dict[Any, str]]] = {}

    def prepare(self, slots: Iterable[Slot]) -> None:
        """Have many written at once, which is much faster than one by one."""
        pending = list(slots)
        forms: dict[str, None] = {}
        for slot in pending:
            if slot not in self._forms:
                form, blanks = self._forms[slot] = _form(slot)
                pending += [Slot(b) for b in blanks if _has_limits(b)]
                if form not in self._written:
                    forms[form] = None
        if forms:
            self._written |= _generate(list(forms))

    def text(
        self, slot: Slot, spell: Callable[[Any], str], quote: Callable[[str], str]
    ) -> str:
        """The annotation. `spell` gets each Ref, and each name that needs an import."""
        text, spellings = self._last.get(slot, ("", {}))
        if text and all(spell(name) == own for name, own in spellings.items()):
            return text
        spellings = {}
        text = self._filled(slot, lambda n: spellings.setdefault(n, spell(n)), quote)
        self._last[slot] = text, spellings
        return text

    def _filled(
        self, slot: Slot, spell: Callable[[Any], str], quote: Callable[[str], str]
    ) -> str:
        if slot not in self._forms:
            self.prepare([slot])
        form, blanks = self._forms[slot]
        abstract = _container_names(slot.type)

        def fill(token: re.Match[str]) -> str:
            if token[2]:
                return ", ".join(map(quote, blanks[int(token[2])]))
            if not token[1]:
                is_alias = token[0].startswith("'")
                return (
                    quote(slot.alias or "")
                    if is_alias
                    else spell(abstract.get(token[0], token[0]))
                )
            blank = blanks[int(token[1])]
            if isinstance(blank, list):
                return " | ".join(map(spell, blank))
            if isinstance(blank, ir.Map):
                item = self.text(Slot(blank.item), spell, quote)
                return f"{spell(blank.container)}[{item}]"
            if mark := _text_mark(blank):
                limits = tuple(each for each in blank.limits if each[0] != "format")
                inner = f"{spell('Annotated')}[str]"
                if limits:
                    inner = self.text(
                        Slot(ir.Limited(blank.item, limits)), spell, quote
                    )
                return f"{inner[:-1]}, {quote(mark)}]"
            if _has_limits(blank):
                return self.text(Slot(blank), spell, quote)
            if isinstance(blank, ir.Limited):
                mark = f"{spell('FromIndex')}({dict(blank.limits)['start']})"
                return f"{spell('Annotated')}[{spell('Any')}, {mark}]"
            return spell(blank.value if isinstance(blank, Scalar) else blank)

        return _TOKEN.sub(fill, self._written[form])


def _has_limits(kind: Any) -> bool:
    """Return whether a type has JSON Schema's limits, unlike the rest of a tuple."""
    return isinstance(kind, ir.Limited) and kind.item is not Scalar.ANY


def _text_mark(kind: Any) -> str:
    """Return what a string's annotation says that it holds, such as "decimal"."""
    return dict(kind.limits).get("format", "") if isinstance(kind, ir.Limited) else ""


def _container_names(kind: ir.Type) -> dict[str, str]:
    """Return what to write for `list` and `dict`. One name serves a whole annotation."""
    parts = [kind]
    for each in parts:
        if isinstance(each, ir.Union):
            parts += each.members
        elif isinstance(each, ir.Array | ir.Map | ir.Limited):
            parts.append(each.item)
    arrays = {each.container for each in parts if isinstance(each, ir.Array)}
    maps = {each.container for each in parts if isinstance(each, ir.Map)}
    return {
        "list": arrays.pop() if len(arrays) == 1 else "Sequence",
        "dict": "Mapping" if "Mapping" in maps else "dict",
    }


def _form(slot: Slot) -> tuple[str, list[Any]]:
    blanks: list[Any] = []

    def blank(value: Any) -> int:
        blanks.append(value)
        return len(blanks) - 1

    def reference(value: Any) -> dict[str, Any]:
        return {"$ref": f"#/$defs/Blank{blank(value)}"}

    def schema(kind: ir.Type) -> dict[str, Any]:
        if kind is Scalar.ANY:
            return {}
        if isinstance(kind, Scalar) and kind in _JSON_TYPES:
            return {"type": _JSON_TYPES[kind]}
        if isinstance(kind, ir.Constants):
            # One blank stands for a run of strings, so that most enums have one form.
            values: list[Any] = []
            for are_texts, run in _runs(kind.values, str):
                values += [f"blank{blank(run)}"] if are_texts else run
            return {"enum": values}
        if isinstance(kind, ir.Array):
            return {"type": ["array"], "items": schema(kind.item)}
        if isinstance(kind, ir.Map) and kind.container != "AnyKeys":
            return {"type": ["object"], "additionalProperties": schema(kind.item)}
        if isinstance(kind, ir.Union):
            # Likewise for a run of models.
            members: list[Any] = []
            for are_models, run in _runs(kind.members, ir.Ref | ir.DictRef):
                members += [reference(run)] if are_models else map(schema, run)
            return {"anyOf": members}
        # Limits below the top of a field would become classes, so they are blanks too.
        return reference(kind)

    (first, *others), optional = ir.members(slot.type), slot.optional
    is_flat = others in ([], [Scalar.NULL]) and not _text_mark(first)
    if isinstance(first, ir.Limited) and is_flat:
        whole = schema(first.item) | dict(first.limits)
        whole["type"] = whole["type"] + ["null"] * len(others)
        if "pattern" in whole:
            whole["pattern"] = f"blank{blank([whole['pattern']])}"
    elif first is Scalar.NULL:  # it would be written as Annotated[None, Field(None)]
        whole, optional = reference(first), False
    else:
        whole = schema(slot.type)
    if slot.deprecated:
        whole["deprecated"] = True
    return json.dumps([whole, optional, slot.alias is not None]), blanks


def _runs(values: Iterable[Any], kind: Any) -> list[tuple[bool, list[Any]]]:
    """Return the runs of values that are of `kind` and of those that are not."""
    runs = groupby(values, lambda value: isinstance(value, kind))
    return [(is_of_kind, list(run)) for is_of_kind, run in runs]


def _unwrapped(schema: dict[str, Any]) -> dict[str, Any]:
    kinds = schema.get("type", ())
    return {**schema, "type": kinds[0]} if len(kinds) == 1 else schema


def _generate(forms: list[str]) -> dict[str, str]:
    import datamodel_code_generator as codegen  # slow to import, and not always needed

    needed = sorted({int(n) for form in forms for n in re.findall(r"Blank(\d+)", form)})
    stub = {"type": "object", "properties": {"stub": {}}}
    classes: dict[str, Any] = {f"Blank{number}": stub for number in needed}
    for number, form in enumerate(forms):
        schema, optional, has_alias = json.loads(form, object_hook=_unwrapped)
        empty = {"type": "object", "properties": {}, "required": []}
        model = classes.setdefault(f"Fields{number // _FIELDS_PER_CLASS}", empty)
        key = f"alias-{number}" if has_alias else f"plain_{number}"
        model["properties"][key] = schema
        model["required"] += [] if optional else [key]
    source = codegen.generate(
        {"$defs": classes},
        input_file_type=codegen.InputFileType.JsonSchema,
        output_model_type=codegen.DataModelType.PydanticV2BaseModel,
        target_python_version=codegen.PythonVersion.PY_311,
        enum_field_as_literal=codegen.LiteralType.All,
        use_annotated=True,
        field_constraints=True,
        skip_root_model=True,
        formatters=[],
    )
    lines = re.findall(
        r"^    (?:alias|plain)_(\d+): (.*?)(?: = None)?$", str(source), re.M
    )
    return {forms[int(number)]: annotation for number, annotation in lines}
