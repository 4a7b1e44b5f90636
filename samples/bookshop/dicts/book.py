import datetime as dt
from typing import Literal, Required, TypedDict

from .._runtime import IsoText


class BookDict(TypedDict, total=False):
    """A printed book."""

    id: int
    title: Required[str]
    priceCents: Required[int]
    publishedOn: dt.date | IsoText
    addedAt: dt.datetime | IsoText
    note: str | None
    """A bookseller's recommendation."""
    kind: Required[Literal["book"]]
    pages: Required[int]
