"""What to ask of an API, as data."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from os import PathLike
from typing import Any

from clientsmith.diagnostics import InputError

AnyPath = str | PathLike[str]
MOST_PREFETCHED = 256


def check_prefetch(pages: object) -> None:
    """Raise InputError unless this is a number of pages that may be prefetched."""
    if type(pages) is not int or not 0 <= pages <= MOST_PREFETCHED:
        raise InputError(f"--prefetch must be a number from 0 to {MOST_PREFETCHED}.")


@dataclass(frozen=True)
class Children:
    """Records of a second file, to nest as a list in the record that they belong to."""

    path: AnyPath
    _: KW_ONLY
    key: str
    """The child's field that names its parent."""
    parent_key: str
    into: str


@dataclass(frozen=True)
class Each:
    """Run the operation once for each record of JSON Lines, a JSON array or CSV.

    The path "-" is stdin.
    """

    path: AnyPath
    _: KW_ONLY
    fields: Mapping[str, str] = field(default_factory=dict)
    """For each parameter, the record's field that fills it, such as "owner.login"."""
    concurrency: int = 8
    as_body: bool = False
    template: Any = None
    """JSON data for the body, in which "{{field}}" stands for a record's value."""
    batch: int | None = None
    """Send arrays of up to this many bodies."""
    batch_into: str | None = None
    """Send each array under this key of an object."""
    children: Children | None = None

    def __post_init__(self) -> None:
        if self.concurrency < 1 or (self.batch is not None and self.batch < 1):
            raise InputError("--concurrency and --batch must be 1 or more.")
        if self.batch_into and not self.batch:
            raise InputError("--batch-into needs --batch.")

    @property
    def makes_bodies(self) -> bool:
        """Whether the request bodies come from the records."""
        return self.template is not None or bool(
            self.as_body or self.batch or self.children
        )


@dataclass(frozen=True)
class Job:
    """An operation with its arguments, to run once or for each record of a file."""

    operation: str
    """Such as "pets.get_pet", "GET /pets/{petId}" or "GET https://example.com/pets"."""
    _: KW_ONLY
    params: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Arguments by Python or wire name. Text is read as the parameter's type."""
    query: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Values for the query of every request, which the spec need not declare."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    body: Any = field(default=None, repr=False)
    """JSON data; or bytes or a Path, which are read as the operation's media type."""
    each: Each | None = None
    pagination: Any = None
    """For `extract`: a style as data, or False for none. By default, the operation's."""
    items: str | None = None
    """For `extract`: where the rows are in a response."""
    wait: bool = False
    """Whether the operation starts a long job, whose result takes its response's place."""
    wait_timeout: float | None = None
    """The most seconds to wait for each such job."""
    prefetch: int = 0
    """For `extract`: the most pages of each call to request before they are needed."""

    def __post_init__(self) -> None:
        check_prefetch(self.prefetch)
        if self.wait_timeout is not None and not self.wait_timeout >= 0:
            raise InputError("--wait-timeout must be 0 or more seconds.")
