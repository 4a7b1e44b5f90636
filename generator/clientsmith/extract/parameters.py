"""Converting a value from the command line or a record to its parameter's type."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.extract import values
from clientsmith.extract.shapes import Shape

_INTEGER = re.compile(r"[-+]?\d{1,4000}", re.ASCII)
# Data frames write the integer 12 as 12.0 if its column has a gap. With more digits than
# these, the float may have changed it.
_WHOLE_FLOAT = re.compile(r"(-?\d{1,15})\.0+", re.ASCII)
_WANTED = {
    "integer": "an integer",
    "number": "a number",
    "boolean": "true or false",
    "array": "a JSON array",
    "object": "a JSON object",
    "map": "a JSON object",
}


@dataclass(frozen=True)
class Parameter:
    """One parameter of an operation, with the values that it accepts."""

    name: str
    wire_name: str
    location: str
    is_required: bool
    shape: Shape
    is_held: bool = False
    """Whether the server requires it, and the client has a value for a call without."""

    @property
    def is_needed(self) -> bool:
        """Whether every request has a value for it, so that it is no optional filter."""
        return self.is_required or self.is_held

    def read(self, value: Any) -> Any:
        """Return a value converted to this parameter's type, or raise InputError."""
        kinds = self.shape.kinds
        if isinstance(value, list | tuple):
            if "array" in kinds:
                return [self._read_one(item, self.shape.item) for item in value]
            if "any" not in kinds:
                raise InputError(f"{self.name} takes one value, not several")
            return list(value)
        if kinds != {"array"}:
            return self._read_one(value, self.shape)
        if isinstance(value, str) and value.startswith("["):
            with suppress(ValueError):
                return self.read(values.loads_strict(value))
        return self.read([value])

    def _read_one(self, value: Any, shape: Shape) -> Any:
        kinds = shape.kinds
        if not isinstance(value, str):
            value = value if "number" in kinds else values.as_key(value)
            is_id = type(value) is int and kinds == {"string"}
            return str(value) if is_id else value
        if shape.takes_any_text or "any" in kinds or value in shape.constants:
            return value
        if kinds & {"integer", "number"} and _INTEGER.fullmatch(value.strip()):
            return int(value)
        if kinds == {"integer"} and (whole := _WHOLE_FLOAT.fullmatch(value.strip())):
            return int(whole[1])
        if "boolean" in kinds and value.strip().lower() in ("true", "false"):
            return value.strip().lower() == "true"
        with suppress(ValueError):
            parsed = values.loads_strict(value)
            if isinstance(parsed, dict | list):
                if kinds & {"object", "map", "array"}:
                    return parsed
            elif "number" in kinds and not isinstance(parsed, str | bool | None):
                return parsed
        if "string" in kinds or not kinds & _WANTED.keys():
            return value  # The client checks it, and its error lists the choices.
        wanted = " or ".join(sorted({_WANTED[kind] for kind in kinds & _WANTED.keys()}))
        raise InputError(f"{self.name} takes {wanted}")
