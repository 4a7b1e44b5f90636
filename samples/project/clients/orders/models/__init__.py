"""The API's models. Each is imported on first use."""

from typing import TYPE_CHECKING

from .._runtime import import_on_first_use

if TYPE_CHECKING:
    from .order import Order as Order
    from .order_page import OrderPage as OrderPage

import_on_first_use(
    __name__,
    {
        "Order": "order",
        "OrderPage": "order_page",
    },
)
