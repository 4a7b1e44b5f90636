"""What an operation's path says: the things that it lists, and what owns them."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from clientsmith.analyze.resources import vocabulary as english
from clientsmith.analyze.resources.vocabulary import Words

Shape = tuple[str, ...]
"""A path in one spelling, in which every parameter is `SLOT`."""
SLOT = "{}"

_FORMAT = re.compile(r"\.(json|xml|\{\w+\})$")
_PARTS = re.compile(r"\{[^}]*\}|[^/=:.,(){}]+")
_ACTIONS = {"all", "browse", "describe", "filter", "index", "paginate", "paginated"}
_ACTIONS |= english.ASKING | english.GETTING
_CALLER = ("user", "me", "my", "self", "current")


@dataclass(frozen=True)
class Part:
    """A parameter of a path, or the words between two slashes."""

    words: Words = ()
    parameter: str = ""


class Route:
    """A path as its parts, without a closing verb such as "search"."""

    def __init__(self, path: str) -> None:
        address, _, fragment = path.partition("?")[0].partition("#")
        # After a #, some specs have the name of a remote procedure.
        procedure = re.split("[=.]", fragment)[-1] if "=" in fragment else ""
        text = f"{_FORMAT.sub('', address.rstrip('/'))}/{procedure}"
        written = list(filter(None, map(_read_part, _PARTS.findall(text))))
        self.parts = _drop_verbs(written)
        self.has_verb = self.parts != written

    @cached_property
    def shape(self) -> Shape:
        """The same for two paths that differ only in plurals and parameter names."""
        return tuple(english.key(part.words) or SLOT for part in self.parts)

    @cached_property
    def nouns(self) -> list[Words]:
        """Its fixed parts, without those that any path has, such as "api" and "v2"."""
        return [part.words for part in self.parts if not _is_filler(part.words)]

    @property
    def noun(self) -> Words:
        """What it lists."""
        return self.nouns[-1] if self.nouns else ()

    @property
    def is_personal(self) -> bool:
        """Whether it lists the caller's own things, as /user/repos does."""
        owners = self.nouns[:-1]
        if not owners or SLOT in self.shape:
            return False
        return owners[0][0] in _CALLER or ("me",) in owners

    def index_of(self, parameter: str) -> int | None:
        """Return the place of a parameter among the parts, if it has one."""
        found = (i for i, part in enumerate(self.parts) if part.parameter == parameter)
        return next(found, None)

    def noun_before(self, index: int) -> Words:
        """Return the last fixed part before a place."""
        found = (part.words for part in reversed(self.parts[:index]) if part.words)
        return next(found, ())


def _read_part(text: str) -> Part | None:
    if text.startswith("{"):
        return Part(parameter=text[1:-1])
    return Part(words) if (words := english.split(text)) else None


def _drop_verbs(parts: list[Part]) -> list[Part]:
    """Return the parts with "findPetsByStatus" as "pets", and without "search"."""
    while parts and (words := parts[-1].words) and _ACTIONS & {words[0], words[-1]}:
        if english.is_plural(words) and words[0] in ("search", "query", "filter"):
            break  # These begin nouns too, as in "search-indexes".
        head = takewhile(lambda word: word not in english.PREPOSITIONS, words)
        if noun := tuple(word for word in head if word not in _ACTIONS):
            return [*parts[:-1], Part(noun)]
        parts = parts[:-1]
    return parts


def _is_filler(words: Words) -> bool:
    return all(
        word in ("api", "rest") or word.isdigit() or english.is_version(word)
        for word in words
    )
