from typing import Annotated

from pydantic import Field

from .._runtime import Model
from .product import Product


class ProductPage(Model):
    items: list[Product]
    next_cursor: Annotated[str | None, Field(alias="nextCursor")]
    """Null on the last page."""
