from typing import Annotated

from pydantic import Field

from .._runtime import Model


class ProductPatch(Model):
    """A field that is left out keeps its value."""

    price_cents: Annotated[int | None, Field(alias="priceCents", ge=0)] = None
    note: str | None = None
    """Null removes the note."""
