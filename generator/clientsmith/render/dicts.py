"""The statements of a module of TypedDicts."""

import keyword
import re
from collections.abc import Iterable

from clientsmith import ir
from clientsmith.models.declarations import Slot
from clientsmith.models.dicts import twin_location
from clientsmith.render import python
from clientsmith.render.python import literal, mapping, statement
from clientsmith.render.scope import Scope

# Python would mangle a key with two underscores in front, and fold one outside ASCII.
_PLAIN_KEY = re.compile(r"(?!__)[A-Za-z_]\w*", re.ASCII)
_STRING = re.compile(r""""(\\.|[^"\\])*"|'(\\.|[^'\\])*'""")


def slots(module: ir.ModelModule) -> list[Slot]:
    """Return every type that a module of twins annotates."""
    return [Slot(kind) for twin in module.definitions for kind in twin.types()]


class DictCode:
    """Writes the parts of one module of TypedDicts."""

    def __init__(self, module: ir.ModelModule, scope: Scope) -> None:
        self._scope = scope
        self.twins = self._in_order(module.definitions)
        """The module's twins, in the order that they are written."""
        self._position = {twin.location: n for n, twin in enumerate(self.twins)}

    def _in_order(self, twins: Iterable[ir.Definition]) -> list[ir.Definition]:
        """Put each alias after its members, since only what is in brackets can be quoted."""
        pending = {twin.location: twin for twin in twins}
        ordered: list[ir.Definition] = []

        def add(location: str) -> None:
            if twin := pending.pop(location, None):
                for member in ir.members(twin.alias) if twin.alias else ():
                    if isinstance(member, ir.DictRef):
                        add(self._location(member))
                ordered.append(twin)

        for location in list(pending):
            add(location)
        return ordered

    def _location(self, twin: ir.DictRef) -> str:
        return twin_location(twin, self._scope.definitions)

    def _looks_ahead(self, kind: ir.Type, at: ir.Definition) -> bool:
        """Return whether a type names a twin that is not defined yet where `at` is."""
        twins = (leaf for leaf in ir.leaves(kind) if isinstance(leaf, ir.DictRef))
        positions = (self._position.get(self._location(each), -1) for each in twins)
        return any(position >= self._position[at.location] for position in positions)

    def alias(self, twin: ir.Definition) -> str:
        """Return the statement that defines the twin of a union, an array or a map."""
        assert twin.alias
        scope, members = self._scope, []
        for kind in ir.members(twin.alias):
            if isinstance(kind, ir.Array | ir.Map) and self._looks_ahead(kind, twin):
                key = "str, " if kind.container == "Mapping" else ""
                item = python.quote(scope.annotation(kind.item))
                members.append(f"{scope.name(kind.container)}[{key}{item}]")
            else:
                members.append(scope.annotation(kind))
        value = " | ".join(members)
        return statement(f"{twin.name}: {scope.name('TypeAlias')} = {value}")

    def keys(self, twin: ir.Definition) -> dict[str, str]:
        """Return the annotation of each of a twin's keys."""
        found, is_total = {}, self._is_total(twin)
        for field in twin.fields:
            text = self._scope.annotation(field.type)
            if self._looks_ahead(field.type, twin):
                text = python.quote(text)
            if field.required and not is_total:
                text = f"{self._scope.name('Required')}[{text}]"
            found[field.wire_name] = text
        return found

    def _is_total(self, twin: ir.Definition) -> bool:
        return all(field.required for field in twin.fields)

    def fits_a_class(self, twin: ir.Definition) -> bool:
        """Return whether each key can be a name in a class, and hides no type there."""
        keys = [field.wire_name for field in twin.fields]
        texts = (self._scope.annotation(field.type) for field in twin.fields)
        code = " ".join(["Required", *(_STRING.sub("", text) for text in texts)])
        used = set(re.findall(r"\w+", code))
        return all(
            _PLAIN_KEY.fullmatch(key) and not keyword.iskeyword(key) and key not in used
            for key in keys
        )

    def heading(self, twin: ir.Definition) -> str:
        """Return a twin's `class` line."""
        total = "" if self._is_total(twin) else ", total=False"
        return statement(f"class {twin.name}({self._scope.name('TypedDict')}{total}):")

    def as_call(self, twin: ir.Definition, keys: dict[str, str]) -> str:
        """Return a twin as a call of TypedDict, in which a key may be any text."""
        return statement(
            python.call(
                f"{twin.name} = {self._scope.name('TypedDict')}",
                literal(twin.name),
                mapping(keys.items()),
                total=None if self._is_total(twin) else "False",
            )
        )
