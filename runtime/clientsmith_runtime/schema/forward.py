"""The shape of a model in a cycle of imports, which a stand-in refers to."""

from collections.abc import Callable
from functools import cache
from typing import Any

from ..base.lazy import cached_property
from .markers import Forward
from .shapes import Shape, WrapperShape


class ForwardShape(WrapperShape):
    """A model that is imported only when its shape is first needed."""

    native = False

    def __init__(self, target: type[Forward], shape_of: Callable[[Any], Shape]) -> None:
        self._target, self._shape_of = target, shape_of

    @cached_property
    def inner(self) -> Shape:  # type: ignore[override]
        """Import the model, and return its shape."""
        return self._shape_of(self._target.resolve())


@cache
def forward_shape(target: type[Forward], shape_of: Callable[[Any], Shape]) -> Shape:
    """Return one shape for each stand-in, so that a cycle of unions has an end."""
    return ForwardShape(target, shape_of)
