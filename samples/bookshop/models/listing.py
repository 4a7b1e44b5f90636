import datetime as dt
from typing import Annotated

from pydantic import Field

from .._runtime import ABSENT, Model, ReadOnly


class Listing(Model):
    """What every product has."""

    id: ReadOnly[int] = ABSENT
    title: str
    price_cents: Annotated[int, Field(alias="priceCents", ge=0)]
    published_on: Annotated[dt.date | None, Field(alias="publishedOn")] = None
    added_at: ReadOnly[Annotated[dt.datetime, Field(alias="addedAt")]] = ABSENT
    note: str | None = None
    """A bookseller's recommendation."""
