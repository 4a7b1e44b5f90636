"""What a client does about responses that break their schema."""

import inspect
import warnings
from collections.abc import Callable
from typing import NamedTuple

from ..base.counts import CallCounts, increment
from ..errors import Drift, DriftError, DriftWarning
from ..schema.shapes import Problem

_RUNTIME = __name__.rsplit(".", 2)[0]


class DriftPolicy(NamedTuple):
    """Raises for drift under strict validation, and else reports each place once."""

    strict: bool
    on_drift: Callable[[Drift], object] | None
    counts: CallCounts
    reported: dict[tuple[str, str], object]
    """Its keys are the endpoints and paths that have been reported."""

    def report(
        self, name: str, problems: list[Problem], *, lenient: bool = False
    ) -> None:
        """Count the problems and report them. With `lenient`, never raise."""
        increment(self.counts, "drifts", len(problems))
        if self.strict and not lenient:
            raise DriftError([_to_drift(name, problem) for problem in problems])
        for problem in problems:
            key, marker = (name, problem.path(general=True)), object()
            # setdefault is atomic, so only one thread finds its own marker there.
            if self.reported.setdefault(key, marker) is not marker:
                continue
            drift = _to_drift(name, problem)
            if self.on_drift:
                self.on_drift(drift)
            else:
                warnings.warn(str(drift), DriftWarning, user_stacklevel())


def _to_drift(name: str, problem: Problem) -> Drift:
    return Drift(name, problem.path(), problem.message, problem.value)


def user_stacklevel() -> int:
    """Return the `stacklevel` that points a warning at the user's own line."""
    skipped = (f"{_RUNTIME}.", "functools.", "contextlib.")
    level, frame = 0, inspect.currentframe()
    while frame and f"{frame.f_globals.get('__name__')}.".startswith(skipped):
        level, frame = level + 1, frame.f_back
    return level
