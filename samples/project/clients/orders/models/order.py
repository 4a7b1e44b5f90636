import datetime as dt
from typing import Annotated

from pydantic import Field

from .._runtime import Model


class Order(Model):
    id: int
    parcel: str | None = None
    """The tracking number."""
    placed_at: Annotated[dt.datetime | None, Field(alias="placedAt")] = None
