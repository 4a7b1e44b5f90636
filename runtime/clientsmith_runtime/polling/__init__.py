"""Waiting for a long job, which `client.poll(call)` starts."""

from typing import TYPE_CHECKING

from ..base.lazy import import_on_first_use

if TYPE_CHECKING:
    from .errors import JobFailedError as JobFailedError
    from .errors import JobTimeoutError as JobTimeoutError
    from .errors import PollingError as PollingError
    from .errors import PollingWarning as PollingWarning
    from .pollers import AsyncPoller as AsyncPoller
    from .pollers import Poller as Poller
    from .rules import Fetch as Fetch
    from .rules import Polling as Polling

_ERRORS = ["JobFailedError", "JobTimeoutError", "PollingError", "PollingWarning"]
import_on_first_use(
    __name__,
    dict.fromkeys(_ERRORS, "errors")
    | dict.fromkeys(["AsyncPoller", "Poller"], "pollers")
    | dict.fromkeys(["Fetch", "Polling"], "rules"),
)
