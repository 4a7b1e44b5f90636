"""The most usual long fields and parameters, broken as black would break them."""

import re

_STRING = r'"[^"\\]*"'
_ITEM = rf"[\w.]+|{_STRING}"
_MEMBER = rf"[\w.]+(?:\[(?:[\w., |]|{_STRING})*\])?"
_END = r"(?: = None| = \.\.\.)?,?"
# black has other ways to break a union that ends in brackets, or nested brackets.
_UNION = re.compile(rf"( *)([A-Za-z_]\w*:) ((?:{_MEMBER} \| )+[\w.]+)({_END})")
_GENERIC = re.compile(rf"( *)([A-Za-z_]\w*: (?=[\w.]+\[){_MEMBER})(,?)")


def broken(line: str, width: int, indent: str) -> list[str]:
    """Return the lines for `line`. One that is still too long is left to black."""
    if len(line) <= width or not line.isascii():
        return [line]
    if found := _GENERIC.fullmatch(line):
        return _in_brackets(found[1], found[2], found[3], width, indent)
    if not (found := _UNION.fullmatch(line)):
        return [line]
    margin, name, union, end = found.groups()
    is_field = end in (" = None", " = ...")
    if is_field and len(f"{margin}{name} {union} = (") <= width:
        return [line]  # black may put a field's default in parentheses instead.
    inner = margin + indent
    lines = [inner + union]
    if len(lines[0]) > width:
        first, *others = re.findall(_MEMBER, union)
        members = [first, *(f"| {member}" for member in others)]
        lines = [n for m in members for n in _in_brackets(inner, m, "", width, indent)]
    return [f"{margin}{name} (", *lines, f"{margin}){end}"]


def _in_brackets(
    margin: str, code: str, end: str, width: int, indent: str
) -> list[str]:
    """Return code that may end in brackets, with their content apart if it is too long."""
    head, _, content = code.removesuffix("]").partition("[")
    if len(margin + code + end) <= width or not content:
        return [margin + code + end]
    lines, items = [content], re.findall(_ITEM, content)
    if len(margin + indent + content) > width and items[1:]:
        if content == ", ".join(items):
            lines = [f"{item}," for item in items]
        elif content == " | ".join(items):
            lines = [items[0], *(f"| {item}" for item in items[1:])]
    return [
        f"{margin}{head}[",
        *(margin + indent + n for n in lines),
        f"{margin}]{end}",
    ]
