import datetime as dt
from typing import Literal, Required, TypedDict

from .._runtime import IsoText


class AudiobookDict(TypedDict, total=False):
    """A book read aloud."""

    id: int
    title: Required[str]
    priceCents: Required[int]
    publishedOn: dt.date | IsoText
    addedAt: dt.datetime | IsoText
    note: str | None
    """A bookseller's recommendation."""
    kind: Required[Literal["audiobook"]]
    minutes: Required[int]
