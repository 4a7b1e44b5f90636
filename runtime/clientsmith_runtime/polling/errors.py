"""What can go wrong with a long job."""

from typing import Any

from ..errors import ClientsmithError
from ..messages.response import ApiError


class JobFailedError(ApiError):
    """The server says that the job has failed, or was cancelled."""

    reason: Any = None
    """The server's account of the failure as JSON data, or None if it gives none."""


class PollingError(ClientsmithError):
    """The job cannot be followed. It may still be running."""


class JobTimeoutError(PollingError, TimeoutError):
    """The job has not ended in time. The poller can wait for it again."""


class PollingWarning(UserWarning):
    """A poller goes by a guess at what a status means."""
