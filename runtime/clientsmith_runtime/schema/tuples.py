"""The shape of a tuple that may go on with items of any type."""

from functools import reduce
from operator import or_
from typing import Any, get_args

from .model_shapes import ANY_SHAPE, shape_of
from .shapes import ArrayShape, Shape


class OpenTupleShape(ArrayShape):
    """An array whose first `length` items have the types in the union `item`.

    `rest` is that union's member for the later items.
    """

    def __init__(self, item: Any, rest: Any, length: int) -> None:
        self.item = shape_of(reduce(or_, (m for m in get_args(item) if m is not rest)))
        self._length, self.native = length, False

    def item_at(self, index: int) -> Shape:
        """Return the shape of the item at `index`."""
        return self.item if index < self._length else ANY_SHAPE
