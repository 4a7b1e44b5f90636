"""The TypedDicts that requests take in place of models. Each is imported on first use."""

from typing import TYPE_CHECKING

from .._runtime import import_on_first_use

if TYPE_CHECKING:
    from .audiobook import AudiobookDict as AudiobookDict
    from .book import BookDict as BookDict
    from .product import ProductDict as ProductDict
    from .product_patch import ProductPatchDict as ProductPatchDict

import_on_first_use(
    __name__,
    {
        "AudiobookDict": "audiobook",
        "BookDict": "book",
        "ProductDict": "product",
        "ProductPatchDict": "product_patch",
    },
)
