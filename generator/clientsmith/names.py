"""Python names for a spec's names."""

import keyword
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache

# In UTF-8 bytes. Names become file names, and Windows allows a path 260 characters.
LONGEST = 80
DEVICE_FILES = frozenset(
    {"con", "prn", "aux", "nul"}
    | {f"{port}{number}" for port in ("com", "lpt") for number in range(10)}
)
# Over letter classes: A is upper case, a lower or no case, 0 a digit.
_WORD = re.compile(r"A+0*(?=Aa)|A*[a0]+|A+")
_POSSESSIVE = re.compile(r"(?<=\w)['\u2019](?=s\b)")
_ONE_WORD = re.compile(r"OAuth|IPv[46]|GraphQL|(?<![A-Za-z])iOS|[A-Z]{2,}s(?![a-z])")


@cache
def _letter_class(letter: str) -> str:
    if letter == "_" or not f"a{letter}".isidentifier():
        return " "
    if unicodedata.category(letter) in ("Cf", "Pc", "Po"):
        return " "
    return "A" if letter.isupper() else "0" if letter.isdigit() else "a"


@cache
def words(text: str) -> tuple[str, ...]:
    """Split a name into one or more words, using Unicode's names for bare symbols."""
    # Python itself folds identifiers this way.
    text = unicodedata.normalize("NFKC", text)
    if text.startswith(("+", "-")):
        text = re.sub(r"^\+(?=\d)", "plus ", re.sub(r"^-(?=\d)", "minus ", text))
    text = _POSSESSIVE.sub("", text)
    text = _ONE_WORD.sub(lambda found: " " + found[0].capitalize(), text)
    classes = "".join(map(_letter_class, text))
    found = [text[word.start() : word.end()] for word in _WORD.finditer(classes)]
    if not found:
        spelled = " ".join(unicodedata.name(letter, "symbol") for letter in text[:8])
        found = re.findall(r"\w+", spelled.lower())
    return tuple(found or ["empty"])


def _identifier(text: str, prefix: str, is_valid: Callable[[str], bool]) -> str:
    text = unicodedata.normalize("NFKC", text)
    if not text.isidentifier():
        text = "".join(letter for letter in text if f"a{letter}".isidentifier())
    text = text if is_valid(text) else prefix + text
    data = text.encode()
    if len(data) > LONGEST:  # the ends of a long name say the most
        data = data[: LONGEST // 2] + data[-LONGEST // 2 :]
    return unicodedata.normalize("NFKC", data.decode(errors="ignore"))


@cache
def snake(text: str, prefix: str = "field") -> str:
    """`prefix` goes before a name that would start with a digit."""
    return _identifier("_".join(words(text)).lower(), f"{prefix}_", str.isidentifier)


def joined(parts: Sequence[str], prefix: str, longest: int = LONGEST) -> str:
    """Return words as a name in snake case. One that is too long loses whole words."""
    return snake(" ".join(_fitted(parts, longest, gap=1)), prefix)


def _fitted(parts: Sequence[str], longest: int, gap: int) -> list[str]:
    """The ends of a long name say the most, so it loses the words in its middle."""
    kept = list(parts)
    while kept[1:] and len((" " * gap).join(kept).encode()) > longest:
        del kept[len(kept) // 2]
    return kept


@cache
def capitalized(text: str) -> str:
    """The words joined, for a part of a class's name."""
    found = (text,) if text.isascii() and text.isalnum() else words(text)
    if text.isupper() and len(found) > 1:
        found = tuple(word.lower() for word in found)
    return "".join(word[0].upper() + word[1:] for word in found)


@cache
def pascal(text: str) -> str:
    """It starts with a capital, so no module, field or argument can hide it."""
    return _identifier(capitalized(text), "Schema", lambda name: name[:1].isupper())


def pascal_of_whole_words(text: str) -> str:
    """The same, but a name that is too long loses whole words."""
    name = capitalized(text)
    if len(name.encode()) > LONGEST:
        name = "".join(_fitted(re.split(r"(?<=[^A-Z])(?=[A-Z])", name), LONGEST, gap=0))
    return pascal(name)


_SINGULARS = (
    (r"(?<=Child)ren", ""),
    (r"People", "Person"),
    (r"(?<=Analys)es|(?<=Diagnos)es|(?<=Ax)es", "is"),
    (r"(?<=Ind)ices|(?<=Vert)ices", "ex"),
    (r"(?<=Shel)ves|(?<=Lea)ves", "f"),
    (r"(?:(?<=Schema)|(?<=Quota)|(?<=Area)|(?<=Replica)|(?<=Menu)|(?<=Sku))s", ""),
    (r"(?<=Movie)s|(?<=Cookie)s", ""),
    (r"(?<=[^aeo])(?<!Ser)(?<!Spec)ies", "y"),
    (r"(?<=ss|ch|sh)(?<![Cc]ach)es|(?<=x)es|(?<=tatus|Alias)es|(?<=Bus)es", ""),
    (r"(?<=\w\w[^suia])(?<!ie)(?<!New)s", ""),
)


@cache
def singular(name: str) -> str | None:
    """For a plural in English that is safe to undo."""
    for ending, single in _SINGULARS:
        if found := re.search(f"(?:{ending})$", name):
            return name[: found.start()] + single
    return None


class Namespace:
    """Hands out distinct names. A name that was pinned stays with its owner."""

    def __init__(
        self, reserved: Collection[str] = (), separator: str = "_", fold: bool = False
    ) -> None:
        self._reserved, self._separator = reserved, separator
        self._fold: Callable[[str], str] = str.casefold if fold else str
        self._taken: set[str] = set()
        self._numbers: dict[str, int] = {}

    def keep(self, pins: Mapping[str, str], keys: Iterable[str]) -> dict[str, str]:
        """The pinned names of those `keys` that have one."""
        kept = {}
        for key in keys:
            if key in pins and self._fold(pins[key]) not in self._taken:
                kept[key] = pins[key]
                self._taken.add(self._fold(pins[key]))
        return kept

    def claim(self, *candidates: str) -> str:
        """The first candidate that is free; failing that, the first with a number."""
        for name in map(self._usable, candidates):
            if self._fold(name) not in self._taken:
                self._taken.add(self._fold(name))
                return name
        name = stem = candidates[0]
        while name == stem or self._fold(name) in self._taken:
            self._numbers[stem] = self._numbers.get(stem, 1) + 1
            name = f"{stem}{self._separator}{self._numbers[stem]}"
        self._taken.add(self._fold(name))
        return name

    def assign(
        self, wishes: Mapping[str, Sequence[str]], pins: Mapping[str, str]
    ) -> dict[str, str]:
        """Name every key. One that is already spelled as it wishes chooses first."""
        names = self.keep(pins, wishes)
        for key in sorted(wishes, key=lambda key: wishes[key][0] != key):
            if key not in names:
                names[key] = self.claim(*wishes[key])
        return names

    def _usable(self, name: str) -> str:
        return f"{name}_" if keyword.iskeyword(name) or name in self._reserved else name
