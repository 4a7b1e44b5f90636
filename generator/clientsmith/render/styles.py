"""The pagination styles in an endpoint's module."""

from collections.abc import Mapping
from typing import Any

from clientsmith.render.python import Code, call, literal
from clientsmith.render.scope import Scope
from clientsmith_runtime import ConfigError
from clientsmith_runtime.paging.style_data import style_data, style_from
from clientsmith_runtime.paging.styles import BuiltIn

# These fields give a checkpoint's position its meaning.
_PLACING = ("style", "items", "param", "first", "cursor", "id", "url", "rel")
_BACKWARDS = ("previous", "previous_param")


def style_code(style: BuiltIn, scope: Scope) -> Code:
    """Return the call that builds a style."""
    given = {k: literal(v) for k, v in style_data(style).items() if k != "style"}
    if otherwise := getattr(style, "otherwise", None):
        given["otherwise"] = style_code(otherwise, scope)
    return call(f"{scope.name('paging')}.{type(style).__name__}", **given)


def earlier_style_code(
    earlier: Mapping[str, Any] | None, style: BuiltIn, scope: Scope
) -> Code | None:
    """Return the call for an earlier style, unless `style` can resume its checkpoints."""
    if earlier is None or _can_resume(earlier, style_data(style)):
        return None
    try:
        return style_code(style_from(earlier), scope)
    except ConfigError:
        # A merge or an edit has spoiled it. The pager will refuse its checkpoints.
        return None


def _can_resume(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    keys = _PLACING + (_BACKWARDS if old.keys() & _BACKWARDS else ())
    if any(old.get(key) != new.get(key) for key in keys):
        return False
    fallback = old.get("otherwise")
    return not fallback or _can_resume(fallback, new.get("otherwise", {}))
