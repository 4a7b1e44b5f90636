"""The API's models. Each is imported on first use."""

from typing import TYPE_CHECKING

from .._runtime import import_on_first_use

if TYPE_CHECKING:
    from .audiobook import Audiobook as Audiobook
    from .book import Book as Book
    from .cover import Cover as Cover
    from .listing import Listing as Listing
    from .price_changed import PriceChanged as PriceChanged
    from .price_changed import PriceChangedData as PriceChangedData
    from .problem import Problem as Problem
    from .product import Product as Product
    from .product_added import ProductAdded as ProductAdded
    from .product_page import ProductPage as ProductPage
    from .product_patch import ProductPatch as ProductPatch

import_on_first_use(
    __name__,
    {
        "Audiobook": "audiobook",
        "Book": "book",
        "Cover": "cover",
        "Listing": "listing",
        "PriceChanged": "price_changed",
        "PriceChangedData": "price_changed",
        "Problem": "problem",
        "Product": "product",
        "ProductAdded": "product_added",
        "ProductPage": "product_page",
        "ProductPatch": "product_patch",
    },
)
