"""Applying a project file's `rename` rules to names."""

import re
from collections.abc import Collection, Sequence

from clientsmith.diagnostics import InputError
from clientsmith.job import Rename
from clientsmith_runtime.base.checks import did_you_mean


class Rules:
    """The rules for one kind of name. A whole name comes before any pattern."""

    def __init__(self, renames: Sequence[Rename], kind: str) -> None:
        self._kind = kind
        own = [rename for rename in renames if rename.kind == kind]
        self._patterns = {
            rename: re.compile("(.*)".join(map(re.escape, rename.old.split("*"))))
            for rename in sorted(own, key=lambda rename: "*" in rename.old)
        }
        self._unused = dict.fromkeys(own)

    def find(self, *known_as: str) -> tuple[Rename, str, str] | None:
        """Return the first rule that matches, with the name it matched and its result."""
        matches = [
            (rename, found)
            for rename, pattern in self._patterns.items()
            for name in known_as
            if (found := pattern.fullmatch(name))
        ]
        for rename, _ in matches:
            self._unused.pop(rename, None)
        for rename, found in matches:
            first, *texts = rename.new.split("*")
            filled = map(str.__add__, found.groups(), texts)
            return rename, found[0], first + "".join(filled)
        return None

    def find_whole(self, name: str) -> tuple[Rename, str, str] | None:
        """The same for another spelling of a name, which no pattern is tried on."""
        for rename in self._patterns:
            if rename.old == name:
                self._unused.pop(rename, None)
                return rename, name, rename.new
        return None

    def refuse_unused(self, known: Collection[str], results: Collection[str]) -> None:
        """Raise InputError for a rule that has matched none of the `known` names."""
        for rename in self._unused:
            hint = did_you_mean(rename.old, sorted(known), cutoff=0.5)
            if any(map(self._patterns[rename].fullmatch, results)):
                hint = "; write the name that it has without `rename`"
            raise InputError(
                f"{rename.origin}: no {self._kind} is named {rename.old!r}{hint}"
            )
