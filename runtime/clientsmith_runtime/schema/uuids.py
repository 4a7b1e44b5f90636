"""The shape of a UUID, which goes back to the server in the spelling that it came in."""

import re
from typing import Any
from uuid import UUID

from . import pydantic_compat as compat
from .shapes import ScalarShape, ValidationContext

_HYPHENATED = "-".join(f"[0-9a-f]{{{digits}}}" for digits in (8, 4, 4, 4, 12))
_UUID = re.compile(
    rf"(urn:uuid:)?{_HYPHENATED}|\{{{_HYPHENATED}\}}|[0-9a-f]{{32}}",
    re.IGNORECASE | re.ASCII,
)


@compat.dump_as_text
class _SpelledUuid(UUID):
    """A UUID that Python would spell otherwise, such as one in capitals."""

    _text: str

    def __init__(self, text: str) -> None:
        super().__init__(text.lower())
        vars(self)["_text"] = text  # A UUID refuses assignments.

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"UUID({self._text!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._text,)


class UuidShape(ScalarShape):
    """A string with `format: uuid`."""

    native = False

    def __init__(self) -> None:
        self.python_type, self.json_types = UUID, frozenset({str})

    def read(self, value: Any, context: ValidationContext) -> Any:
        """Parse the text of a UUID, or accept the object."""
        if isinstance(value, UUID):
            return value
        if not isinstance(value, str):
            return context.add_wrong_type(self.describe(), value)
        if _UUID.fullmatch(value):
            parsed = UUID(value.lower())
            return parsed if str(parsed) == value else _SpelledUuid(value)
        # An ID that a server gave against its spec must be able to go back to it.
        return value if context.request else context.add_problem("is no UUID", value)

    def describe(self) -> str:
        """Name the format."""
        return "a UUID"


UUID_SHAPE = UuidShape()
"""The one shape of all UUIDs."""
