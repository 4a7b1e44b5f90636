"""The bytes of a JSON or YAML file as plain JSON data."""

import json
import re
from dataclasses import dataclass
from itertools import chain
from typing import Any

import yaml

from clientsmith.diagnostics import InputError
from clientsmith.spec import flaws, limits
from clientsmith.spec.grammar import HOLDS_OPERATIONS, Kind, kind_at
from clientsmith.spec.pointers import Json, child
from clientsmith.spec.trail import Trail
from clientsmith.spec.yaml_values import Pairs, finite_float, read_yaml

_JSON_START = re.compile(r'\s*(\{\s*["/]|\[|//|/\*)')
_MARKUP_START = re.compile(r"\s*<[!?a-zA-Z]")
_NO_BREAK_SPACE = re.compile(rb"(?m)^ *(-|[\w-]+:)?\xc2\xa0")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def parse(content: bytes, name: str, trail: Trail, prefix: str = "") -> Any:
    """Parse one file. `name` is for errors; `prefix` starts its warnings' pointers."""
    try:
        data, is_plain = _read(content, name)
    except RecursionError:
        raise _too_deep(name) from None
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(
            f"{name}, line {line}: this is not Unicode text. Save the file as UTF-8."
        ) from None
    except yaml.YAMLError as error:
        raise _yaml_error(error, content, name) from None
    except ValueError:
        raise InputError(f"{name}: a number is too long to read. Quote it.") from None
    return data if is_plain else _Tree(name, trail, prefix).plain(data, ())


def _read(content: bytes, name: str) -> tuple[Any, bool]:
    """Return the values, and whether `_Tree` would find nothing to change in them."""
    try:
        data = json.loads(
            content,
            object_pairs_hook=_object,
            parse_float=finite_float,
            parse_constant=str,
        )
        return data, not _may_hold_surrogates(content) and _is_sound(data)
    except json.JSONDecodeError as error:
        if _MARKUP_START.match(error.doc):
            raise InputError(
                f"{name} is an HTML or XML page, not an OpenAPI document. Use the raw"
                " JSON or YAML file; if it is behind a login, pass --header."
            ) from None
        # YAML would accept some broken JSON, and read it as something else.
        if _JSON_START.match(error.doc):
            raise InputError(
                f"{name}, line {error.lineno}, column {error.colno}: {error.msg}."
                " Correct the JSON there."
            ) from None
    return read_yaml(content, _object), False


def _may_hold_surrogates(content: bytes) -> bool:
    """In UTF-8, one is an escape or starts with the byte ED."""
    is_utf8 = json.detect_encoding(content).startswith("utf-8")
    return not is_utf8 or any(each in content for each in (rb"\ud", rb"\uD", b"\xed"))


def _is_sound(data: Any) -> bool:
    """Return whether parsed JSON has no repeated key, and is not too deep."""
    level = [[data]]
    for _ in range(limits.MAX_DEPTH):
        values = chain(*(v.values() if isinstance(v, dict) else v for v in level))
        level = [value for value in values if type(value) in (dict, list, _Repeated)]
        if not level or _Repeated in map(type, level):
            break
    return not level


def _yaml_error(error: yaml.YAMLError, content: bytes, name: str) -> InputError:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        mark = error.problem_mark
        place = f"line {mark.line + 1}, column {mark.column + 1}"
        problem = str(error.problem)
        if error.context and error.context_mark:
            problem += f" {error.context} from line {error.context_mark.line + 1}"
    else:
        line = content[: getattr(error, "position", 0)].count(b"\n") + 1
        place = f"line {line}" if hasattr(error, "position") else "in quoted text"
        problem = str(error).splitlines()[0]
    remedy = "Correct the YAML there."
    if _is_at_reserved_character(error, content):
        remedy = (
            "Indent with spaces, not tabs, and quote text that starts with @, % or `."
        )
    elif _NO_BREAK_SPACE.search(content):
        remedy = (
            "The file has no-break spaces where YAML needs plain ones; retype them."
        )
    return InputError(f"{name}, {place}: {problem}. {remedy}")


def _is_at_reserved_character(error: yaml.YAMLError, content: bytes) -> bool:
    """Return whether the scanner stopped at a character that cannot start a value."""
    if not isinstance(error, yaml.scanner.ScannerError) or not error.problem_mark:
        return False
    mark = error.problem_mark
    lines = content.decode(json.detect_encoding(content), "replace").splitlines()
    line = lines[mark.line] if mark.line < len(lines) else ""
    return line.startswith(tuple("\t@`%|>"), mark.column)


def _too_deep(place: str) -> InputError:
    return InputError(
        f"{place}: nested over the limit of {limits.MAX_DEPTH} levels."
        " Move the inner parts to components and use $ref."
    )


@dataclass
class _Repeated:
    """The values of a key that one object has several times."""

    values: list[Any]


def _object(pairs: Pairs) -> Json:
    members = dict(pairs)
    if len(members) == len(pairs):
        return members
    grouped: dict[str, list[Any]] = {}
    for key, value in pairs:
        repeats = value.values if isinstance(value, _Repeated) else [value]
        grouped.setdefault(key, []).extend(repeats)
    return {
        key: _Repeated(values) if len(values) > 1 else values[0]
        for key, values in grouped.items()
    }


def _unicode(text: str) -> str:
    """JSON can escape half of a surrogate pair, which no file can be written with."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


@dataclass
class _Tree:
    """Makes parsed values a tree: nothing shared, repeated or too deep."""

    name: str
    trail: Trail
    prefix: str

    def plain(self, node: Any, keys: tuple[str, ...]) -> Any:
        if isinstance(node, _Repeated):
            return self.plain(self._settle(node.values, keys), keys)
        if not isinstance(node, dict | list):
            return _unicode(node) if isinstance(node, str) else node
        if len(keys) >= limits.MAX_DEPTH:
            raise _too_deep(f"{self.name}, below {child('#', *keys[:6])}")
        if isinstance(node, list):
            return [self.plain(item, (*keys, str(i))) for i, item in enumerate(node)]
        return {
            _unicode(key): (
                _unicode(value)
                if type(value) is str
                else self.plain(value, (*keys, key))
            )
            for key, value in node.items()
        }

    def _settle(self, values: list[Any], keys: tuple[str, ...]) -> Any:
        """The last value wins, as in other tools, unless that loses an operation."""
        pointer = child("#", *keys)
        kind = self._kind(keys)
        objects = [value for value in values if isinstance(value, dict)]
        if kind in HOLDS_OPERATIONS and objects:
            outcome = "its values are merged"
            settled = _object([pair for each in objects for pair in each.items()])
        elif kind is Kind.OPERATION and any(each != values[-1] for each in objects):
            raise InputError(
                f"{self.name}, at {pointer}: this operation is defined twice,"
                " differently. Merge the two, or give one its own path or method."
            )
        else:
            outcome, settled = "the last value is used", values[-1]
        message = f"The key {keys[-1]!r} is repeated; {outcome}."
        self.trail.warn(flaws.DUPLICATE_KEY, self.prefix + pointer, message)
        return settled

    def _kind(self, keys: tuple[str, ...]) -> Kind | None:
        # A referenced file may also hold just the paths, or one path item.
        part = Kind.PATHS if keys[0].startswith("/") else Kind.PATH_ITEM
        return kind_at(keys) or kind_at(keys, part)
