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
        self.twins = self._with_early_aliases_last(module.definitions)
        """The module's twins, in the order that they are written."""
        self._position = {twin.location: n for n, twin in enumerate(self.twins)}

    def _with_early_aliases_last(
        self, twins: Iterable[ir.Definition]
    ) -> list[ir.Definition]:
        """A key can name a later twin in quotes, but an alias is evaluated at once."""
        first, last = [], []
        later = {twin.location: twin for twin in twins}
        for twin in list(later.values()):
            if twin.alias and not later.keys().isdisjoint(self._uses(twin.alias)):
                last.append(twin)
            else:
                first.append(later.pop(twin.location))
        return first + last

    def _uses(self, kind: ir.Type) -> list[str]:
        twins = (leaf for leaf in ir.leaves(kind) if isinstance(leaf, ir.DictRef))
        return [twin_location(twin, self._scope.api.definitions) for twin in twins]

    def _not_yet_defined(self, kind: ir.Type, at: ir.Definition) -> list[ir.Definition]:
        positions = (self._position.get(location, -1) for location in self._uses(kind))
        return [self.twins[n] for n in positions if n >= self._position[at.location]]

    @property
    def ahead(self) -> list[ir.Definition]:
        """The aliases that an alias uses above the place that defines them."""
        found = (
            other
            for twin in self.twins
            if twin.alias
            for other in self._not_yet_defined(twin.alias, twin)
        )
        return sorted(
            {each.name: each for each in found}.values(), key=lambda d: d.name
        )

    def keys(self, twin: ir.Definition) -> dict[str, str]:
        """Return the annotation of each of a twin's keys."""
        found, is_total = {}, self._is_total(twin)
        for field in twin.fields:
            text = self._scope.annotation(field.type)
            if self._not_yet_defined(field.type, twin):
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
