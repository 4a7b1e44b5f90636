"""Python source in black's layout, with any text kept as text.

black is slow, so statements are laid out here, and it gets only those that are too long
and have no simple way to be broken.
"""

from __future__ import annotations

import dataclasses
import math
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from typing import Any

from clientsmith.render.long_lines import broken

WIDTH = 88
INDENT = "    "
_BULLET = re.compile(r"^([-*+]|\d+[.)]) +")
_ASSIGNMENT = re.compile(r"( *\w+ =) ([\w.]+)")


def _escaped(text: str) -> str:
    """Backslashes doubled, and what cannot be seen spelled out."""
    text = text.replace("\\", "\\\\")
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def quote(text: str) -> str:
    """Return a string literal for `text`, with the quotes that black would choose."""
    mark = "'" if text.count('"') > text.count("'") else '"'
    return mark + _escaped(text).replace(mark, f"\\{mark}") + mark


def wrapped(text: str, width: int, hang: str = "") -> list[str]:
    """The lines of `text`, with long ones broken at spaces."""
    lines: list[str] = []
    for line in text.strip().expandtabs(4).splitlines():
        # The plain space is the only one that is printable.
        line = (line if line.isprintable() else re.sub(r"\s", " ", line)).rstrip()
        start = hang if lines and line else ""
        if len(start + line) <= width:
            lines.append(start + line)
        else:
            margin = line[: min(len(line) - len(line.lstrip()), width // 2)]
            # A bullet that ended a line would no longer start an item of a list.
            line = _BULLET.sub(lambda m: m[0].replace(" ", "\xa0"), line.lstrip())
            parts = _filled(line, width, start + margin, hang + margin)
            lines += [part.replace("\xa0", " ") for part in parts]
    return lines


def _filled(words: str, width: int, margin: str, hang: str) -> Iterator[str]:
    """Yield the lines that `textwrap` would, without its cost for each word."""
    while words:
        room = max(width - len(margin), 0)
        end = len(words) if len(words) <= room else words.rfind(" ", 0, room + 1)
        line = words[:end].rstrip(" ") if end > 0 else words.partition(" ")[0]
        yield margin + line
        words, margin = words[len(line) :].lstrip(" "), hang


@lru_cache(maxsize=4096)
def docstring(text: str, depth: int = 0) -> str:
    """`text` as a docstring, each line indented."""
    margin = INDENT * depth
    first, _, rest = text.strip().partition("\n")
    # The opening quotes take room on the first line.
    lines = wrapped(f"...{first.strip()}", WIDTH - len(margin))
    lines[0] = lines[0][3:]
    lines += wrapped(f".\n{rest}", WIDTH - len(margin))[1:]
    head, *others = (_escaped(line).replace('"""', r"\"\"\"") for line in lines)
    head = f" {head}" if head.startswith('"') else head
    if not others:  # black keeps the closing quotes here even if they overhang
        gap = " " if head.endswith('"') else ""
        return f'{margin}"""{head}{gap}"""'
    body = textwrap.indent(textwrap.dedent("\n".join(others)), margin)
    return "\n".join(filter(None, [f'{margin}"""{head}', body, f'{margin}"""']))


@dataclass(frozen=True)
class Brackets:
    """Items between brackets: on one line if they fit, else one to a line."""

    opening: str
    items: tuple[Code, ...]
    closing: str

    def flat(self) -> str:
        """Return the code on one line, however long."""
        items = (item if isinstance(item, str) else item.flat() for item in self.items)
        return self.opening + ", ".join(items) + self.closing

    def lines(self, margin: str, end: str = "") -> list[str]:
        """Return the code's lines, indented by `margin` and followed by `end`."""
        line = margin + self.flat() + end
        if not self.items or _fits(line):
            return [line]
        inner = margin + INDENT
        lines = [margin + self.opening]
        for item in self.items:
            lines += (
                [f"{inner}{item},"] if isinstance(item, str) else item.lines(inner, ",")
            )
        return [*lines, margin + self.closing + end]


Code = str | Brackets


def brackets(opening: str, items: Iterable[Code], closing: str) -> Brackets:
    """Return `items` between an opening and a closing text."""
    return Brackets(opening, tuple(items), closing)


def prefixed(prefix: str, code: Code) -> Code:
    """Return `code` with `prefix` before it."""
    if isinstance(code, str):
        return prefix + code
    return dataclasses.replace(code, opening=prefix + code.opening)


def call(function: str, /, *positional: Code, **named: Code | None) -> Brackets:
    """Return a call of `function`, without the keyword arguments that are None."""
    keywords = (prefixed(f"{k}=", v) for k, v in named.items() if v is not None)
    return brackets(f"{function}(", [*positional, *keywords], ")")


def mapping(entries: Iterable[tuple[Any, Code]]) -> Brackets:
    """Return a dict display, from keys as data and values as code."""
    return brackets("{", (prefixed(f"{literal(k)}: ", v) for k, v in entries), "}")


def literal(value: Any, spell: Callable[[str], str] = str) -> Code:
    """Plain data, or a dataclass of the runtime without the fields at their defaults."""
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, Mapping):
        return mapping((key, literal(item, spell)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return brackets("[", (literal(item, spell) for item in value), "]")
    if isinstance(value, Enum):
        return spell(value.name)
    if value is ...:
        return "..."
    if value == math.inf:
        return f'{spell("float")}("inf")'
    if not dataclasses.is_dataclass(value):
        return repr(value).replace("e+", "e")
    positional, named = [], {}
    for field in dataclasses.fields(value):
        item = getattr(value, field.name)
        factory = field.default_factory
        default = factory() if callable(factory) else field.default
        if default is dataclasses.MISSING and not field.kw_only:
            positional.append(literal(item, spell))
        elif item != default:
            named[field.name] = literal(item, spell)
    return call(spell(type(value).__name__), *positional, **named)


def _fits(line: str) -> bool:
    # black counts some characters twice.
    return len(line) <= WIDTH if line.isascii() else len(line.encode()) <= WIDTH


def statement(code: Code, depth: int = 0) -> str:
    """One statement, or the first line of a class or function, as black writes it."""
    margin = INDENT * depth
    lines = [margin + code] if isinstance(code, str) else code.lines(margin)
    text = "\n".join(lines)
    if all(map(_fits, lines)):
        return text
    if assignment := _ASSIGNMENT.fullmatch(text):
        lines = [f"{assignment[1]} (", margin + INDENT + assignment[2], f"{margin})"]
        # black leaves a long attribute as it is, once that is in parentheses.
        if _fits(lines[0]) and assignment[2].count(".") == 1 and text.isascii():
            return "\n".join(lines)
    elif len(lines) == 1 or text.startswith("def ", len(margin)):
        lines = [part for line in lines for part in broken(line, WIDTH, INDENT)]
    return "\n".join(lines) if all(map(_fits, lines)) else _by_black(text, depth)


def definition(name: str, parameters: list[str], generic: str, kinds: list[str]) -> str:
    """The head of a function that returns `generic[*kinds]`."""
    returned = brackets(f") -> {generic}[", kinds, "]:")
    head = brackets(f"def {name}(", parameters, returned.flat())
    lines = head.lines("")
    if parameters and not _fits(lines[-1]):
        lines[-1:] = returned.lines("")
    return "\n".join(lines) if all(map(_fits, lines)) else statement(head)


@lru_cache(maxsize=8192)
def _by_black(text: str, depth: int) -> str:
    above = "".join(f"{INDENT * level}if x:\n" for level in range(depth))
    below = f"\n{INDENT * (depth + 1)}pass" if text.endswith(":") else ""
    result = formatted(f"{above}{text}{below}\n")
    # black puts an empty line between an `if` and a `def`.
    return result[len(above) : -len(below) - 1].lstrip("\n")


def formatted(source: str) -> str:
    """Return `source` as black formats it."""
    import black  # slow to import, and a small client may not need it

    return black.format_str(source, mode=black.Mode())
