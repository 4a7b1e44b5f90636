import datetime as dt
from typing import TYPE_CHECKING, Literal

from .._runtime import IsoText
from .listing import Listing


class Audiobook(Listing):
    """A book read aloud."""

    kind: Literal["audiobook"]
    minutes: int

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            id: int = ...,
            title: str,
            price_cents: int,
            published_on: dt.date | IsoText | None = ...,
            added_at: dt.datetime | IsoText = ...,
            note: str | None = ...,
            kind: Literal["audiobook"] = ...,
            minutes: int,
        ) -> None: ...
