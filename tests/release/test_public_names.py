"""The public surface changes only on purpose, and never loses what a release had."""

import inspect
from pathlib import Path

import pytest

from tests.support.releases import python

pytestmark = pytest.mark.slow

SCRIPT = Path(__file__).with_name("surface.py")
SNAPSHOT = Path(__file__).with_name("public_names.txt")


def signatures(listing):
    """Each name's parameters, or None if it is not called."""
    found = {}
    for line in listing.splitlines():
        name, bracket, rest = line.partition("(")
        function = eval(f"lambda {rest[:-1]}: None") if bracket else None
        found[name] = function and list(inspect.signature(function).parameters.values())
    return found


def takes_the_same_calls(old, new):
    by_name = {each.name: each for each in new}
    for index, each in enumerate(old):
        now = by_name.get(each.name)
        if now is None or (now.default is now.empty and each.default is not each.empty):
            return False
        if each.kind is not each.KEYWORD_ONLY and now.kind is not each.kind:
            return False
        if each.kind <= each.POSITIONAL_OR_KEYWORD and new.index(now) != index:
            return False
    added = by_name.keys() - {each.name for each in old}
    return all(by_name[name].default is ... for name in added)


def breaks(released, current):
    old, new = signatures(released), signatures(current)
    return [
        name
        for name, parameters in old.items()
        if name not in new
        or (parameters is not None and new[name] is None)
        or (parameters is not None and not takes_the_same_calls(parameters, new[name]))
    ]


def test_the_snapshot_is_current():
    listed = SNAPSHOT.read_text(encoding="utf-8").splitlines()
    assert python(SCRIPT).splitlines() == listed, "if this is meant: make snapshot"


def test_nothing_that_was_released_is_gone(release):
    assert breaks(release.python(SCRIPT), SNAPSHOT.read_text(encoding="utf-8")) == []


@pytest.mark.parametrize(
    ("current", "is_broken"),
    [
        ("f(a, b=..., d=..., *, c=...)", False),
        ("f(a=..., b=..., c=...)", False),
        ("g(a, b=..., *, c=...)", True),
        ("f", True),
        ("f(a, d=..., b=..., *, c=...)", True),
        ("f(a, *, b=..., c=...)", True),
        ("f(a, b, *, c=...)", True),
        ("f(a, b=...)", True),
        ("f(a, b=..., *, c=..., d)", True),
    ],
)
def test_what_counts_as_a_break(current, is_broken):
    assert bool(breaks("f(a, b=..., *, c=...)", current)) == is_broken
