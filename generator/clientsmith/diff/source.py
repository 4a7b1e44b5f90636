"""The expressions of one generated module. It is parsed, and never run."""

import ast
from collections.abc import Collection, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any, TypeVar

from clientsmith.diff.surface import NONE, Option, Type

Node = TypeVar("Node", bound=ast.AST)

_LIBRARIES = ("typing", "pydantic", "collections.abc", "uuid", "_runtime")
_CONTAINERS: dict[str, Option] = {
    **dict.fromkeys(
        ("list", "Sequence", "SequenceOrSet", "ListLike"), Option("list", "")
    ),
    **dict.fromkeys(("dict", "Mapping"), Option("dict", "")),
}
# The plain forms that an argument also takes follow from the type beside them.
_OTHER_FORMS = ("JsonObject", "IsoText", "Timedelta", "AnyKeys", "RawBody")
_NOT_LIMITS = ("alias", "deprecated")


class Source:
    """A parsed module, which reads names and types from its expressions."""

    def __init__(
        self, text: str | bytes, models: Collection[str], renamed: Mapping[str, str]
    ) -> None:
        """`renamed` has the names to read in place of some models' own."""
        self.statements = ast.parse(text).body
        self._models = models
        self._dicts = {
            each.asname or each.name
            for statement in self.statements
            if isinstance(statement, ast.If)
            for inner in statement.body
            if isinstance(inner, ast.ImportFrom) and inner.module == "dicts"
            for each in inner.names
        }
        self._imported = {
            each.asname or each.name: each.name
            for statement in self.statements
            if isinstance(statement, ast.ImportFrom) and statement.module in _LIBRARIES
            for each in statement.names
        }
        for statement in self.statements if renamed else ():
            for node in ast.walk(statement):
                if isinstance(node, ast.ClassDef):
                    node.name = renamed.get(node.name, node.name)
                elif isinstance(node, ast.Name) and node.id not in self._imported:
                    node.id = renamed.get(node.id, node.id)

    def name(self, node: ast.expr) -> str:
        """What `node` names, calls or subscripts, by its library's name for it."""
        if isinstance(node, ast.Subscript):
            return self.name(node.value)
        if isinstance(node, ast.Call):
            return self.name(node.func)
        if isinstance(node, ast.Name):
            return self._imported.get(node.id, node.id)
        return node.attr if isinstance(node, ast.Attribute) else ""

    def code(self, node: ast.expr) -> str:
        """Return `node` as text, with the libraries' names in place of import aliases."""
        copy = deepcopy(node)
        for part in ast.walk(copy):
            if isinstance(part, ast.Name):
                part.id = self.name(part)
        return ast.unparse(copy)

    def is_model(self, node: ast.expr) -> bool:
        """Return whether `node` is the name of one of the client's models."""
        return (
            isinstance(node, ast.Name)
            and node.id in self._models
            and node.id not in self._imported
        )

    def type(self, node: ast.expr | None) -> Type:
        """Return the type that an annotation spells, which is empty for no annotation."""
        if node is None:
            return ()
        members = []
        while isinstance(node, ast.BinOp):  # a union may have a thousand members
            members.append(node.right)
            node = node.left
        found = (o for member in (node, *members[::-1]) for o in self._member(member))
        return tuple(dict.fromkeys(found))

    def _member(self, node: ast.expr) -> Type:
        name = self.name(node)
        if isinstance(node, ast.Constant) and node.value is None:
            return (NONE,)
        if self.is_model(node):
            return (Option("named", ast.unparse(node)),)
        if name in _OTHER_FORMS or name in self._dicts:
            return ()
        if not isinstance(node, ast.Subscript):
            return (Option("plain", name or ast.unparse(node)),)
        parts = subscripts(node)
        if name == "Literal":
            values = map(ast.literal_eval, parts)
            return tuple(
                NONE if value is None else Option("constant", repr(value))
                for value in values
            )
        if name in _CONTAINERS:
            return (replace(_CONTAINERS[name], item=self.type(parts[-1])),)
        facts = self.field_facts(node).items()
        limits = tuple(sorted(fact for fact in facts if fact[0] not in _NOT_LIMITS))
        return tuple(
            replace(option, limits=limits) if limits and option != NONE else option
            for option in self.type(parts[0])
        )

    def marker(self, node: ast.expr, name: str) -> ast.Call | None:
        """The call of `name` in an `Annotated[...]`."""
        calls = (part for part in subscripts(node)[1:] if isinstance(part, ast.Call))
        return next((call for call in calls if self.name(call) == name), None)

    def field_facts(self, node: ast.expr) -> dict[str, Any]:
        """Return the keyword arguments of the `Field` in an `Annotated[...]`."""
        call = self.marker(node, "Field")
        return self.data(call)[1] if call else {}

    def data(self, node: ast.expr) -> tuple[list[Any], dict[str, Any]]:
        """The arguments of a call that has only literals."""
        call = expect(node, ast.Call)
        named = {key: ast.literal_eval(value) for key, value in keywords(call).items()}
        return [*map(ast.literal_eval, call.args)], named


def expect(node: ast.AST | None, kind: type[Node]) -> Node:
    """Return `node`, or raise ValueError if it is not of the expected class."""
    if not isinstance(node, kind):
        place = f"line {node.lineno}" if isinstance(node, ast.expr) else "a definition"
        raise ValueError(f"{place} is not as it was generated")
    return node


def subscripts(node: ast.expr) -> list[ast.expr]:
    """Return what stands between the square brackets of `node`, if it has any."""
    if not isinstance(node, ast.Subscript):
        return []
    return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]


def keywords(call: ast.Call) -> dict[str, ast.expr]:
    """Return a call's keyword arguments, by name."""
    return {each.arg: each.value for each in call.keywords if each.arg}


def entries(node: ast.expr | None) -> dict[str, ast.expr]:
    """Return the values of a dict display, by their keys as text."""
    if node is None:
        return {}
    table = expect(node, ast.Dict)
    keys = (str(expect(key, ast.Constant).value) for key in table.keys)
    return dict(zip(keys, table.values, strict=True))


def assigned(statements: list[ast.stmt]) -> dict[str, ast.expr]:
    """Return the value that the statements assign to each name."""
    found = {}
    for each in statements:
        if isinstance(each, ast.Assign):
            found[ast.unparse(each.targets[0])] = each.value
        elif isinstance(each, ast.AnnAssign) and each.value:
            found[ast.unparse(each.target)] = each.value
    return found


def literal(node: ast.expr | None) -> Any:
    """Return the value of a literal, or None for no node."""
    return None if node is None else ast.literal_eval(node)
