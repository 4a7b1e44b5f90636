"""What the code imports is declared, by Clientsmith and by its clients."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from clientsmith.render.guide import REQUIREMENTS

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
# pydantic pins pydantic_core to one version.
OWN = {"clientsmith", "clientsmith_runtime", "clientsmith_templates", "pydantic_core"}


def imported_at_the_top(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


def normalized(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


@pytest.mark.parametrize(
    ("folder", "requirements"),
    [
        ("generator", PROJECT["dependencies"]),
        ("runtime", PROJECT["dependencies"]),
        ("runtime", REQUIREMENTS),
        ("samples/bookshop", REQUIREMENTS),
    ],
)
def test_each_import_is_declared(folder, requirements):
    modules = {name.partition(".")[0] for name in imported_at_the_top(folder)}
    owners = packages_distributions()
    needed = {normalized(owners[m][0]) for m in modules - sys.stdlib_module_names - OWN}
    assert needed <= set(map(normalized, requirements))
