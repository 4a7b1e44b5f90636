"""What is asked of a generated package, beyond its API."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Target:
    """The name, runtime, templates and defaults of a package to render."""

    package: str
    """The import name."""
    runtime: str | None = None
    """A shared runtime's module; without one, the package gets a copy."""
    templates: Path | None = None
    """A folder of templates that replace those of the same name."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """The client's default `retry`, `rate_limit` and `routes`, as the runtime's objects."""
    earlier_styles: Mapping[str, Any] = field(default_factory=dict)
    """By "METHOD path", the style of the checkpoints that do not hold their own."""
