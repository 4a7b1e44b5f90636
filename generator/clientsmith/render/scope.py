"""The names that one generated module uses, and the imports that they need."""

from collections.abc import Collection
from typing import Any, Literal

import clientsmith_runtime
from clientsmith import ir
from clientsmith.models.declarations import Declarations, Slot
from clientsmith.models.dicts import dict_name
from clientsmith.models.modules import written
from clientsmith.render import python
from clientsmith.render.imports import import_lines, module_order

_LIBRARIES = {
    **dict.fromkeys(("Mapping", "Sequence"), "collections.abc"),
    **dict.fromkeys(
        ("TYPE_CHECKING", "Annotated", "Any", "ClassVar", "Literal", "TypeAlias"),
        "typing",
    ),
    **dict.fromkeys(("Required", "Self", "TypedDict", "Unpack"), "typing"),
    "UUID": "uuid",
    "Field": "pydantic",
}
_BUILTINS = ("bool", "bytes", "dict", "float", "int", "list", "str")


class Scope:
    """`depth` is how many packages below the client's own the module lies."""

    def __init__(
        self,
        definitions: ir.Definitions,
        twin_names: Collection[str],
        declarations: Declarations,
        depth: int,
        own_names: Collection[str] = (),
        among: Literal["models", "dicts"] | None = None,
    ) -> None:
        """`twin_names` are the names of models that a twin's name could clash with."""
        self.definitions, self._declarations = definitions, declarations
        self._twin_names = twin_names
        self._root, self._own_names = "." * (depth + 1), own_names
        self._among = among
        self._modules: set[str] = set()
        self._imports: dict[str, set[str]] = {}
        self._for_checkers: dict[str, set[str]] = {}

    def add_import(self, module: str, name: str) -> None:
        """Record that the module needs `from module import name`."""
        self._imports.setdefault(module, set()).add(name)

    def add_checkers_import(self, module: str, name: str) -> None:
        """Record an import that type checkers read, and that is never run."""
        self._for_checkers.setdefault(module, set()).add(name)

    def name(self, name: str | ir.Ref | ir.DictRef) -> str:
        """How to write a model, its twin, or a name from a library or the runtime."""
        if isinstance(name, ir.Ref):
            return self._model(name.location)
        if isinstance(name, ir.DictRef):
            return self._twin(name)
        if name.startswith("dt."):
            self._modules.add("datetime as dt")
        elif name in _BUILTINS and name in self._own_names:
            self._modules.add("builtins")
            return f"builtins.{name}"
        elif name in _LIBRARIES or (
            name not in _BUILTINS and hasattr(clientsmith_runtime, name)
        ):
            module = _LIBRARIES.get(name, f"{self._root}_runtime")
            # A schema keeps its name even if it is Field or Any; the import gives way.
            is_taken = name in self._own_names
            self.add_import(module, f"{name} as _{name}" if is_taken else name)
            return f"_{name}" if is_taken else name
        return name

    def _model(self, location: str) -> str:
        if self._among is None:
            # Not `from ... import models`: that closes an import cycle, and mypy then
            # cannot tell the types of a group's endpoints.
            own = self.definitions[location].name
            self.add_import(f"{self._root}models", own)
            return own
        model = written(location, self.definitions)
        if self._among == "models":
            return model.name
        is_a_twins_name = model.name.endswith(("Dict", "DictBase")) and (
            model.name.rpartition("Dict")[0] in self._twin_names
        )
        member = _imported_as(model.name, is_a_twins_name)
        self.add_import(f"{self._root}models.{model.module}", member)
        return member.rpartition(" ")[2]

    def _twin(self, twin: ir.DictRef) -> str:
        model, module = self.definitions[twin.location], f"{self._root}dicts"
        if self._among:
            model = written(twin.location, self.definitions)
            module += f".{model.module}"
        name = dict_name(model, twin.is_base)
        if self._among == "dicts":
            return name
        member = _imported_as(name, name in self._twin_names)
        self.add_checkers_import(module, member)
        return member.rpartition(" ")[2]

    def annotation(self, slot: ir.Type | Slot) -> str:
        """Return a type's annotation, and record the imports that it needs."""
        slot = slot if isinstance(slot, Slot) else Slot(slot)
        return self._declarations.text(slot, self.name, python.quote)

    def literal(self, value: Any) -> python.Code:
        """Return the code for a value, and record the imports that it needs."""
        return python.literal(value, self.name)

    def imports(self) -> str:
        """The import statements for all that has been written so far."""
        for_checkers = self._checkers_block()
        standard = [f"import {module}" for module in sorted(self._modules)]
        blocks: list[list[str]] = [standard, [], []]
        for module in sorted(self._imports, key=module_order):
            block = 2 if module.startswith(".") else int(module == "pydantic")
            blocks[block].append(import_lines(module, self._imports[module]))
        return "\n\n".join("\n".join(b) for b in (*blocks, for_checkers) if b)

    def _checkers_block(self) -> list[str]:
        if not self._for_checkers:
            return []
        lines = [f"if {self.name('TYPE_CHECKING')}:"] + [
            import_lines(module, self._for_checkers[module], 1)
            for module in sorted(self._for_checkers, key=module_order)
        ]
        if self._among:
            return lines
        # The runtime evaluates an endpoint's annotations, but needs no twin for that.
        members = sorted(set().union(*self._for_checkers.values()))
        stand_ins = (
            f"{m.rpartition(' ')[2]} = {self.name('JsonObject')}" for m in members
        )
        return [*lines, "else:", *(python.statement(each, 1) for each in stand_ins)]


def _imported_as(name: str, is_taken: bool) -> str:
    return f"{name} as {name}_" if is_taken else name
