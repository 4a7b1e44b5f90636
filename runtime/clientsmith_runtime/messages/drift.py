"""What a client does about replies that break their schema."""

import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..base.counts import CallCounts
from ..errors import Drift, DriftError, DriftWarning
from ..operations import Call
from ..schema.shapes import Problem


@dataclass(frozen=True)
class DriftPolicy:
    strict: bool
    on_drift: Callable[[Drift], object] | None
    counts: CallCounts
    reported: dict[tuple[str, str], Problem]

    def report(
        self,
        call: Call[Any, Any, Any, Any],
        problems: list[Problem],
        *,
        lenient: bool = False,
    ) -> None:
        self.counts._add("drifts", len(problems))
        if self.strict and not lenient:
            raise DriftError([_drift(call, problem) for problem in problems])
        for problem in problems:
            key = call.name, problem.path(general=True)
            # setdefault is atomic, so only one thread finds its own problem there.
            marker = Problem(problem.message, None)
            if self.reported.setdefault(key, marker) is not marker:
                continue
            if self.on_drift:
                self.on_drift(_drift(call, problem))
            else:
                warnings.warn(str(_drift(call, problem)), DriftWarning, user_level())


def _drift(call: Call[Any, Any, Any, Any], problem: Problem) -> Drift:
    return Drift(call.name, problem.path(), problem.message, problem.value)


def user_level() -> int:
    """The `stacklevel` of the nearest line outside the runtime."""
    ours = (f"{__name__.rsplit('.', 2)[0]}.", "functools.", "contextlib.")
    level, frame = 1, sys._getframe(1)
    while frame.f_back and f"{frame.f_globals.get('__name__')}.".startswith(ours):
        level, frame = level + 1, frame.f_back
    return level
