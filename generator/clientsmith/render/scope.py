"""The names that one generated module uses, and the imports that they need."""

from collections.abc import Collection
from typing import Any

import clientsmith_runtime
from clientsmith import ir
from clientsmith.models.declarations import Declarations, Slot
from clientsmith.models.modules import written
from clientsmith.render import python
from clientsmith.render.imports import import_lines, module_order

_LIBRARIES = {
    **dict.fromkeys(("Mapping", "Sequence"), "collections.abc"),
    **dict.fromkeys(
        ("TYPE_CHECKING", "Annotated", "Any", "ClassVar", "Literal", "TypeAlias"),
        "typing",
    ),
    **dict.fromkeys(("Self", "Unpack"), "typing"),
    "Field": "pydantic",
}
_BUILTINS = ("bool", "bytes", "dict", "float", "int", "list", "str")


class Scope:
    """`depth` is how many packages below the client's own the module lies."""

    def __init__(
        self,
        api: ir.Api,
        declarations: Declarations,
        depth: int,
        own_names: Collection[str] = (),
        *,
        among_models: bool = False,
    ) -> None:
        self.api, self._declarations = api, declarations
        self._root, self._own_names = "." * (depth + 1), own_names
        self._among_models = among_models
        self._modules: set[str] = set()
        self._imports: dict[str, set[str]] = {}

    def add_import(self, module: str, name: str) -> None:
        """Record that the module needs `from module import name`."""
        self._imports.setdefault(module, set()).add(name)

    def name(self, name: str | ir.Ref) -> str:
        """How to write a model, or a name from a library or the runtime."""
        if isinstance(name, ir.Ref):
            if self._among_models:
                return written(name.location, self.api.definitions).name
            # Not `from ... import models`: that closes an import cycle, and mypy then
            # cannot tell the types of a group's endpoints.
            own = self.api.definitions[name.location].name
            self.add_import(f"{self._root}models", own)
            return own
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

    def annotation(self, slot: ir.Type | Slot) -> str:
        """Return a type's annotation, and record the imports that it needs."""
        slot = slot if isinstance(slot, Slot) else Slot(slot)
        return self._declarations.text(slot, self.name, python.quote)

    def literal(self, value: Any) -> python.Code:
        """Return the code for a value, and record the imports that it needs."""
        return python.literal(value, self.name)

    def imports(self) -> str:
        """The import statements for all that has been written so far."""
        standard = [f"import {module}" for module in sorted(self._modules)]
        blocks: list[list[str]] = [standard, [], []]
        for module in sorted(self._imports, key=module_order):
            block = 2 if module.startswith(".") else int(module == "pydantic")
            blocks[block].append(import_lines(module, self._imports[module]))
        return "\n\n".join("\n".join(block) for block in blocks if block)
