"""What is asked of a generated package, beyond its API."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from clientsmith.distribution import Distribution
from clientsmith_runtime import Api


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
    distribution: Distribution | None = None
    """What the user says about publishing it, if anything."""
    is_wheel: bool = False
    """Whether it gets a pyproject.toml, so that programs import it by `package`."""
    module: str | None = None
    """Its dotted name where it lies, if that is not `package`."""

    @property
    def imported_as(self) -> str:
        """The name by which its README imports it."""
        return self.package if self.is_wheel else self.module or self.package

    @property
    def distribution_name(self) -> str:
        """The name by which pip knows it."""
        return (self.distribution or Distribution()).name_for(self.package)

    def version(self, api_version: str) -> str:
        """Return the package's `__version__`."""
        return (self.distribution or Distribution()).version_for(api_version)

    def user_agent(self, api_version: str) -> str:
        """Return the User-Agent, which names a distribution only if the user has."""
        if not self.distribution:
            return Api.user_agent
        return f"{self.distribution_name}/{self.version(api_version)}"
