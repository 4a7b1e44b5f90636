from typing import Annotated, Literal

from pydantic import Field

from .._runtime import Model


class PriceChangedData(Model):
    product_id: Annotated[int, Field(alias="productId")]
    price_cents: Annotated[int, Field(alias="priceCents")]


class PriceChanged(Model):
    type: Literal["price.changed"]
    data: PriceChangedData
