"""What an operation is about, as its path, name and summary tell."""

import re
from functools import cached_property

from clientsmith import ir, names
from clientsmith_runtime.paging.vocabulary import stems_of

_LISTING = (
    "list|lists|search|searches|all|query|browse|find|paginated?|paged|filter|multiple"
)
_ACTIONS = f"{_LISTING}|get|post|describe|fetch|read|index"
_PREPOSITIONS = "by|for|of|in|from|with|to|at|on|using"
_PLURAL = "(?!stats|statistics|settings|details|preferences).*[^sui]s"
_FORMAT = r"\.(json|xml|\{\w+\})$"
_NO_ROWS = (
    "(.* )?count|total|(.* )?download( link| url)?|preview|thumbnail|image|pdf|csv|zip|raw|content|file|bytes"
    "|render|exists"
)


class Subject:
    """The words by which an operation names what it returns."""

    def __init__(self, operation: ir.Operation) -> None:
        self._operation = operation
        self._path = re.sub(_FORMAT, "", operation.path.partition("?")[0].rstrip("/"))
        self._name = _words(operation.name)
        parts = [s for s in re.split("[/#=:.]", self._path) if s and "{" not in s]
        self._parts = list(map(_words, parts))

    @cached_property
    def _noun(self) -> list[str]:
        """The last fixed part of the path that is more than a verb such as "search"."""
        return next(filter(None, map(_without_actions, reversed(self._parts))), [])

    @cached_property
    def _stems(self) -> set[str]:
        last = self._parts[-1] if self._parts else []
        return stems_of(" ".join([*self._name, *last, *self._noun]))

    def mentions(self, name: str) -> bool:
        """Return whether the operation's name or its path's end has all of a name."""
        own = stems_of(name)
        return bool(own) and own <= self._stems

    def is_owner(self, name: str) -> bool:
        """Return whether a name is only the owner, as "teams" in /teams/{id}/events."""
        head, _, tail = self._path.rpartition("}")
        noun = _without_actions(_words(tail))
        owners = stems_of(head) - stems_of(" ".join(noun))
        return not self.takes_key and bool(noun) and stems_of(name) <= owners

    def ends_path(self, name: str) -> bool:
        """Return whether a name is the path's noun, as in /threads/search."""
        return self.is_kind(name) and self.mentions(name)

    def is_kind(self, name: str) -> bool:
        """Return whether a name has the path's noun, as `savedThreads` at /threads."""
        # In /users/{id}/search, the noun is the owner of what is searched.
        tail = _words(self._path.rpartition("}")[2])
        is_last = not self.takes_key and bool(_without_actions(tail))
        return is_last and _has_head(name, self._noun)

    def heads_name(self, name: str) -> bool:
        """Return whether a name is the operation's noun, as in list_threads_by_user."""
        text = re.split(f" (?:{_PREPOSITIONS}) ", " ".join(self._name))[0]
        return _has_head(name, _without_actions(text.split())) and self.mentions(name)

    @property
    def takes_key(self) -> bool:
        """Whether the path ends with a parameter, as that of one thing does."""
        return self._path.endswith("}")

    @property
    def takes_own_id(self) -> bool:
        """Whether that parameter is the id of what comes before it: /pets/{petId}."""
        key = stems_of(self._path.rpartition("{")[2]) if self.takes_key else set()
        return "id" in key and key - {"id"} <= stems_of(" ".join(self._noun))

    @property
    def is_listing(self) -> bool:
        """Whether it is said to return many things."""
        summary = self._operation.summary or self._operation.description
        last = self._parts[-1] if self._parts and not self.takes_key else []
        words = [*self._name, *last, *re.findall("[a-z]+", summary.lower())[:4]]
        is_plural = bool(last and re.fullmatch(_PLURAL, last[-1]))
        is_subset = bool(re.search(r"[^sui]s/[a-z]+ed$", self._path))  # /repos/starred
        return (
            is_plural
            or is_subset
            or any(re.fullmatch(_LISTING, word) for word in words)
        )

    @property
    def rules_out_rows(self) -> bool:
        """Whether the path ends with a word for a number or a file, such as "count"."""
        last = self._parts[-1] if self._parts and not self.takes_key else []
        return bool(re.fullmatch(_NO_ROWS, " ".join(last)))


def _has_head(name: str, phrase: list[str]) -> bool:
    head = stems_of("".join(phrase[-1:]))
    return bool(head) and head <= stems_of(name)


def _words(text: str) -> list[str]:
    return [word.lower() for word in names.words(text)]


def _without_actions(words: list[str]) -> list[str]:
    return [word for word in words if not re.fullmatch(_ACTIONS, word)]
