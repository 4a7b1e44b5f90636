from typing import Literal

from .._runtime import Model
from .product import Product


class ProductAdded(Model):
    type: Literal["product.added"]
    data: Product
