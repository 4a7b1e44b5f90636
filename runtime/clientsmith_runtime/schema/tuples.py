"""The shape of a tuple that may go on with items of any type."""

from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import Any, get_args

from .shapes import ArrayShape, Shape, ValidationContext


class OpenTupleShape(ArrayShape):
    """An array whose first `length` items have the types in the union `item`.

    `rest` is that union's member for the later items.
    """

    def __init__(
        self, item: Any, rest: Any, length: int, shape_of: Callable[[Any], Shape]
    ) -> None:
        self.item = shape_of(reduce(or_, (m for m in get_args(item) if m is not rest)))
        self._length, self._later, self.native = length, shape_of(Any), False

    def read(self, value: Any, context: ValidationContext) -> Any:
        """Read each item into a new list. A set has no order to give them their places."""
        if isinstance(value, set | frozenset):
            return context.add_wrong_type("a list or a tuple", value)
        return super().read(value, context)

    def item_at(self, index: int) -> Shape:
        """Return the shape of the item at `index`."""
        return self.item if index < self._length else self._later
