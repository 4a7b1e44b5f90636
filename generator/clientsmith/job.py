"""What the user asks for. Quick to import: an unchanged client needs no more."""

import keyword
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from clientsmith.distribution import Distribution

# The one copy of the runtime that a project puts beside its clients.
PROJECT_RUNTIME = "_clientsmith_runtime"


@dataclass(frozen=True)
class Override:
    """What a project file says about one operation."""

    operation: str
    """Its operationId, or its method and path."""
    origin: str
    """The file and line, for errors."""
    name: str | None = None
    pagination: Any = None
    """A style as data, or False for none."""
    polling: Any = None
    """The entry that says how to follow its job, with its lines for errors."""
    policies: Mapping[str, Any] = field(default_factory=dict)
    """Its `routes`, `retry` and `rate_limit`, as the runtime's objects or None."""


@dataclass(frozen=True)
class Rename:
    """A project file's new name for a group, an operation or a model, or for many."""

    kind: str
    """One of "group", "operation" and "model"."""
    old: str
    """A name, in which `*` matches any text."""
    new: str
    """Each `*` stands for what the same `*` of `old` has matched."""
    origin: str
    """The file and line, for errors."""


@dataclass(frozen=True, kw_only=True)
class Choices:
    """Which operations a client has, and what the user says about some of them."""

    edition: int | None = None
    """None stands for the manifest's edition, or else the first."""
    include_tags: Sequence[str] = ()
    include_operations: Sequence[str] = ()
    include_paths: Sequence[str] = ()
    exclude_tags: Sequence[str] = ()
    exclude_operations: Sequence[str] = ()
    exclude_paths: Sequence[str] = ()
    overrides: Sequence[Override] = ()
    renames: Sequence[Rename] = ()
    origins: Mapping[tuple[str, str, str], str] = field(default_factory=dict)
    """The file and line of each of `filters` that a project file gave."""
    client_parameters: Mapping[str, str] = field(default_factory=dict)
    """The wire names of the parameters that the client holds, with their file and line."""

    @property
    def filters(self) -> list[tuple[str, str, str]]:
        """Such as ("include", "tag", "pets")."""
        return [
            (verb, noun, pattern)
            for verb in ("include", "exclude")
            for noun in ("tag", "operation", "path")
            for pattern in getattr(self, f"{verb}_{noun}s")
        ]


@dataclass(frozen=True, kw_only=True)
class Job(Choices):
    """One client to make."""

    spec: str
    out: Path
    overlays: Sequence[Path] = ()
    runtime: str | None = None
    templates: Path | None = None
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """The client's `retry`, `rate_limit` and `routes`, as the runtime's objects."""
    pyproject: bool = False
    distribution: Distribution | None = None
    project_folder: Path | None = None
    """The folder of the project file that defines it, if one does."""
    strict: bool = False
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    allow_refs: Sequence[str] = ()

    @property
    def package(self) -> str:
        """The client's import name, which is the name of its folder."""
        return Path(os.path.abspath(self.out)).name

    @property
    def builds_in_place(self) -> bool:
        """Whether it is a project's published client, whose own folder builds a wheel."""
        return bool(self.project_folder and self.distribution)

    @property
    def module(self) -> str:
        """The client's dotted name, for a program that has not installed it."""
        top = out = Path(os.path.abspath(self.out))
        if self.project_folder:
            root = Path(os.path.abspath(self.project_folder))
            root = root / "src" if root / "src" in out.parents else root
            while root in top.parent.parents and is_name(top.parent.name):
                top = top.parent
            top = top if top.parent == root else out
        while is_name(top.parent.name) and (top.parent / "__init__.py").is_file():
            top = top.parent
        return ".".join(out.relative_to(top.parent).parts)


def is_name(text: str) -> bool:
    """Return whether `text` is an identifier and not a keyword."""
    return text.isidentifier() and not keyword.iskeyword(text)


def is_taken(package: str) -> bool:
    """Whether Python or a client's own requirements have a module of that name."""
    return package in sys.stdlib_module_names or package in ("httpx", "pydantic")


def is_module(text: str) -> bool:
    """Return whether `text` is a dotted module name, absolute or relative."""
    return all(map(is_name, text.lstrip(".").split(".")))
