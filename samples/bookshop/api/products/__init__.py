from typing import TYPE_CHECKING

from ..._runtime import Group, Mode

if TYPE_CHECKING:
    from . import (
        create_product,
        delete_product,
        get_product,
        list_products,
        update_product,
    )


class ProductsApi(Group[Mode]):
    """What the shop sells."""

    if TYPE_CHECKING:
        create_product = create_product.create_product
        delete_product = delete_product.delete_product
        get_product = get_product.get_product
        list_products = list_products.list_products
        update_product = update_product.update_product
