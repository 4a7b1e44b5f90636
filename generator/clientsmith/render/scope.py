"""The names that one generated module uses, and the imports that they need."""

from collections.abc import Collection
from typing import Any

import clientsmith_runtime
from clientsmith import ir
from clientsmith.models.declarations import Declarations, Slot
from clientsmith.models.modules import written
from clientsmith.render import python

_LIBRARIES = {
    **dict.fromkeys(("Mapping", "Sequence"), "collections.abc"),
    **dict.fromkeys(
        ("TYPE_CHECKING", "Annotated", "Any", "Literal", "TypeAlias"), "typing"
    ),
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
        slot = slot if isinstance(slot, Slot) else Slot(slot)
        return self._declarations.text(slot, self.name, python.quote)

    def literal(self, value: Any) -> python.Code:
        return python.literal(value, self.name)

    def imports(self) -> str:
        """The import statements for all that has been written so far."""
        blocks: list[list[str]] = [
            [f"import {m}" for m in sorted(self._modules)],
            [],
            [],
        ]
        for module in sorted(
            self._imports, key=lambda m: (len(m.lstrip(".")) - len(m), m)
        ):
            block = 2 if module.startswith(".") else int(module == "pydantic")
            blocks[block].append(import_line(module, self._imports[module]))
        return "\n\n".join("\n".join(block) for block in blocks if block)


def import_line(
    module: str, names: Collection[str], depth: int = 0, reexport: bool = False
) -> str:
    # Constants, classes, then functions, as isort has them.
    ordered = sorted(
        names, key=lambda n: (not n.isupper(), not n[0].isupper(), n.lower(), n)
    )
    ordered = [f"{name} as {name}" for name in ordered] if reexport else ordered
    line = f"from {module} import {', '.join(ordered)}"
    margin = python.INDENT * depth
    if len((margin + line).encode()) <= python.WIDTH or not line.isascii():
        return python.statement(line, depth)
    inner = [f"{margin}{python.INDENT}{name}," for name in ordered]
    return "\n".join([f"{margin}from {module} import (", *inner, f"{margin})"])
