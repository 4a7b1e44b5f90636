"""Where a schema is used, which gives its class a location and a name."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from clientsmith import ir, names


class Place(NamedTuple):
    """Where a schema is used, which gives its model a location and a name."""

    location: str
    label: str
    """The name, or what is added to the parent's name."""
    parent: str | None = None
    suffix: str = "Object"
    """Added to the name if that is taken."""
    plural: str = ""
    """For an array's item that has a label in the singular, the array's label."""

    @staticmethod
    def inside(parent: str, step: str, label: str) -> Place:
        """Return a place in the model at `parent`, such as one of its fields."""
        return Place(f"{parent} > {step}", label, parent)

    def step(self, step: str, label: str, suffix: str = "Object") -> Place:
        """Return a place below this one that has a label of its own."""
        return Place(f"{self.location} > {step}", label, self.parent, suffix)

    def variant(self, label: str) -> Place:
        """Return the place of a variant of the union that stands here."""
        return Place(f"{self.location} | {label}", self.label + label, self.parent)

    def item(self) -> Place:
        """Return the place of this array's items, named in the singular if possible."""
        if self.parent and (single := names.singular(self.label)):
            return self.step("[]", single)._replace(plural=self.label)
        stem = self.label if self.parent else self.label.removesuffix("Response")
        return self.step("[]", f"{stem}Item")

    def value(self) -> Place:
        """Return the place of this map's values."""
        return self.step("{}", f"{self.label}Value")


@dataclass
class Draft:
    """A definition that has no name yet."""

    place: Place
    definition: ir.Definition
    is_named: bool = False
    """Whether the spec itself gives it a name."""
    bases: list[str] = field(default_factory=list)
    also_at: list[str] = field(default_factory=list)
    """The locations that it would have, had another user of its schema come first."""
