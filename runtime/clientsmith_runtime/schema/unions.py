"""The shape of a union. Most values have a type that only one member takes."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from ..base.lazy import cached_property
from .json_data import items_of
from .shapes import JSON_TYPES, Discriminator, Shape, ValidationContext

_OBJECTS = Mapping, BaseModel


class UnionShape(Shape):
    """A union of `members`, which may have a `discriminator` to choose among them."""

    def __init__(
        self, members: list[Shape], discriminator: Discriminator | None = None
    ) -> None:
        self.members, self.discriminator = members, discriminator
        all_types = [each for member in members for each in member.json_types]
        self.json_types = frozenset(all_types)
        is_disjoint = len(all_types) == len(self.json_types)
        are_native = all(member.native for member in members)
        self.native = is_disjoint and not discriminator and are_native
        self._members_by_type = {
            json_type: [member for member in members if json_type in member.json_types]
            for json_type in self.json_types
        }

    def read(self, value: Any, context: ValidationContext) -> Any:
        """Read `value` as the member that its tag names, or else that fits best."""
        if value is None and type(None) in self.json_types:
            return None
        members = self._members_for(value)
        if len(members) == 1 and not self.discriminator:
            return members[0].read(value, context)
        from . import member_choice

        return member_choice.read(self, self.discriminator, members, value, context)

    def _members_for(self, value: Any) -> list[Shape]:
        """Return the members that take the value's type, or all if none does."""
        value_type = type(value)
        if value_type not in JSON_TYPES and isinstance(value, _OBJECTS):
            value_type = dict
        elif value_type not in JSON_TYPES and items_of(value) is not None:
            value_type = list
        return self._members_by_type.get(value_type, self.members)

    def estimate_fit(self, value: Any) -> tuple[int, int]:
        """Return the best estimate among the members."""
        from . import member_choice

        return member_choice.estimate_best(self, self._members_for(value), value)

    def alternatives(self) -> list[Shape]:
        """Return the alternatives of all the members, each once."""
        return self._alternatives

    @cached_property
    def _alternatives(self) -> list[Shape]:
        return list(dict.fromkeys(s for m in self.members for s in m.alternatives()))

    def first_member(self) -> Shape:
        """Return the first member."""
        return self.members[0]

    def describe(self) -> str:
        """Join the descriptions of the alternatives."""
        return " or ".join(dict.fromkeys(m.describe() for m in self.alternatives()))
