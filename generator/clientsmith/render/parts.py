"""The files of a package as separate pieces of work.

A part with a subject is made from that and from the models that it looks up. So it can
be rendered in any process, and need not be rendered again while those are the same.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from clientsmith import ir
from clientsmith.models.declarations import Declarations, Slot
from clientsmith.render.reuse import Receipt, Reuse


class Part(NamedTuple):
    """One file to render."""

    path: str
    template: str | None
    """The template that a user may replace, if there is one."""
    write: Callable[[Any, ir.Definitions], str]
    """It gets the subject and the definitions."""
    subject: Any = None
    """None for a file that draws on the whole API, and so is never reused."""
    slots: Callable[[Any, ir.Definitions], Iterable[Slot]] = lambda *_: ()
    """The types that it annotates."""


class Made(NamedTuple):
    """A part's text, and its receipt if it can be reused."""

    path: str
    text: str
    receipt: Receipt | None


def make(
    parts: Sequence[Part],
    definitions: ir.Definitions,
    declarations: Declarations,
    reuse: Reuse | None = None,
) -> list[Made]:
    """Return each part as `reuse` has it, or else rendered."""
    made, pending = [], []
    for part in parts:
        if reuse and (found := reuse.find(part.path, part.subject)):
            made.append(Made(part.path, *found))
        else:
            pending.append(part)
    declarations.prepare(
        slot for part in pending for slot in part.slots(part.subject, definitions)
    )
    for part in pending:
        lookups, receipt = _Lookups(definitions), None
        text = part.write(part.subject, lookups)
        if reuse and part.subject is not None:
            receipt = reuse.receipt(part.subject, text, lookups.locations)
        made.append(Made(part.path, text, receipt))
    return made


class _Lookups(Mapping[str, ir.Definition]):
    """An API's definitions, which note the locations that are looked up."""

    def __init__(self, definitions: ir.Definitions) -> None:
        self._definitions = definitions
        self.locations: set[str] = set()

    def __getitem__(self, location: str) -> ir.Definition:
        self.locations.add(location)
        return self._definitions[location]

    def __iter__(self) -> Iterator[str]:
        raise TypeError("a part that can be reused must not depend on all models")

    def __len__(self) -> int:
        return len(list(iter(self)))
