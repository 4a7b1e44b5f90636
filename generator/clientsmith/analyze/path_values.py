"""Which characters of a path parameter's value go unescaped."""

import re
from collections.abc import Iterable
from typing import Any, Literal

# These are the ways in which templates and routers write "several segments", such as
# {name=shelves/*}, {*path}, {path*}, {path:path} and {path:.+}.
_GREEDY_NAME = re.compile(
    r"\*.+|[^:=]+(\*|\.\.\.|=.*(/|\*\*).*|: ?(path|\.[*+]))|path:.+"
)
_RESOURCE_NAME = ("name", "parent", "resource")
# A description has a format such as "shelves/{shelf}", which is not the end of a URL.
_RESOURCE_FORMAT = re.compile(r"(?<![\w/.-])[a-z]\w*s/[{*\[/]")
_VERSION = re.compile(r"/v\d\w*/$")
_VERB = re.compile(r":[\w.-]+($|[?#])")
_ESCAPE_OR_CLASS = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]")
_INNERMOST_GROUP = re.compile(r"\((\?(?:<?[=!]|P?<\w+>|[a-z-]*:?))?([^()]*)\)")
_OPTIONAL_SLASH = re.compile(r"/(?:[?*]|\{0?,|\{0\})")


def kept_in_path(
    parameter: dict[str, Any], pattern: object, path: str, paths: Iterable[str]
) -> Literal["slashes", "reserved"] | None:
    """Return what the spec says, or its form shows, that a value must keep.

    `path` is the parameter's own, and `paths` are all those of the spec.
    """
    name = parameter["name"]
    flags = ("allowReserved", "x-ms-skip-url-encoding", "x-reservedExpansion")
    if name.startswith("+") or any(parameter.get(flag) is True for flag in flags):
        return "reserved"
    if parameter.get("allowReserved") is False:
        return None
    is_path = (
        _GREEDY_NAME.fullmatch(name)
        or (isinstance(pattern, str) and _demands_slashes(pattern))
        or _stands_for_a_resource(parameter, path, paths)
    )
    return "slashes" if is_path else None


def _stands_for_a_resource(
    parameter: dict[str, Any], path: str, paths: Iterable[str]
) -> bool:
    """Return whether the placeholder stands where a path would name its collections."""
    name, description = parameter["name"], parameter.get("description", "")
    before, placeholder, after = path.partition(f"{{{name}}}")
    if before == "/" and after.startswith("/providers/"):
        return True
    has_format = bool(_RESOURCE_FORMAT.search(description))
    if not _VERSION.search(before):
        # After a collection, such as /shelves/, comes only the id of one of its members.
        segment = before.rstrip("/").rpartition("/")[2]
        return (
            name in _RESOURCE_NAME and has_format and f"{segment}/" not in description
        )
    if name in _RESOURCE_NAME or has_format or "resource name" in description.lower():
        return True
    # A verb in one path, as in /v1/{topic}:publish, speaks for /v1/{topic} as well.
    return any(_VERB.search(p) for p in paths if p.startswith(before + placeholder))


def _demands_slashes(pattern: str) -> bool:
    """Return whether all that a regular expression matches is a path of several segments."""
    text = _ESCAPE_OR_CLASS.sub(_simplify_atom, pattern)
    count = 1
    while count:
        text, count = _INNERMOST_GROUP.subn(_simplify_group, text)
    # With a colon before its first slash, it is a URL or a URN, which is one value.
    return _has_slash(text) and not re.search(r"(^|\|)[^/|]*:", text)


def _simplify_atom(match: re.Match[str]) -> str:
    character = match[0].strip("[]\\")
    return character if character in ("/", ":") else "x"


def _simplify_group(match: re.Match[str]) -> str:
    """Return the slash that a group must match, after the colon that it may have first."""
    if (match[1] or "").endswith(("=", "!")):  # A lookaround matches no text.
        return "x"
    colon = ":" if ":" in match[2].partition("/")[0] else ""
    return colon + ("/" if _has_slash(match[2]) else "x")


def _has_slash(text: str) -> bool:
    return all("/" in choice for choice in _OPTIONAL_SLASH.sub("", text).split("|"))
