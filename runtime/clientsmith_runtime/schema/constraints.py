"""The shape of a value that has bounds, a length or a pattern."""

import operator
from collections.abc import Callable
from typing import Any

from ..base.lazy import cached_property
from .pydantic_compat import pattern_matcher
from .shapes import Shape, ValidationContext, WrapperShape

# Each limit has a test, and the end of the message for a value that fails it.
_LIMITS: dict[str, tuple[Callable[[Any, Any], bool], str]] = {
    "ge": (operator.ge, "be at least {}"),
    "gt": (operator.gt, "be more than {}"),
    "le": (operator.le, "be at most {}"),
    "lt": (operator.lt, "be less than {}"),
    "min_length": (lambda value, n: len(value) >= n, "have a length of at least {}"),
    "max_length": (lambda value, n: len(value) <= n, "have a length of at most {}"),
}


class ConstrainedShape(WrapperShape):
    """A shape with bounds, a length or a pattern."""

    def __init__(self, inner: Shape, limits: dict[str, Any]) -> None:
        self.inner, self.limits = inner, limits
        self.json_types, self.native = inner.json_types, inner.native

    @cached_property
    def _matches_pattern(self) -> Callable[[Any], bool]:
        return pattern_matcher(self.limits["pattern"])

    def read(self, value: Any, context: ValidationContext) -> Any:
        """Read `value` as the inner shape and, if that succeeds, check the limits."""
        # An array of one length is a tuple, and a set has no order to fill its places.
        if isinstance(value, set | frozenset) and (
            self.limits.get("min_length") == self.limits.get("max_length", 0) > 1
        ):
            return context.add_wrong_type("a list or a tuple", value)
        start = len(context.problems)
        value = self.inner.read(value, context)
        if value is None or len(context.problems) > start:
            return value
        for name, limit in self.limits.items():
            if name == "pattern":
                if not self._matches_pattern(value):
                    context.add_problem(f"must match {limit}", value)
            elif not _LIMITS[name][0](value, limit):
                context.add_problem("must " + _LIMITS[name][1].format(limit), value)
        return value
