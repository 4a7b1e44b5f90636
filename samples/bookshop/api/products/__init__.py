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

MYPY = False


class _Typed(Group[Mode]):
    if TYPE_CHECKING:
        create_product = create_product.create_product
        delete_product = delete_product.delete_product
        get_product = get_product.get_product
        list_products = list_products.list_products
        update_product = update_product.update_product


class ProductsApi(_Typed[Mode]):
    """What the shop sells."""

    # These lead an editor to each function. mypy cannot type them, and reads _Typed.
    if TYPE_CHECKING and not MYPY:
        from ..products.create_product import create_product
        from ..products.delete_product import delete_product
        from ..products.get_product import get_product
        from ..products.list_products import list_products
        from ..products.update_product import update_product
