"""Rules for the source that ruff alone cannot check."""

import ast
import importlib
import inspect
import re
from pathlib import Path

import pytest

from clientsmith_runtime import AsyncClient, Client, Options

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PACKAGES = [ROOT / "runtime/clientsmith_runtime", ROOT / "generator/clientsmith"]
FILES = sorted(path for package in PACKAGES for path in package.rglob("*.py"))
# These implement an interface that is documented in the runtime's tooling.py.
DOCUMENTED_ELSEWHERE = ("Tooling", "LegacyTooling")
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def parse(path):
    return ast.parse(path.read_text(encoding="utf-8"))


def module_of(path):
    name = ".".join(path.relative_to(ROOT).with_suffix("").parts[1:])
    return importlib.import_module(name.removesuffix(".__init__"))


def test_the_runtimes_top_folder_stays_small():
    assert len([path for path in PACKAGES[0].iterdir() if path.is_file()]) <= 12


def test_no_module_imports_anothers_private_name():
    imported = [
        f"{path.name}: {alias.name}"
        for path in FILES
        for node in ast.walk(parse(path))
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if is_private(alias.name)
    ]
    assert imported == []


def names_defined_in(tree):
    for node in ast.walk(tree):
        if isinstance(node, DEFINITIONS):
            yield node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self":
            yield node.attr


def test_each_exemption_from_ruffs_rule_is_for_a_name_of_its_own_module():
    foreign = []
    for path in FILES:
        lines = path.read_text(encoding="utf-8").splitlines()
        exempt = [line for line in lines if "noqa: SLF001" in line]
        used = {name for line in exempt for name in re.findall(r"\.(_\w+)", line)}
        foreign += [
            (path.name, name) for name in used - set(names_defined_in(parse(path)))
        ]
    assert foreign == []


def undocumented(body, owner):
    """Public definitions that have no docstring, and inherit none."""
    for node in body:
        if isinstance(node, ast.If):
            yield from undocumented(node.body, owner)
        if not isinstance(node, DEFINITIONS) or node.name in DOCUMENTED_ELSEWHERE:
            continue
        is_overload = "overload" in map(ast.unparse, node.decorator_list)
        is_public = not node.name.startswith("_") and not is_overload
        is_method = inspect.isclass(owner)
        if is_public and not ast.get_docstring(node):
            bases = owner.__mro__ if is_method else ()
            if not any(
                vars(base).get(node.name).__doc__
                for base in bases
                if node.name in vars(base)
            ):
                yield f"{owner.__name__}.{node.name}"
        if isinstance(node, ast.ClassDef) and is_offered(getattr(owner, node.name)):
            yield from undocumented(node.body, getattr(owner, node.name))


def is_offered(cls):
    """A private class's methods count if a public class inherits them."""
    return not is_private(cls.__name__) or any(map(is_offered, cls.__subclasses__()))


def test_every_public_name_has_a_docstring():
    missing = []
    for path in FILES:
        tree = parse(path)
        missing += [] if ast.get_docstring(tree) else [str(path)]
        if path.name != "__main__.py":
            missing += undocumented(tree.body, module_of(path))
    assert missing == []


@pytest.mark.parametrize("client", [Client, AsyncClient])
def test_a_clients_docstring_lists_every_option(client):
    arguments = inspect.getdoc(client.__init__).partition("Raises:")[0]
    assert re.findall(r"(?m)^    (\w+): ", arguments) == list(Options.__annotations__)
