"""Text from an environment variable, whose type is known only where it is used."""

from typing import Any

from ..schema.shapes import Shape
from .text import array_in, json_types_of, parse_value


class UntypedText(str):
    """Text that may stand for a number, a boolean, or a list with commas between."""

    def read_as(self, shape: Shape) -> Any:
        """Return the value that the text stands for, or the text if it fits no type."""
        array = array_in(shape)
        if array and str not in json_types_of(shape):
            return [parse_value(item.strip(), array.item) for item in self.split(",")]
        return parse_value(str(self), shape)
