"""Import statements and `__all__`, in the order that ruff's isort rules want."""

import re
from collections.abc import Iterable
from functools import lru_cache

from clientsmith.render import python


@lru_cache(maxsize=4096)
def _natural(text: str) -> str:
    """V2 comes before V10. A number with a leading zero compares digit by digit."""
    return re.sub(r"\d+", lambda n: n[0] if n[0][0] == "0" else f"1{n[0]:0>80}", text)


def _case(name: str) -> int:
    """Constants, classes, then functions."""
    return 0 if name.isupper() and len(name) > 1 else 1 if name[0].isupper() else 2


def module_order(module: str) -> tuple[int, str]:
    """Return the sort key of an imported module."""
    return len(module.lstrip(".")) - len(module), _natural(module)


def exports(names: Iterable[str]) -> list[str]:
    """Return names in the order that `__all__` lists them."""
    return sorted(names, key=lambda name: (_case(name), _natural(name)))


@lru_cache(maxsize=4096)
def _member_order(member: str) -> tuple[int, str, str]:
    name = member.partition(" ")[0]
    return _case(name), _natural(name.lower()), _natural(member)


def import_lines(module: str, members: Iterable[str], depth: int = 0) -> str:
    """A member of the form "name as other" gets a statement of its own."""
    ordered = sorted(members, key=_member_order)
    statements = [[member] for member in ordered if " " in member]
    if plain := [member for member in ordered if " " not in member]:
        statements.append(plain)
    statements.sort(key=lambda each: _member_order(each[0]))
    return "\n".join(_statement(module, each, depth) for each in statements)


def _statement(module: str, members: list[str], depth: int) -> str:
    line = f"from {module} import {', '.join(members)}"
    margin = python.INDENT * depth
    if len(margin + line) <= python.WIDTH or not line.isascii():
        return python.statement(line, depth)
    inner = [f"{margin}{python.INDENT}{member}," for member in members]
    return "\n".join([f"{margin}from {module} import (", *inner, f"{margin})"])
