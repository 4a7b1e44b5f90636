"""Parsing an XML document into a tree of nodes."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

_OWN_ENTITY = re.compile(r"&(?!(amp|lt|gt|quot|apos);)[^#&;\s]+;")


@dataclass
class Node:
    """An element, or an attribute, whose name then starts with "@"."""

    name: str
    text: str = ""
    children: list[Node] = field(default_factory=list)
    namespace: str | None = None
    """What the name's prefix stands for in the node's parent."""

    @property
    def local(self) -> str:
        """The name without its prefix."""
        return strip_prefix(self.name)

    @property
    def declaration(self) -> str:
        """The name of the attribute that declares this name's prefix."""
        return "@xmlns:" + self.name.lstrip("@").rpartition(":")[0]

    @property
    def elements(self) -> list[Node]:
        """The children that are not attributes."""
        return [child for child in self.children if child.name[0] != "@"]


def strip_prefix(name: str) -> str:
    """Return a name without its prefix. That of an attribute keeps its "@"."""
    if ":" not in name:
        return name
    return "@" * name.startswith("@") + name.rpartition(":")[2]


def parse(content: bytes | str) -> Node:
    """Return the root element. A DTD that could add or hide content is refused."""
    stack, texts = [Node("")], [list[str]()]
    # Each prefix has the namespaces that the open elements give it, the innermost last.
    scopes: defaultdict[str, list[str]] = defaultdict(list)

    def add_child(child: Node) -> None:
        if ":" in child.name and (namespaces := scopes[child.declaration]):
            child.namespace = namespaces[-1]
        stack[-1].children.append(child)

    def start(name: str, attributes: dict[str, str]) -> None:
        add_child(element := Node(name))
        stack.append(element)
        texts.append([])
        for key, value in attributes.items():
            if key.startswith("xmlns:"):
                scopes[f"@{key}"].append(value)
        for key, value in attributes.items():
            add_child(Node(f"@{key}", value))

    def end(_: str) -> None:
        element = stack.pop()
        element.text = "".join(texts.pop())
        for child in element.children:
            if child.name.startswith("@xmlns:"):
                scopes[child.name].pop()

    parser = _create_parser()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda text: texts[-1].append(text)
    parser.StartDoctypeDeclHandler = lambda *_: _check_attributes(content)
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        raise ValueError(error) from None
    return stack[0].children[0]


def _create_parser() -> expat.XMLParserType:
    parser = expat.ParserCreate()
    parser.EntityDeclHandler = parser.AttlistDeclHandler = _refuse
    parser.SkippedEntityHandler = _refuse
    return parser


def _check_attributes(content: bytes | str) -> None:
    """Refuse an entity in an attribute, which expat drops unasked if there is a DTD."""
    parser, tags = _create_parser(), list[str]()
    # Whatever has no handler of its own comes to the default one as it was written.
    parser.CharacterDataHandler = parser.CommentHandler = _ignore
    parser.ProcessingInstructionHandler = parser.StartDoctypeDeclHandler = _ignore
    parser.DefaultHandler = tags.append
    parser.Parse(content, True)
    if _OWN_ENTITY.search("".join(tags)):
        _refuse()


def _ignore(*_: object) -> None:
    return None


def _refuse(*_: object) -> NoReturn:
    raise ValueError("it has entities or defaults of its own, which are not read")
