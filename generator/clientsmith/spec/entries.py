"""The files that a user writes for Clientsmith, read with errors that give the line."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import yaml

from clientsmith.diagnostics import InputError
from clientsmith.spec.parsing import parse
from clientsmith.spec.trail import Trail
from clientsmith.spec.yaml_values import LOADER
from clientsmith_runtime.base.checks import did_you_mean


class EntryError(InputError):
    """A value that cannot be used. `problem` is the message without the place."""

    def __init__(self, origin: str, problem: str) -> None:
        super().__init__(f"{origin}: {problem}")
        self.problem = problem


@dataclass(frozen=True)
class Entry:
    """A value, and where it is written."""

    value: Any
    label: str
    file: str
    line: int | None = None
    node: yaml.Node | None = None

    @staticmethod
    def read(content: bytes, file: str) -> Entry:
        """Parse a YAML or JSON file into its root entry, refusing repeated keys."""
        value = parse(content, file, Trail())
        try:
            node = yaml.compose(content, LOADER)
        except yaml.YAMLError:  # some JSON is not YAML; its errors have no line
            node = None
        root = Entry(value, "the file", file, None, node)
        root._refuse_repeated_keys()
        return root

    @property
    def origin(self) -> str:
        """The file, and the line if it is known."""
        return f"{self.file}, line {self.line}" if self.line else self.file

    def error(self, problem: str) -> EntryError:
        """Return an error, for the caller to raise, that names this entry's place."""
        return EntryError(self.origin, problem)

    def mapping(
        self,
        known: Collection[str] | None = None,
        required: Collection[str] = (),
        *,
        extensions: bool = False,
    ) -> dict[str, Entry]:
        """The members. With `known`, any other key is an error."""
        if not isinstance(self.value, dict | None):
            raise self.error(f"{self.label} must be a mapping, written `key: value`")
        pairs = self.node.value if isinstance(self.node, yaml.MappingNode) else ()
        written = {key.value: (key.start_mark.line + 1, node) for key, node in pairs}
        members = {
            key: Entry(value, key, self.file, *written.get(key, (self.line, None)))
            for key, value in (self.value or {}).items()
            if not (extensions and key.startswith("x-"))
        }
        for key, member in members.items():
            if known is not None and key not in known:
                hint = did_you_mean(key.lower(), known)
                hint = hint or f"; the keys here are {', '.join(known)}"
                raise member.error(f"unknown key {key!r}{hint}")
        for key in required:
            if key not in members or members[key].value is None:
                raise self.error(f"{self.label} needs the key {key!r}")
        return members

    def settings(
        self,
        known: Collection[str],
        required: Collection[str] = (),
        *,
        extensions: bool = False,
    ) -> dict[str, Entry]:
        """The members that have a value. One whose lines are commented out has none."""
        members = self.mapping(known, required, extensions=extensions)
        return {key: entry for key, entry in members.items() if entry.value is not None}

    def items(self) -> list[Entry]:
        """The items of a list. A single value is a list of one."""
        if not isinstance(self.value, list):
            return [] if self.value is None else [self]
        label = f"each of {self.label}"
        if not isinstance(self.node, yaml.SequenceNode):
            return [Entry(value, label, self.file, self.line) for value in self.value]
        return [
            Entry(value, label, self.file, node.start_mark.line + 1, node)
            for value, node in zip(self.value, self.node.value, strict=True)
        ]

    def text(self) -> str:
        """As it is written, so that the tag 2.10 is not the number 2.1."""
        if self.value in (None, "") or isinstance(self.value, dict | list):
            raise self.error(f"{self.label} must be text")
        is_respelled = self.node and not isinstance(self.value, str)
        text = str(self.node.value if self.node and is_respelled else self.value)
        if "\0" in text:
            raise self.error(f"{self.label} has a null character; use single quotes")
        return text

    def flag(self) -> bool:
        """Return the value, which must be true or false."""
        if not isinstance(self.value, bool):
            raise self.error(f"{self.label} must be true or false")
        return self.value

    def _refuse_repeated_keys(self) -> None:
        pending, seen = [self.node], set()
        while pending:
            node = pending.pop()
            if node in seen or not isinstance(node, yaml.CollectionNode):
                continue
            seen.add(node)
            if isinstance(node, yaml.SequenceNode):
                pending += node.value
                continue
            keys = set()
            for key, value in node.value:
                if key.value in keys and key.value != "<<":
                    raise InputError(
                        f"{self.file}, line {key.start_mark.line + 1}: the key"
                        f" {key.value!r} is repeated; write it once"
                    )
                keys.add(key.value)
                pending.append(value)
