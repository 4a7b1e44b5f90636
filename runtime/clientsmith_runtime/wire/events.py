"""The server-sent event that users see. Its parser is in `event_reader`."""

from dataclasses import dataclass
from typing import Generic

from ..operations import Record

LAST_EVENT = "[DONE]"
"""The data with which many APIs end a stream of events."""


class ReportedFailure(Exception):
    """A stream holds an error. The arguments are its bytes to quote, and its data."""


@dataclass(frozen=True)
class Event(Generic[Record]):
    """A server-sent event, as a stream's `events()` yields it.

    Attributes:
        data: The event's data as its declared type. With no schema, JSON objects and
            arrays are parsed, and anything else stays text.
        event: The event's type, which is "message" unless the server names one.
        id: The latest id that the server sent, with this event or an earlier one.
        retry: The latest reconnection delay that the server sent, in milliseconds.
    """

    data: Record
    event: str = "message"
    id: str | None = None
    retry: int | None = None
